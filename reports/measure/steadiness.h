/* How a point behaved over its window, from the sums of each second. */
#pragma once

#include "reports/measure/tally.h"

/* Coarse enough to draw: a value for each `step_s` seconds. */
struct series {
    uint64_t step_s;
    struct numbers ops_per_s, mean_ms, max_ms;
    struct numbers stepping_percent, halted_percent; /* of the time; only `with_shares` */
};
DECLARE_FIELDS(series);

/* `window_s` includes the halts. */
struct series steadiness_series(const struct second_tally *seconds, double window_s,
                                bool with_shares);

/* A sentence if the window's last third differs clearly from its first; else NULL. Seconds that a
 * halt touched are left out. */
char *steadiness_drift(const struct second_tally *seconds, double window_s, uint64_t streams);
