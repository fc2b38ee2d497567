/* What set the pace of a load, and what would make it faster. */
#pragma once

#include "reports/sections/sections.h"

void remedy_add_findings(xmlNode *section, const struct record *record);
void remedy_advise(struct strings *advice, const struct record *record);
/* These two for a datasheet. */
void remedy_say_limit(struct brief *brief, const struct record *record,
                      const struct brief_context *context);
void remedy_suggest(struct suggestions *suggestions, const struct record *record,
                    const struct brief_context *context);
