/* A document in the format that the user chose. */
#pragma once

#include "config/base/xml.h"
#include "config/choices.h"

/* As text, HTML or XML. The two without pictures remove them from the document. */
char *document_render(xmlNode *root, enum report_format format);
