/* Many streams' ops on one ring, submitted and reaped in batches by one thread, which holds no lock
 * meanwhile.
 *
 * A transfer is timed from just before its batch is submitted to just after it is reaped. It can
 * therefore include the rest of its batch, and one turn of other work in which it had completed
 * unseen. Batches shrink until a turn takes at most half of what sharing may add (op_path.h). */
#pragma once

#include "engine/io/ring.h"
#include "engine/load/issue.h"

enum ring_outcome {
    COMPLETED,    /* done or failed, as its timing says */
    NEEDS_THREAD, /* not begun: its open would block, or there is no memory for it */
    RING_REFUSED  /* the kernel would not carry it */
};

struct ring_op {
    struct stream *stream;
    enum ring_outcome outcome;
    struct attempt attempt;
    struct issuer issuer;
    uint64_t added_ns; /* the most that other streams can have added to its latency */
    struct ring_op *next;

    /* The batcher's own: */
    uint64_t latency_ns, sent_ns;
    uint32_t moved_bytes; /* of the piece under way */
    int memory;
    uint8_t size_class;
};

struct ring_ops {
    struct ring_op *first, *last;
};

struct batcher;

/* For up to `depth` ops at once, and `max_bytes` of buffers. NULL if the kernel grants no ring. */
struct batcher *batcher_new(const struct point_setup *setup, uint32_t depth, double max_bytes);
/* Once it is idle. */
void batcher_free(struct batcher *batcher);
struct ring *batcher_ring(const struct batcher *batcher);
/* One of its buffers, or NULL. */
void *batcher_memory(const struct batcher *batcher);

/* Whether the next batch takes another op; and adding one, which does no work yet. */
bool batcher_has_room(const struct batcher *batcher);
void batcher_add(struct batcher *batcher, struct stream *stream);
bool batcher_has_batch(const struct batcher *batcher);

/* Submits the batch or, if there is none, waits until a completion, ring_wake or the deadline.
 * Returns the ops that have ended, which are the caller's until the next turn. `busy_since_ns` is
 * set for as long as the thread is in calls that should not block, and is otherwise 0. */
const struct ring_op *batcher_take_turn(struct batcher *batcher, uint64_t deadline_ns,
                                        _Atomic uint64_t *busy_since_ns);
