/* Checking XML against a compiled-in schema, and saying in plain words what is wrong. */
#pragma once

#include "config/base/xml.h"

/* An error names the file and line, and the known name that is nearest to an unknown one. */
bool xml_validate(xmlDoc *document, const char *schema_path, const char *name, struct error *error);
