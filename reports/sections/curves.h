/* The charts of a ladder. */
#pragma once

#include "reports/formats/chart.h"
#include "reports/formats/document.h"

/* An empty chart of milliseconds against load. */
struct chart curves_new(const char *metric, const char *y_label);
/* Adds a series with the figure at `path` of each point. */
void curves_add_series(struct chart *chart, const char *name, json_object *points,
                       const char *path);

/* Latency against load, and the tail by op kind. */
void curves_draw_load(xmlNode *section, json_object *record, json_object *points);
void curves_draw_timelines(xmlNode *root, json_object *record);
