/* The files of a trace, grouped by how they are used, and what was done to each group. */
#pragma once

#include "workloads/fit/span.h"

#define OCTAVES 41
#define BURST_PARTS 32

/* Transfers whose sizes lie within a factor of two. */
struct band {
    double count, bytes;
    uint64_t usual_bytes; /* the size that most of them have, if any has a majority */
    uint64_t lead;        /* by how many */
};

struct flow {
    struct band bands[OCTAVES];
    double count, bytes, randoms;
};

struct group {
    struct flow reads, overwrites, growth;
    double events[EVENT_KIND_COUNT];
    double transfers, written_bytes, direct_bytes;
    double made_files, whole_files, whole_bytes;
    double in_calls_s;
    double task_s;      /* for each task, from its first use of the group to its last */
    double open_s;      /* likewise for each open file, from its first transfer to its last */
    double queued_s;    /* likewise for each queue, times the most requests that it had in flight */
    double submitter_s; /* the part of task_s that is of tasks which used a queue */
    double bytes_of_part[BURST_PARTS];

    /* Over the whole trace, so a scan at start-up shows how many there are. */
    uint64_t files, folders;
    uint64_t used_files; /* in the span */
    double sized_files, size_sum, size_squares;
};

struct groups {
    struct group *items;
    size_t count;
    struct group all;    /* only its flows, events and bytes are counted */
    size_t parts;        /* of bytes_of_part that are in use */
    double traced_calls; /* in the span, on any file or none */
    bool has_unknown_depth;
};

bool groups_find(struct groups *groups, const struct span *span, struct error *error);
