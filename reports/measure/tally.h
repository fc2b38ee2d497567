/* What workers count in a measuring window. It holds no pointers, and tallies merge exactly. */
#pragma once

#include "reports/kinds/list.h"
#include "reports/measure/requests.h"
#include "workloads/layout.h"

struct op_tally {
    uint64_t completed; /* without error, inside the window */
    uint64_t bytes;
    double edge_ops, edge_bytes; /* by which ops across the window's edges correct the rates */
    struct histogram latency, from_schedule;
};

static inline double op_tally_ops_per_s(const struct op_tally *tally, double seconds)
{
    return ((double)tally->completed + tally->edge_ops) / seconds;
}

static inline double op_tally_bytes_per_s(const struct op_tally *tally, double seconds)
{
    return ((double)tally->bytes + tally->edge_bytes) / seconds;
}

struct component_tally {
    uint64_t due;
    uint64_t credited; /* of those due: the completed, and each stream's one op in flight */
    struct op_tally kinds[OP_KIND_COUNT];
};

struct tally {
    uint32_t component_count;
    struct tally_parts parts;
    uint64_t files_opened;
    struct histogram opens, transfers, fsyncs;
    uint64_t never_issued;
    uint64_t errors; /* failed ops and wrong data, in the warm-up too */
    char first_error[1024];
    uint64_t damaged_files; /* read in the window, and found damaged after it */
    char first_damaged[1024];

    struct stream_id slowest_stream;
    double slowest_fraction;

    /* Evidence on the generator: how late it started ops whose stream was free... */
    uint64_t idle_ops;
    uint128_t idle_lateness_ns;
    /* ...and where the streams that fell behind spent the window. */
    uint128_t behind_in_storage_ns, behind_waiting_ns;
    /* The time that all streams spent inside calls, and that the threads waited for a CPU. */
    uint128_t in_storage_ns;
    double cpu_wait_ns; /* NAN if the kernel does not say */

    uint64_t threads;        /* at each pool's peak */
    uint64_t threads_astray; /* found off their NUMA node at the end, or with their buffer off it */
    uint64_t threads_denied; /* times that the cap on threads left an op waiting */
    uint64_t ringless_transfers, shared_ring_transfers, shared_ring_passed_on;
    uint128_t shared_ring_added_ns; /* to those, at the most */
    uint64_t shared_ring_depth;     /* the sum of each ring's most transfers in flight */
    double shared_ring_cpu_share;   /* of one CPU, by the busiest ring's thread */

    /* On a bucket: */
    struct requests requests;
    struct histogram first_bytes;
    double event_loop_cpu_share; /* of one CPU, by the busiest loop */

    struct component_tally components[];
};

/* A tally is one block, which free() takes. Only tallies of the same workload merge. */
size_t tally_size(uint32_t component_count);
struct tally *tally_new(uint32_t component_count);
void tally_merge(struct tally *into, const struct tally *from);

#define TALLY_ALL (-1)
/* A new sum over one component or TALLY_ALL, and one op kind or TALLY_ALL. */
struct op_tally *tally_sum(const struct tally *tally, int component, int kind);
/* Over all ops. */
struct latencies tally_latencies(const struct tally *tally);

/* One second of one component, by the time that its ops completed. */
struct second_tally {
    uint64_t ops, bytes, max_ns;
    double sum_ns;
    double stepping_s, halted_s; /* known once the window is over */
};

static inline void second_tally_merge(struct second_tally *into, const struct second_tally *from)
{
    into->ops += from->ops;
    into->bytes += from->bytes;
    into->max_ns = MAX(into->max_ns, from->max_ns);
    into->sum_ns += from->sum_ns;
    into->stepping_s += from->stepping_s;
    into->halted_s += from->halted_s;
}

static inline double second_tally_mean_ms(const struct second_tally *second)
{
    return second->ops ? second->sum_ns / (double)second->ops / (double)NS_PER_MS : NAN;
}

static inline double second_tally_max_ms(const struct second_tally *second)
{
    return second->ops ? (double)second->max_ns / (double)NS_PER_MS : NAN;
}
