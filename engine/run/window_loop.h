/* Sees a crew through warm-up and window: timeline, progress, watchdog and the monitor. */
#pragma once

#include "engine/load/generator.h"
#include "engine/run/sampler.h"
#include "engine/run/testbed.h"

/* What the window came to, apart from the crew's tallies and the sampler's counters. */
struct kept_time {
    struct second_tally *seconds; /* the caller frees them */
    double window_s;
    time_t started;
    struct error monitor_error;
};

/* Returns when the window has ended and the ops in flight are done. */
bool timekeeper_run(struct rig *rig, const struct crew *crew, struct sampler *sampler,
                    const struct point_order *order, struct kept_time *kept, struct error *error);
