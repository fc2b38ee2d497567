/* The sections of a disclosure that give the measured figures. */
#pragma once

#include "config/base/xml.h"
#include "reports/record/record.h"

/* Score, table of points, why any is invalid, warnings and deviations; and perhaps first a search's
 * answer. */
void performance_summary(xmlNode *root, const struct record *record, bool with_answer);
/* Latencies by op kind and component, and what each point asked of cache and generator. */
void performance_details(xmlNode *root, const struct record *record);

/* The record's status, if it is not complete, and its warnings. */
void performance_cautions(xmlNode *section, const struct record *record);
