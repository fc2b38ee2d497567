/* All the pools of one point on this host. */
#pragma once

#include "engine/load/pool.h"
#include "engine/load/trainer.h"

struct generator {
    DECLARE_LIST(pools, struct pool *) pools;
    struct trainer *trainer; /* NULL where no accelerator runs */
};

/* Deals the jobs' streams to pools and starts their first threads. The caller frees it either way.
 */
bool generator_launch(struct generator *generator, const struct point_setup *setup,
                      struct job_targets jobs, struct error *error);
/* Each of these does for every pool what pool.h says. */
void generator_begin(const struct generator *generator, const struct window *window);
void generator_follow(const struct generator *generator, const struct window *window);
void generator_stop(const struct generator *generator);
bool generator_is_done(const struct generator *generator);
void generator_collect(const struct generator *generator, struct tally *total);
/* Ends the window, and waits for the ops in flight. */
void generator_free(struct generator *generator);
