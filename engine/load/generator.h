/* All the workers of one point on this host. */
#pragma once

#include "engine/load/pool.h"
#include "engine/plan/budget.h"

struct crew_job {
    uint32_t job;
    const struct target *target;
};

struct crew {
    struct worker **workers;
    uint32_t count;
};

/* Deals the jobs' streams to workers and starts their first threads. */
bool crew_launch(struct crew *crew, const struct assignment *assignment,
                 const struct crew_job *jobs, uint32_t job_count, const struct budget *budget,
                 struct error *error);
void crew_begin(const struct crew *crew, const struct window *window);
void crew_cut(const struct crew *crew, uint64_t end_ns);
bool crew_is_done(const struct crew *crew);
/* Adds what the workers counted, once they are done. */
void crew_collect(const struct crew *crew, struct tally *total);
/* Ends the window, and waits for the ops in flight. */
void crew_free(struct crew *crew);
