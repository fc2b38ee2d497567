/* What a search means for someone sizing a server. */
#pragma once

#include "reports/formats/document.h"

/* Says in the score what stopped the search, and derives the record's "sizing". */
void sizing_derive(json_object *record);

void sizing_describe(xmlNode *section, json_object *record);
void sizing_describe_probes(xmlNode *root, json_object *record);
