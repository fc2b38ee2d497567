/* The charts of a comparison. */
#pragma once

#include "config/base/fields.h"
#include "config/base/xml.h"

/* Error bars, each run's or slice's value, and the curves against load. */
void drawings_add(xmlNode *section, json_object *comparison);
