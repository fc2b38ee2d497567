/* The tables of a comparison's report. */
#pragma once

#include "config/base/xml.h"
#include "reports/compare/comparison.h"

/* Each variant's rank, metric and verdict. */
void tables_add_ranking(xmlNode *section, const struct comparison *comparison);
/* The other figures that had a say in the verdicts, if there are any. */
void tables_add_findings(xmlNode *section, const struct comparison *comparison);
void tables_add_traffic(xmlNode *section, const struct comparison *comparison);
void tables_add_flushes(xmlNode *section, const struct comparison *comparison);
/* Each difference has a value for each label. */
void tables_list_differences(xmlNode *section, const struct strings *labels,
                             struct differences differences);
void tables_add_differences(xmlNode *section, const struct comparison *comparison);
/* Every figure of every variant, those that belong together side by side. */
void tables_add_details(xmlNode *section, const struct comparison *comparison);
char *tables_details_as_csv(const struct comparison *comparison);

/* Whether some variant's metric is taken over other loads than the reference's. */
bool tables_loads_differ(const struct comparison *comparison);
