/* Sees a generator through warm-up, window and halts: timeline, progress, watchdog and the
 * monitor.
 *
 * Every client makes the same decisions in the same order, since all the times that they rest on
 * are agreed as distances from the start of the warm-up. */
#pragma once

#include "engine/load/generator.h"
#include "engine/run/sampler.h"
#include "engine/run/testbed.h"

/* What the window came to, apart from the generator's tallies and the sampler's counters. */
struct window_outcome {
    struct window window;
    struct window_seconds seconds; /* the caller frees them */
    time_t started;
    struct error monitor_error;
};

/* Returns when the window has ended, the ops in flight are done, and so is each load's work after
 * it. */
bool window_loop_run(struct testbed *testbed, const struct generator *generator,
                     struct sampler *sampler, const struct point_order *order,
                     struct window_outcome *kept, struct error *error);
