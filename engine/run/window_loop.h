/* Sees a generator through warm-up and window: timeline, progress, watchdog and the monitor. */
#pragma once

#include "engine/load/generator.h"
#include "engine/run/sampler.h"
#include "engine/run/testbed.h"

/* What the window came to, apart from the generator's tallies and the sampler's counters. */
struct window_outcome {
    struct second_tally *seconds; /* the caller frees them */
    double window_s;
    time_t started;
    struct error monitor_error;
};

/* Returns when the window has ended and the ops in flight are done. */
bool window_loop_run(struct testbed *testbed, const struct generator *generator,
                     struct sampler *sampler, const struct point_order *order,
                     struct window_outcome *kept, struct error *error);
