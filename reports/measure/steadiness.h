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

/* The test of a steady state from SNIA's Performance Test Specification. It looks at the last five
 * rounds of a figure, and gives up after 25. */
#define STEADY_ROUNDS 5
#define MAX_SETTLING_ROUNDS 25
#define STEADY_RANGE_PERCENT 20
#define STEADY_SLOPE_PERCENT 10

/* Both figures are in percent of the rounds' mean, and NAN where there is too little to tell. */
struct steadiness {
    bool reached;
    double range_percent; /* the highest round less the lowest */
    double slope_percent; /* how far the fitted line rises from the first round to the last */
};
DECLARE_FIELDS(steadiness);

static inline bool steadiness_is_known(struct steadiness steadiness)
{
    return !isnan(steadiness.range_percent);
}

/* Of the last five. A round that is NAN leaves it unknown. */
struct steadiness steadiness_of_rounds(struct numbers rounds);

/* The rounds are the mean latencies in five equal parts of the window, less its halts. `slowest_ms`
 * is the latency of the window's slowest op. */
struct steadiness steadiness_of_window(const struct series *timeline, double slowest_ms);
