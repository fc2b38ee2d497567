/* All the pools of one point on this host. */
#pragma once

#include "engine/load/pool.h"

struct generator_job {
    uint32_t job;
    const struct target *target;
};

struct generator {
    struct pool **pools;
    uint32_t count;
};

/* Deals the jobs' streams to pools and starts their first threads. */
bool generator_launch(struct generator *generator, const struct point_setup *setup,
                      const struct generator_job *jobs, uint32_t job_count, struct error *error);
void generator_begin(const struct generator *generator, const struct window *window);
void generator_cut(const struct generator *generator, uint64_t end_ns);
bool generator_is_done(const struct generator *generator);
/* Adds what the pools counted, once they are done. */
void generator_collect(const struct generator *generator, struct tally *total);
/* Ends the window, and waits for the ops in flight. */
void generator_free(struct generator *generator);
