/* How a point behaved over its window, from the sums of each second. */
#pragma once

#include "reports/measure/tally.h"

/* {step_s, ops_per_s[], mean_ms[], max_ms[]}, coarse enough to draw. */
json_object *steadiness_series(const struct second_tally *seconds, double window_s);

/* A sentence if the window's last third differs clearly from its first; else NULL. */
char *steadiness_drift(const struct second_tally *seconds, double window_s, uint64_t streams);
