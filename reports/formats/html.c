/* A document as one HTML page, with no script and no outside resource. */
#include "reports/formats/html.h"

#include <libxml/HTMLtree.h>

#include "config/base/embedded.h"

#define MAX_UNBROKEN_BYTES 32

static xmlNode *add_copy(xmlNode *parent, const char *name, const xmlNode *source)
{
    AUTO_FREE char *text = xml_content(source);
    return xml_add(parent, name, text);
}

static xmlNode *add_attribute_as(xmlNode *parent, const char *name, const xmlNode *source,
                                 const char *attribute)
{
    AUTO_FREE char *text = xml_attribute(source, attribute);
    return text ? xml_add(parent, name, text) : NULL;
}

static xmlNode *add_classed(xmlNode *parent, const char *name, const char *style)
{
    xmlNode *node = xml_add(parent, name, NULL);
    if (style)
        xml_set(node, "class", style);
    return node;
}

static void copy_tone(xmlNode *node, const xmlNode *source)
{
    AUTO_FREE char *tone = xml_attribute(source, "tone");
    if (tone)
        xml_set(node, "class", tone);
}

/* Such as a list of mount options, which unbroken would push the table off a printed page. */
static bool has_long_word(const xmlNode *cell)
{
    AUTO_FREE char *text = xml_content(cell);
    AUTO(strings) words = strings_of(text_or(text, ""), " ");
    EACH(word, words)
        if (strlen(*word) > MAX_UNBROKEN_BYTES)
            return true;
    return false;
}

static void add_cell(xmlNode *row, const char *name, const xmlNode *source, const xmlNode *column)
{
    xmlNode *cell = add_copy(row, name, source);
    if (xml_attribute_is(column, "align", "right"))
        xml_set(cell, "class", "number");
    else if (has_long_word(source))
        xml_set(cell, "class", "long");
}

static void add_table(xmlNode *parent, xmlNode *source)
{
    xmlNode *table = xml_add(add_classed(parent, "div", "table"), "table", NULL);
    xmlNode *head = xml_add(xml_add(table, "thead", NULL), "tr", NULL);
    xmlNode *body = xml_add(table, "tbody", NULL);
    XML_EACH(child, source) {
        if (xml_is(child, "column")) {
            add_cell(head, "th", child, child);
            continue;
        }
        xmlNode *row = xml_add(body, "tr", NULL);
        copy_tone(row, child);
        xmlNode *column = xmlFirstElementChild(source);
        XML_EACH(cell, child) {
            add_cell(row, "td", cell, column);
            column = xmlNextElementSibling(column);
        }
    }
}

/* Neighbours of one kind share a container. */
static xmlNode *container_for(xmlNode *section, xmlNode *source, const char *name,
                              const char *style)
{
    const bool follows_its_kind =
        xml_is(xmlPreviousElementSibling(source), (const char *)source->name);
    return follows_its_kind ? xmlLastElementChild(section) : add_classed(section, name, style);
}

static void add_pair(xmlNode *list, const xmlNode *source)
{
    xmlNode *pair = xml_add(list, "div", NULL);
    copy_tone(pair, source);
    add_attribute_as(pair, "dt", source, "label");
    AUTO_FREE char *target = xml_attribute(source, "href");
    if (target)
        xml_set(add_copy(xml_add(pair, "dd", NULL), "a", source), "href", target);
    else
        add_copy(pair, "dd", source);
}

static void add_figure(xmlNode *figures, xmlNode *source)
{
    xmlNode *figure = xml_add(figures, "figure", NULL);
    add_attribute_as(figure, "figcaption", source, "caption");
    XML_EACH(svg, source)
        xmlAddChild(figure, must_have(xmlDocCopyNode(svg, figure->doc, 1)));
}

static void add_image(xmlNode *section, const xmlNode *source)
{
    AUTO_FREE char *caption = xml_attribute(source, "caption");
    AUTO_FREE char *url = xml_attribute(source, "url");
    xmlNode *figure = add_classed(section, "figure", "image");
    xml_add(figure, "figcaption", caption);
    xmlNode *image = xml_add(figure, "img", NULL);
    xml_set(image, "alt", caption);
    xml_set(image, "src", url);
}

static void add_block(xmlNode *section, xmlNode *source)
{
    if (xml_is(source, "headline"))
        add_pair(container_for(section, source, "dl", "headlines"), source);
    else if (xml_is(source, "field"))
        add_pair(container_for(section, source, "dl", "fields"), source);
    else if (xml_is(source, "item"))
        add_copy(container_for(section, source, "ul", NULL), "li", source);
    else if (xml_is(source, "code"))
        add_copy(container_for(section, source, "div", "code"), "code", source);
    else if (xml_is(source, "figure"))
        add_figure(container_for(section, source, "div", "figures"), source);
    else if (xml_is(source, "image"))
        add_image(section, source);
    else if (xml_is(source, "table"))
        add_table(section, source);
    else
        copy_tone(add_copy(section, "p", source), source);
}

static void add_head(xmlNode *html, const xmlNode *root)
{
    xmlNode *head = xml_add(html, "head", NULL);
    xml_set(xml_add(head, "meta", NULL), "charset", "utf-8");
    xmlNode *viewport = xml_add(head, "meta", NULL);
    xml_set(viewport, "name", "viewport");
    xml_set(viewport, "content", "width=device-width, initial-scale=1");
    add_attribute_as(head, "title", root, "title");
    xml_add(head, "style", embedded_text("reports/formats/page.css"));
    if (xml_is(root, "datasheet"))
        xml_add(head, "style", embedded_text("reports/formats/datasheet.css"));
}

char *document_to_html(xmlNode *root)
{
    AUTO_XML xmlDoc *page = must_have(htmlNewDocNoDtD(NULL, NULL));
    xmlCreateIntSubset(page, BAD_CAST "html", NULL, NULL);
    xmlNode *html = must_have(xmlNewDocNode(page, NULL, BAD_CAST "html", NULL));
    xmlDocSetRootElement(page, html);
    xml_set(html, "lang", "en");
    add_head(html, root);
    xmlNode *body = xml_add(xml_add(html, "body", NULL), "main", NULL);
    add_attribute_as(body, "h1", root, "title");
    XML_EACH(source, root) {
        if (!xml_is(source, "section"))
            continue;
        AUTO_FREE char *id = xml_attribute(source, "id");
        xmlNode *section = add_classed(body, "section", id);
        add_attribute_as(section, "h2", source, "title");
        XML_EACH(block, source)
            add_block(section, block);
    }
    xmlChar *text = NULL;
    int size = 0;
    htmlDocDumpMemoryFormat(page, &text, &size, 1);
    return take_from_libxml(must_have(text));
}
