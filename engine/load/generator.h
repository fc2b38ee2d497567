/* All the loads and pools of one point on this host. */
#pragma once

#include "engine/load/load_kind.h"

struct generator {
    DECLARE_LIST(loads_of_point, struct load) loads;
    struct pools pools;
};

/* Starts each kind of load, deals its streams to pools, and starts their first threads. `tally` is
 * for the loads' own errors. The caller frees the generator either way. */
bool generator_launch(struct generator *generator, const struct point_setup *setup,
                      struct job_sets jobs, struct tally *tally, struct error *error);
/* Each of these does for every pool what pool.h says. */
void generator_begin(const struct generator *generator, const struct window *window);
void generator_follow(const struct generator *generator, const struct window *window);
void generator_stop(const struct generator *generator);
bool generator_is_done(const struct generator *generator);
void generator_collect(const struct generator *generator, struct tally *total);
/* Ends the window, and waits for the ops in flight. */
void generator_free(struct generator *generator);
