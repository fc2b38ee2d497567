/* A document as plain text. Figures are left out. */
#pragma once

#include "config/base/xml.h"

char *document_to_text(xmlNode *root);
