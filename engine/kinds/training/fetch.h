/* The reads of one of an accelerator's readers, in order. Each epoch shuffles the files of all the
 * jobs that share them, and deals them out, so that each is read once. */
#pragma once

#include "workloads/sequence.h"

struct fetcher {
    const struct workload *workload;
    uint64_t seed;          /* the same for all who share the files */
    uint32_t place, places; /* of its job among those */
    uint32_t reader;

    uint32_t range_bytes; /* of a store that reads several ranges at once; otherwise 0 */
    uint64_t files_begun;
    struct op last;
};

/* For a reader that lacks `wanted` samples. Sets `*samples` to the number whose last byte the read
 * brings. */
struct op fetcher_next(struct fetcher *fetcher, uint32_t wanted, uint32_t *samples);
/* The most samples that a reader can have begun, beyond those that it wanted. */
double fetcher_overshoot(const struct fetcher *fetcher);
