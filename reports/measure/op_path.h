/* The ways in which an op can reach the kernel. */
#pragma once

#include "config/base/fields.h"
#include "workloads/workload.h"

enum op_path {
    PATH_CALL,        /* a plain system call */
    PATH_OWN_RING,    /* its thread's ring, at a depth of one */
    PATH_SHARED_RING, /* in batches with other streams' transfers */
    PATH_MAPPING,
    PATH_REQUEST /* not to the kernel's file systems at all, but to a server over HTTP */
};

extern const char *const op_path_names[];

/* What a mount's ops may use. */
struct capabilities {
    bool own_ring_reads, own_ring_writes;
    bool shares_ring;
    bool sends_requests; /* and nothing else, as to a bucket */
};

/* Those that --engine io_uring gives each thread. A ring hands a buffered write to a kernel worker
 * on ext4 but not on XFS, which would add a wake-up to one side of a comparison between them. */
static inline struct capabilities capabilities_of_own_rings(bool is_direct)
{
    return (struct capabilities){.own_ring_reads = true, .own_ring_writes = is_direct};
}

static inline bool capabilities_give_own_ring(struct capabilities capabilities, enum io_call call)
{
    return call == IO_WRITE ? capabilities.own_ring_writes
                            : call == IO_READ && capabilities.own_ring_reads;
}

/* Making a larger write's data would keep other streams' completions waiting. */
#define LARGEST_SHARED_WRITE_BYTES (64 * KIB)

static inline bool op_suits_shared_ring(const struct op_spec *op)
{
    return op_transfers(op->kind) && !op_kinds[op->kind].maps && !op_kinds[op->kind].is_scratch &&
           (!op_writes(op->kind) ||
            (op->sync != SYNC_EACH && op->size_bytes <= LARGEST_SHARED_WRITE_BYTES));
}

enum op_path op_path_of(const struct op_spec *op, struct capabilities capabilities);

/* The most that sharing a ring may add to a mean latency. */
static inline double sharing_allowance_ns(double latency_ns)
{
    return fmax(15 * NS_PER_US, latency_ns / 10);
}

/* As a result stores them. */
struct kind_path {
    char *kind, *path;
};
DECLARE_LIST(kind_paths, struct kind_path);
DECLARE_FIELDS(kind_path);
DECLARE_FIELDS(kind_paths);
