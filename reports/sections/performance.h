/* The sections of a disclosure that give the measured figures. */
#pragma once

#include "reports/formats/document.h"

/* Score, table of points, why any is invalid, warnings and deviations. */
void performance_summary(xmlNode *root, json_object *record);
/* Latencies by op kind and component, and what each point asked of cache and generator. */
void performance_details(xmlNode *root, json_object *record);

/* The record's status, if it is not complete, and its warnings. */
void performance_cautions(xmlNode *section, json_object *record);
/* Why a point is invalid and what limited it, as a sentence. */
char *performance_why_invalid(json_object *point);
struct label performance_score_text(json_object *record);
