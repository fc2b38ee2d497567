/* The ops of one stream, in order. They follow from the seed and the stream's identity alone. */
#pragma once

#include "workloads/layout.h"

struct op {
    enum op_kind kind;
    uint32_t file;
    uint16_t owner; /* the instance in whose folder that file lies */
    uint64_t offset_bytes;
    uint32_t size_bytes;
    uint8_t spec; /* its index in the component's mix */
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
    uint64_t random;
    struct cursor cursors[TRANSFER_KIND_COUNT];
    uint16_t cards_left[MAX_OPS_IN_MIX];
    uint16_t deck_left;
};

/* The workload must outlive the sequence, which never ends and never allocates. */
void sequence_start(struct op_sequence *sequence, const struct workload *workload,
                    struct stream_id stream, uint64_t seed);
struct op sequence_next(struct op_sequence *sequence);
