/* What a baseline's tests add up to. */
#pragma once

#include "reports/formats/document.h"

/* Derives the record's "ceiling", and marks slow members. Call after the warnings are derived. */
void baseline_derive(json_object *record);
void baseline_describe(xmlNode *root, json_object *record);
