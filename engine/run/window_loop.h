/* Sees a generator through warm-up, window and checkpoints: timeline, progress, watchdog and the
 * monitor.
 *
 * Every client makes the same decisions in the same order, since all the times that they rest on
 * are agreed as distances from the start of the warm-up. */
#pragma once

#include "engine/load/generator.h"
#include "engine/run/checkpoints.h"
#include "engine/run/sampler.h"
#include "engine/run/testbed.h"

/* What a point has running. */
struct machinery {
    const struct generator *generator;
    struct sampler *sampler;
    struct checkpoints *checkpoints;
};

/* What the window came to, apart from the generator's tallies and the sampler's counters. */
struct window_outcome {
    DECLARE_LIST(window_seconds, struct second_tally) seconds; /* the caller frees them */
    double warmup_s, window_s;
    time_t started;
    struct error monitor_error;
};

/* Returns when the window has ended, the ops in flight are done, and any checkpoint is restored. */
bool window_loop_run(struct testbed *testbed, struct machinery machinery,
                     const struct point_order *order, struct window_outcome *kept,
                     struct error *error);
