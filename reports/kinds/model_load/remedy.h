/* What set the pace of a load, and what would make it faster. */
#pragma once

#include "reports/sections/sections.h"

void remedy_add_findings(xmlNode *section, const struct record *record);
void remedy_advise(struct strings *advice, const struct record *record);
