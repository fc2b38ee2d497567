/* The ops of one stream, in order. They follow from the seed and the stream's identity alone. */
#pragma once

#include "workloads/layout.h"

/* What must be done before an op on a scratch file, outside its latency, to keep their number
 * bounded. */
enum chore { CHORE_NONE, CHORE_MAKE, CHORE_REMOVE };

struct op {
    enum op_kind kind;
    uint32_t
        file; /* of the set, or the number of a scratch file; of a listing, one in that folder */
    uint32_t peer;  /* in a set that all jobs share: which of them brought the file */
    uint16_t owner; /* the instance in whose folder it lies */
    uint8_t spec;   /* its index in the component's mix */
    uint64_t offset_bytes, size_bytes;
    uint64_t file_bytes; /* of a file of the set that it transfers */
    uint32_t other_file; /* the new number after a rename, or the file that a chore removes */
    enum chore chore;
    bool syncs;
    bool closes; /* it finishes the file */
};

/* Where one kind of transfer stands in its walk through the stream's files. */
struct cursor {
    uint64_t order_key; /* selects this pass's shuffle */
    uint64_t done_bytes;
    uint32_t visited, file;
    bool owes_sync;
};

struct op_sequence {
    const struct component *component;
    uint16_t instance;
    uint32_t peers;                        /* the jobs whose files it draws on */
    uint32_t oldest_scratch, next_scratch; /* the numbers between them exist */
    uint32_t overwritten;

    uint64_t random, walk;
    struct cursor cursors[TRANSFER_KIND_COUNT];
    uint16_t cards_left[MAX_OPS_IN_MIX];
    uint16_t deck_left;
};

/* The workload must outlive the sequence, which never ends and never allocates. `sharing_jobs` is
 * the number whose files this client can reach. */
void sequence_start(struct op_sequence *sequence, const struct workload *workload,
                    struct stream_id stream, uint64_t seed, uint32_t sharing_jobs);
/* Before the first op: keeps the kinds and sizes of the ops, and takes the files in another order
 * for each `walk` but 0. */
void sequence_vary_walk(struct op_sequence *sequence, uint64_t walk);
struct op sequence_next(struct op_sequence *sequence);
