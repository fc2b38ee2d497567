/* The charts of a ladder. */
#pragma once

#include "reports/formats/chart.h"
#include "reports/record/record.h"

/* An empty chart of milliseconds against load. */
struct chart curves_new(const char *metric, const char *y_label);

/* Latency against load, and the tail by op kind. There is at least one point. */
void curves_draw_load(xmlNode *section, const struct record *record, struct points points);
void curves_draw_timelines(xmlNode *root, const struct record *record);
