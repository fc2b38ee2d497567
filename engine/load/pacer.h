/* When a stream's ops fall due. Each time is worked out from the op's number, so none drifts. */
#pragma once

#include "workloads/layout.h"

struct pacer {
    uint64_t origin_ns; /* when op 0 is due */
    uint64_t ops_per_ks;
};

struct pacer pacer_new(const struct workload *workload, struct stream_id stream, uint64_t start_ns);
uint64_t pacer_due_ns(const struct pacer *pacer, uint64_t op);
/* The number of ops due before `time_ns`, which is also the first op due at or after it. */
uint64_t pacer_ops_before(const struct pacer *pacer, uint64_t time_ns);
