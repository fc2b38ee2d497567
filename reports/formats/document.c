#include "reports/formats/document.h"

#include <libxml/uri.h>

#include "reports/formats/html.h"
#include "reports/formats/text.h"

static void set_tone(xmlNode *node, enum tone tone)
{
    static const char *const names[] = {
        [TONE_NOTE] = "note", [TONE_WARNING] = "warning", [TONE_LEAD] = "lead"};
    if (tone != TONE_PLAIN)
        xml_set(node, "tone", names[tone]);
}

xmlNode *document_new(const char *root_name, const char *title_format, ...)
{
    FORMATTED(title, title_format);
    xmlNode *root = xml_new(root_name);
    xml_set(root, "title", title);
    return root;
}

xmlNode *document_section(xmlNode *root, const char *id, const char *title)
{
    xmlNode *section = xml_add(root, "section", NULL);
    xml_set(section, "id", id);
    if (title)
        xml_set(section, "title", title);
    return section;
}

void document_headline(xmlNode *section, const char *label, const char *format, ...)
{
    FORMATTED(text, format);
    xml_set(xml_add(section, "headline", text), "label", label);
}

void document_field(xmlNode *section, const char *label, const char *format, ...)
{
    FORMATTED(text, format);
    xml_set(xml_add(section, "field", text), "label", label);
}

void document_link(xmlNode *section, const char *label, const char *text, const char *path)
{
    AUTO_FREE char *escaped = take_from_libxml(xmlURIEscapeStr(BAD_CAST path, BAD_CAST "/"));
    document_field(section, label, "%s", text);
    xml_set(xmlLastElementChild(section), "href", escaped);
}

void document_caveat(xmlNode *section, const char *label, const char *format, ...)
{
    FORMATTED(text, format);
    document_field(section, label, "%s", text);
    set_tone(xmlLastElementChild(section), TONE_WARNING);
}

void document_paragraph(xmlNode *section, enum tone tone, const char *format, ...)
{
    FORMATTED(text, format);
    set_tone(xml_add(section, "paragraph", text), tone);
}

void document_item(xmlNode *section, const char *format, ...)
{
    FORMATTED(text, format);
    xml_add(section, "item", text);
}

void document_code(xmlNode *section, const char *line)
{
    xml_add(section, "code", line);
}

xmlNode *document_figure(xmlNode *section, const char *caption)
{
    xmlNode *figure = xml_add(section, "figure", NULL);
    xml_set(figure, "caption", caption);
    return figure;
}

void document_image(xmlNode *section, const char *caption, const char *data_url)
{
    xmlNode *image = xml_addf(section, "image", "Diagram: %s (in the HTML report)", caption);
    xml_set(image, "caption", caption);
    xml_set(image, "url", data_url);
}

xmlNode *document_table(xmlNode *section, const char *columns)
{
    AUTO(strings) names = strings_of(columns, "|");
    xmlNode *table = xml_add(section, "table", NULL);
    EACH(name, names) {
        const bool right = **name == '>';
        document_column(table, right, "%s", *name + right);
    }
    return table;
}

void document_column(xmlNode *table, bool right, const char *format, ...)
{
    FORMATTED(text, format);
    xmlNode *column = xml_add(table, "column", text);
    if (right)
        xml_set(column, "align", "right");
}

xmlNode *document_row(xmlNode *table, enum tone tone)
{
    xmlNode *row = xml_add(table, "row", NULL);
    set_tone(row, tone);
    return row;
}

xmlNode *document_named_row(xmlNode *table, const char *first_cell)
{
    xmlNode *row = document_row(table, TONE_PLAIN);
    document_text_cell(row, first_cell);
    return row;
}

void document_cell(xmlNode *row, const char *format, ...)
{
    FORMATTED(text, format);
    xml_add(row, "cell", text);
}

void document_text_cell(xmlNode *row, const char *text)
{
    xml_add(row, "cell", or_unknown(text));
}

static void remove_figures(xmlNode *root)
{
    for (xmlNode *section = xmlFirstElementChild(root), *next; section; section = next) {
        next = xmlNextElementSibling(section);
        for (xmlNode *figure; (figure = xml_child(section, "figure"));)
            xml_remove(figure);
        for (xmlNode *image; (image = xml_child(section, "image"));) {
            xmlNodeSetName(image, BAD_CAST "paragraph");
            xmlUnsetProp(image, BAD_CAST "caption");
            xmlUnsetProp(image, BAD_CAST "url");
        }
        if (xml_is(section, "section") && !xmlFirstElementChild(section))
            xml_remove(section);
    }
}

char *document_render(xmlNode *root, enum report_format format)
{
    if (format == FORMAT_HTML)
        return document_to_html(root);
    remove_figures(root);
    return format == FORMAT_XML ? xml_format(root->doc) : document_to_text(root);
}
