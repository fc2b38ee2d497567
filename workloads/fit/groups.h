/* The files of a trace, grouped by how they are used, and what was done to each group. */
#pragma once

#include "workloads/fit/span.h"

#define OCTAVES 41
#define BURST_PARTS 32

enum flow { FLOW_READ, FLOW_OVERWRITE, FLOW_GROWTH, FLOW_COUNT };

/* Transfers whose sizes lie within a factor of two. */
struct band {
    double count, bytes;
    uint64_t usual_bytes,
        lead; /* the size that the most have, if any has a majority; by how many */
};

struct group {
    struct {
        struct band bands[OCTAVES];
        double count, bytes, randoms;
    } flows[FLOW_COUNT];
    double events[EVENT_KIND_COUNT];
    double made_files, whole_files, whole_bytes, direct_bytes;
    double in_calls_s;
    double task_s;      /* for each task, from its first use of the group to its last */
    double open_s;      /* likewise for each open file, from its first transfer to its last */
    double queued_s;    /* likewise for each queue, times the most requests that it had in flight */
    double submitter_s; /* the part of task_s that is of tasks which used a queue */
    bool has_unknown_depth;
    double bytes_of_part[BURST_PARTS];

    /* Over the whole trace, so a scan at start-up shows how many there are. */
    uint64_t files, folders;
    uint64_t used_files; /* in the span */
    uint64_t sized_files;
    double size_sum, size_squares;
};

struct groups {
    struct group *items;
    size_t count;
    size_t parts;        /* of bytes_of_part that are in use */
    double traced_calls; /* in the span, on any file or none */
};

bool groups_find(struct groups *groups, const struct span *span, struct error *error);

static inline double group_transfers(const struct group *group)
{
    return group->events[EVENT_READ] + group->events[EVENT_WRITE];
}

static inline double group_written_bytes(const struct group *group)
{
    return group->flows[FLOW_OVERWRITE].bytes + group->flows[FLOW_GROWTH].bytes;
}
