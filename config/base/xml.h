/* Reading users' XML safely, and building XML in which text stays text. */
#pragma once

#include <libxml/tree.h>

#include "config/base/files.h"

#define AUTO_XML __attribute__((cleanup(xml_release)))
#define AUTO_TREE __attribute__((cleanup(xml_release_tree))) /* for a root, and its document */
#define XML_EACH(child, parent)                                                                    \
    for (xmlNode *child = xmlFirstElementChild(parent); child;                                     \
         (child) = xmlNextElementSibling(child))

/* Loads nothing from outside, and folds the names of elements and attributes to lower case. */
xmlDoc *xml_parse(const struct bytes *content, const char *name, struct error *error);

bool xml_is(const xmlNode *node, const char *name);
xmlNode *xml_child(xmlNode *parent, const char *name);
/* Trimmed copies, or NULL where the attribute or node is missing. */
char *xml_attribute(const xmlNode *node, const char *name);
char *xml_content(const xmlNode *node);
bool xml_attribute_is(const xmlNode *node, const char *name, const char *value);

/* Returns the root of a new document. */
xmlNode *xml_new(const char *root_name);
xmlNode *xml_add(xmlNode *parent, const char *name, const char *text); /* text may be NULL */
PRINTF_LIKE(3) xmlNode *xml_addf(xmlNode *parent, const char *name, const char *format, ...);
void xml_set(xmlNode *node, const char *name, const char *value);
PRINTF_LIKE(3) void xml_setf(xmlNode *node, const char *name, const char *format, ...);
void xml_remove(xmlNode *node);
char *xml_format(xmlDoc *document);

void xml_release(xmlDoc **document);
void xml_release_tree(xmlNode **root);
