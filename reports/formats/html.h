/* A document as one page that needs nothing else. */
#pragma once

#include "config/base/xml.h"

char *document_to_html(xmlNode *root);
