/* libxml2 finds the first element at fault. The words come from the schema's declarations. */
#include "config/base/xml_schema.h"

#include <libxml/xmlschemas.h>

#include "config/base/embedded.h"
#include "config/compat/libxml2.h"

struct fault {
    xmlNode *element;
    int code;
    char value[256]; /* the one that was refused, if any */
};

struct declarations {
    xmlNode **items;
    size_t count;
};

static void keep_first(void *context, xml_problem *problem)
{
    struct fault *fault = context;
    if (fault->code || problem->level < XML_ERR_ERROR)
        return;
    xmlNode *node = problem->node;
    if (node)
        fault->element = node->type == XML_ELEMENT_NODE ? node : node->parent;
    fault->code = problem->code;
    text_copy(fault->value, sizeof fault->value, text_or(problem->str1, ""));
}

/* Appends the elements, attributes or enumerations that `holder` itself declares. */
static void gather(xmlNode *holder, const char *what, struct declarations *found)
{
    AUTO_FREE char *type = xml_attribute(holder, "type");
    xmlNode *schema = xmlDocGetRootElement(holder->doc);
    XML_EACH(named, schema)
        if (xml_is(named, "complexType") && xml_attribute_is(named, "name", type))
            gather(named, what, found);
    XML_EACH(child, holder) {
        if (xml_is(child, what))
            *APPEND(*found) = child;
        else if (holder != schema && !xml_is(child, "element"))
            gather(child, what, found);
    }
}

static struct strings names_in(xmlNode *holder, const char *what)
{
    AUTO_FREE struct declarations all = {0};
    gather(holder, what, &all);
    struct strings names = {0};
    EACH(each, all)
        strings_take(&names, xml_attribute(*each, xml_is(*each, "enumeration") ? "value" : "name"));
    return names;
}

static xmlNode *find(xmlNode *holder, const char *what, const xmlChar *name)
{
    AUTO_FREE struct declarations all = {0};
    gather(holder, what, &all);
    EACH(each, all)
        if (xml_attribute_is(*each, "name", (const char *)name))
            return *each;
    return NULL;
}

/* The schema itself stands for the document. NULL for an unknown element. */
static xmlNode *declaration_of(const xmlNode *node, xmlNode *schema)
{
    if (node->type != XML_ELEMENT_NODE)
        return schema;
    xmlNode *parent = declaration_of(node->parent, schema);
    return parent ? find(parent, "element", node->name) : NULL;
}

static char *explain_unknown(const xmlNode *element, xmlNode *parent_declaration)
{
    AUTO(strings) known = names_in(parent_declaration, "element");
    if (element->parent->type != XML_ELEMENT_NODE)
        return xasprintf("the outermost element is <%s>, but it must be <%s>", element->name,
                         known.count ? known.items[0] : "another");
    if (!known.count)
        return xasprintf("<%s> cannot contain <%s> or any other element; remove it",
                         element->parent->name, element->name);
    return xasprintf("unknown element <%s> in <%s>; the nearest known element is <%s>",
                     element->name, element->parent->name,
                     text_nearest((const char *)element->name, &known));
}

/* This and the next two return NULL if they find no fault. */
static char *explain_attributes(const xmlNode *element, xmlNode *declaration)
{
    AUTO(strings) known = names_in(declaration, "attribute");
    for (const xmlAttr *given = element->properties; given; given = given->next) {
        const char *name = (const char *)given->name;
        if (strings_contain(&known, name) ||
            (given->ns && xmlStrEqual(given->ns->prefix, BAD_CAST "xsi")))
            continue;
        if (!known.count)
            return xasprintf("<%s> takes no attributes; remove '%s'", element->name, name);
        return xasprintf("unknown attribute '%s' in <%s>; the nearest known attribute is '%s'",
                         name, element->name, text_nearest(name, &known));
    }
    EACH(name, known)
        if (xml_attribute_is(find(declaration, "attribute", BAD_CAST * name), "use", "required") &&
            !xmlHasProp(element, BAD_CAST * name))
            return xasprintf("<%s> needs the attribute '%s'; add it", element->name, *name);
    return NULL;
}

static char *explain_value(const struct fault *fault, xmlNode *declaration)
{
    for (const xmlAttr *given = fault->element->properties; given; given = given->next) {
        xmlNode *attribute = find(declaration, "attribute", given->name);
        if (!attribute ||
            !xml_attribute_is(fault->element, (const char *)given->name, fault->value))
            continue;
        AUTO(strings) choices = names_in(attribute, "enumeration");
        AUTO_FREE char *list = strings_join(&choices, " or ");
        /* The schemas restrict a value in no other way. */
        return xasprintf("<%s> %s: '%s' is not allowed; write %s", fault->element->name,
                         given->name, fault->value, choices.count ? list : "a whole number from 1");
    }
    return NULL;
}

static char *explain_missing_child(xmlNode *element, xmlNode *declaration)
{
    AUTO_FREE struct declarations children = {0};
    gather(declaration, "element", &children);
    EACH(child, children) {
        AUTO_FREE char *name = xml_attribute(*child, "name");
        /* xml_parse has put the schema's minOccurs in lower case. */
        const bool is_optional =
            xml_attribute_is(*child, "minoccurs", "0") ||
            (xml_is((*child)->parent, "choice") && xmlFirstElementChild(element));
        if (!is_optional && !xml_child(element, name))
            return xasprintf("<%s> has no <%s>; add one", element->name, name);
    }
    return NULL;
}

static char *explain_place(xmlNode *element, xmlNode *schema)
{
    xmlNode *parent = element->parent;
    if (xml_child(parent, (const char *)element->name) != element)
        return xasprintf("<%s> is given twice in <%s>; keep one", element->name, parent->name);
    xmlNode *declaration = declaration_of(parent, schema);
    char *missing = explain_missing_child(parent, declaration);
    if (missing)
        return missing;
    AUTO(strings) order = names_in(declaration, "element");
    AUTO_FREE char *list = strings_join(&order, ">, then <");
    return xasprintf("<%s> is in the wrong place; put <%s>", element->name, list);
}

static char *explain(struct fault *fault, xmlNode *schema)
{
    xmlNode *element = fault->element;
    if (element->ns)
        return xasprintf("<%s> is in an XML namespace; remove its xmlns or prefix", element->name);
    xmlNode *declaration = declaration_of(element, schema);
    if (!declaration)
        return explain_unknown(element, declaration_of(element->parent, schema));
    char *words = explain_attributes(element, declaration);
    if (words)
        return words;
    XML_EACH(child, element) {
        if (!find(declaration, "element", child->name)) {
            fault->element = child;
            return explain_unknown(child, declaration);
        }
    }
    if (fault->code == XML_SCHEMAV_CVC_COMPLEX_TYPE_2_1)
        return xasprintf("<%s> cannot contain text or spaces; write it as <%s ... />",
                         element->name, element->name);
    if (fault->code == XML_SCHEMAV_CVC_COMPLEX_TYPE_2_3)
        return xasprintf("<%s> contains text outside its elements; remove the text, or put it "
                         "between <!-- and -->",
                         element->name);
    if (fault->code == XML_SCHEMAV_ELEMENT_CONTENT) {
        words = explain_missing_child(element, declaration);
        return words ? words : explain_place(element, schema);
    }
    words = explain_value(fault, declaration);
    return words ? words : xasprintf("<%s> has an attribute that is not allowed", element->name);
}

bool xml_validate(xmlDoc *document, const char *schema_path, const char *name, struct error *error)
{
    AUTO_FREE char *text = xstrdup(embedded_text(schema_path));
    xmlSchemaParserCtxt *parser = must_have(xmlSchemaNewMemParserCtxt(text, (int)strlen(text)));
    xmlSchema *schema = must_have(xmlSchemaParse(parser));
    xmlSchemaValidCtxt *validator = must_have(xmlSchemaNewValidCtxt(schema));
    struct fault fault = {.element = xmlDocGetRootElement(document)};
    xmlSchemaSetValidStructuredErrors(validator, keep_first, &fault);
    const bool valid = xmlSchemaValidateDoc(validator, document) == 0;
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    if (valid)
        return true;
    AUTO_XML xmlDoc *declared =
        must_have(xml_parse(&(struct bytes){text, strlen(text)}, schema_path, IGNORED));
    AUTO_FREE char *words = explain(&fault, xmlDocGetRootElement(declared));
    return refuse(error, "bad-xml", "%s:%ld: %s", name, MAX(xmlGetLineNo(fault.element), 1), words);
}
