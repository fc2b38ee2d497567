#include "config/base/xml.h"

#include <libxml/parser.h>
#include <libxml/xmlschemas.h>

#include "config/base/embedded.h"
#include "config/compat/libxml2.h"

struct complaint {
    const char *name;
    struct error *error;
    bool made;
};

/* Later errors mostly follow from the first. */
static void keep_first(void *context, xml_problem *problem)
{
    struct complaint *complaint = context;
    if (complaint->made || problem->level < XML_ERR_ERROR)
        return;
    AUTO_FREE char *message = xstrdup(text_or(problem->message, "not XML"));
    complaint->made = true;
    const bool is_of_ampersand = strstr(message, "EntityRef") != NULL;
    refuse(complaint->error, "bad-xml", "%s:%d: %s%s", complaint->name, MAX(problem->line, 1),
           text_trim(message), is_of_ampersand ? " (write an ampersand as &amp;)" : "");
}

static void fold_name(xmlNode *node)
{
    AUTO_FREE char *name = text_lower_case((const char *)node->name);
    if (!node->ns)
        xmlNodeSetName(node, BAD_CAST name);
}

static void fold_names(xmlNode *element)
{
    fold_name(element);
    for (xmlAttr *attribute = element->properties; attribute; attribute = attribute->next)
        fold_name((xmlNode *)attribute);
    XML_EACH(child, element)
        fold_names(child);
}

static bool uses_dtd(const xmlDoc *document)
{
    const xmlDtd *dtd = document->intSubset;
    return dtd && (dtd->children || dtd->SystemID || dtd->ExternalID);
}

xmlDoc *xml_parse(const struct bytes *content, const char *name, struct error *error)
{
    struct complaint complaint = {name, error, false};
    refuse(error, "bad-xml", "%s:1: the file is empty or not XML", name);
    xmlSetStructuredErrorFunc(&complaint, keep_first);
    xmlDoc *document = xmlReadMemory(content->data, (int)content->size, NULL, NULL,
                                     XML_PARSE_NONET | XML_PARSE_BIG_LINES | XML_PARSE_NOCDATA);
    xmlSetStructuredErrorFunc(NULL, NULL);
    if (document && uses_dtd(document)) {
        refuse(error, "bad-xml",
               "%s:1: a DOCTYPE with entities or an outside DTD is not allowed; remove it", name);
        xmlFreeDoc(document);
        return NULL;
    }
    if (document)
        fold_names(xmlDocGetRootElement(document));
    return document;
}

bool xml_validate(xmlDoc *document, const char *schema_path, const char *name, struct error *error)
{
    const char *text = embedded_text(schema_path);
    xmlSchemaParserCtxt *parser = must_have(xmlSchemaNewMemParserCtxt(text, (int)strlen(text)));
    xmlSchema *schema = must_have(xmlSchemaParse(parser));
    xmlSchemaValidCtxt *validator = must_have(xmlSchemaNewValidCtxt(schema));
    struct complaint complaint = {name, error, false};
    xmlSchemaSetValidStructuredErrors(validator, keep_first, &complaint);
    const bool valid = xmlSchemaValidateDoc(validator, document) == 0;
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    if (!valid && !complaint.made)
        refuse(error, "bad-xml", "%s:1: it does not follow its schema", name);
    return valid;
}

bool xml_is(const xmlNode *node, const char *name)
{
    return node && text_equal((const char *)node->name, name);
}

xmlNode *xml_child(xmlNode *parent, const char *name)
{
    XML_EACH(child, parent)
        if (xml_is(child, name))
            return child;
    return NULL;
}

static char *take_trimmed(xmlChar *text)
{
    char *copy = text ? xstrdup(text_trim((char *)text)) : NULL;
    xmlFree(text);
    return copy;
}

char *xml_attribute(const xmlNode *node, const char *name)
{
    return take_trimmed(xmlGetProp(node, BAD_CAST name));
}

char *xml_content(const xmlNode *node)
{
    return take_trimmed(xmlNodeGetContent(node));
}

bool xml_attribute_is(const xmlNode *node, const char *name, const char *value)
{
    AUTO_FREE char *found = xml_attribute(node, name);
    return text_equal(found, value);
}

xmlNode *xml_new(const char *root_name)
{
    xmlDoc *document = must_have(xmlNewDoc(BAD_CAST "1.0"));
    xmlNode *root = must_have(xmlNewDocNode(document, NULL, BAD_CAST root_name, NULL));
    xmlDocSetRootElement(document, root);
    return root;
}

xmlNode *xml_add(xmlNode *parent, const char *name, const char *text)
{
    AUTO_FREE char *printable = text ? text_printable(text) : NULL;
    return must_have(xmlNewTextChild(parent, NULL, BAD_CAST name, BAD_CAST printable));
}

xmlNode *xml_addf(xmlNode *parent, const char *name, const char *format, ...)
{
    FORMATTED(text, format);
    return xml_add(parent, name, text);
}

void xml_set(xmlNode *node, const char *name, const char *value)
{
    AUTO_FREE char *printable = text_printable(value);
    must_have(xmlSetProp(node, BAD_CAST name, BAD_CAST printable));
}

void xml_setf(xmlNode *node, const char *name, const char *format, ...)
{
    FORMATTED(value, format);
    xml_set(node, name, value);
}

void xml_remove(xmlNode *node)
{
    xmlUnlinkNode(node);
    xmlFreeNode(node);
}

char *xml_format(xmlDoc *document)
{
    xmlChar *text = NULL;
    int size = 0;
    xmlDocDumpFormatMemoryEnc(document, &text, &size, "UTF-8", 1);
    return take_from_libxml(must_have(text));
}

void xml_release(xmlDoc **document)
{
    xmlFreeDoc(*document);
}

void xml_release_tree(xmlNode **root)
{
    xmlFreeDoc((*root)->doc);
}
