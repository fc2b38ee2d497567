/* The pools, threads, descriptors and memory that the generator takes for a number of jobs. */
#pragma once

#include "engine/plan/plan.h"

/* The supervisor and the sampler. The main thread is there before any limit is read. */
#define HELPER_THREADS 2

struct budget {
    uint32_t pools, dedicated_pools;
    uint32_t lanes;       /* none, or one for each pool */
    double lane_bytes;    /* of buffers that each may take */
    double other_threads; /* beside those for the pooled streams, which follow */
    double min_threads;
    double max_threads; /* that the limits leave room for */
    double descriptors; /* these three with the least threads */
    double memory_bytes, address_bytes;
    uint32_t populating_threads;
};

struct budget budget_for(const struct plan *plan, const struct workload *workload, uint32_t jobs);
