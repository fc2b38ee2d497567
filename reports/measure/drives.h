/* What each drive did during a window. */
#pragma once

#include "reports/formats/document.h"

/* From two samples of the counters: [{name, array, bytes_per_s, iops, busy_share, lags, ...}]. */
json_object *drive_figures(json_object *before, json_object *after, double seconds);

void drive_figures_warn(json_object *warnings, json_object *record);
void drive_figures_describe(xmlNode *root, json_object *record);
