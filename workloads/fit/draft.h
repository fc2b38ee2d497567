/* The paced component that stands for a group of files. Bytes and syncs come out as they were
 * seen; where a size has to be rounded, the number of ops gives way. */
#pragma once

#include "workloads/fit/file_groups.h"
#include "workloads/workload.h"

struct draft_op {
    enum op_kind kind;
    enum sync_policy sync;
    uint64_t size_bytes;
    double count; /* in the span */
    double percent;
};

struct draft {
    const struct group *group;
    struct label name;
    const char *purpose; /* for the comment above it */
    uint32_t instances, directories, per_directory;
    uint64_t min_bytes, max_bytes;
    double pieces;    /* the files that stand for one of the program's that is too large */
    double ops_per_s; /* of one instance */
    struct {
        struct draft_op items[2 * MAX_OPS_IN_MIX];
        size_t count;
    } ops;
    double seen_ops; /* the application's, where a file read or made in one go is one */
    double seen_bytes;
    bool is_rare;
};

DECLARE_LIST(drafts, struct draft);

/* One for each group; none if no op stands for what it does, and two if some ops are very rare. */
struct drafts drafts_make(const struct groups *groups, double seconds);
