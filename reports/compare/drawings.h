/* The charts of a comparison. */
#pragma once

#include "config/base/xml.h"
#include "reports/compare/comparison.h"

/* Error bars, each run's or slice's value, and the curves against load. */
void drawings_add(xmlNode *section, const struct comparison *comparison);
