/* The opening of a comparison's report: which variant to choose, and how sure that is. */
#pragma once

#include "config/base/xml.h"
#include "reports/compare/comparison.h"

void conclusion_add_choice(xmlNode *section, const struct comparison *comparison);
void conclusion_add_trust(xmlNode *section, const struct comparison *comparison);
