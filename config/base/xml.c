#include "config/base/xml.h"

#include <libxml/parser.h>

#include "config/compat/libxml2.h"

struct complaint {
    const char *name;
    struct error *error;
    bool made;
};

#define ESCAPE_ADVICE "write an ampersand as &amp; and a less-than sign as &lt;"

static const char *syntax_fault(int code)
{
    switch (code) {
    case XML_ERR_DOCUMENT_EMPTY:
        return "the file is not XML: it does not start with a tag";
    case XML_ERR_DOCUMENT_END:
        return "something follows the end of the outermost element; move it inside, or remove it";
    case XML_ERR_NAME_REQUIRED:
        return "a tag is malformed, or text contains & or <; in text, " ESCAPE_ADVICE;
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
    case XML_ERR_UNDECLARED_ENTITY:
        return "an & starts no entity that XML knows; " ESCAPE_ADVICE;
    case XML_ERR_ATTRIBUTE_NOT_STARTED:
    case XML_ERR_ATTRIBUTE_WITHOUT_VALUE:
        return "an attribute needs a value in straight quotes, as in size=\"4K\"";
    case XML_ERR_ATTRIBUTE_NOT_FINISHED:
    case XML_ERR_LT_IN_ATTRIBUTE:
        return "an attribute's value lacks its closing quote, or contains < (write that as &lt;)";
    case XML_ERR_ATTRIBUTE_REDEFINED:
        return "an attribute is given twice in one tag; keep one";
    case XML_ERR_GT_REQUIRED:
    case XML_ERR_SPACE_REQUIRED:
        return "a tag is malformed; check its quotes, the spaces between its attributes, and its >";
    case XML_ERR_COMMENT_NOT_FINISHED:
    case XML_ERR_HYPHEN_IN_COMMENT:
        return "a comment must end with --> and cannot contain -- before that";
    case XML_ERR_RESERVED_XML_NAME:
        return "<?xml ...?> must be at the very start of the file; remove what is before it";
    case XML_ERR_INVALID_CHAR:
    case XML_ERR_INVALID_ENCODING:
    case XML_ERR_UNSUPPORTED_ENCODING:
    case XML_I18N_CONV_FAILED:
        return "the text is not UTF-8, or contains a control character; save the file as UTF-8";
    default:
        return "the XML is malformed here; check the tags and quotes on this line";
    }
}

static char *describe(xml_problem *problem)
{
    if (problem->code == XML_ERR_TAG_NAME_MISMATCH && problem->str1 && problem->str2)
        return xasprintf(
            "found </%s>, but <%s> from line %d is still open; close it with </%s> or />",
            problem->str2, problem->str1, problem->int1, problem->str1);
    if (problem->code == XML_ERR_TAG_NOT_FINISHED && problem->str1)
        return xasprintf(
            "the file ends while <%s> is still open; add </%s>, or copy the whole file again",
            problem->str1, problem->str1);
    return xstrdup(syntax_fault(problem->code));
}

/* Later errors mostly follow from the first. */
static void keep_first(void *context, xml_problem *problem)
{
    struct complaint *complaint = context;
    if (complaint->made || problem->level < XML_ERR_ERROR)
        return;
    complaint->made = true;
    AUTO_FREE char *words = describe(problem);
    refuse(complaint->error, "bad-xml", "%s:%d: %s", complaint->name, MAX(problem->line, 1), words);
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
