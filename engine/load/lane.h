/* The one thread of a pool that keeps its streams' direct transfers in flight on a shared ring.
 *
 * It has a queue of its own, for the streams whose next op it takes. The pool's other threads look
 * at it as they wake. If they find it blocked, they take its queue over, and it rests for a time
 * that doubles with each stall. Callers hold the pool's lock, but for lane_free. */
#pragma once

#include <pthread.h>

#include "engine/load/accounting.h"
#include "engine/load/issue.h"

/* So long at most passes between two looks. It costs 200 wake-ups a second where a pool has no
 * others, and is the longest that a stall keeps other streams from their next op. */
#define LANE_LOOK_NS (5 * NS_PER_MS)

struct lane;

/* What it shares with its pool. It passes streams on by their `wake`. */
struct lane_home {
    const struct point_setup *setup;
    pthread_mutex_t *lock;
    const struct window *window; /* its end is NEVER until the pool begins */
    struct accounting *accounting;
    struct stream *streams;
    uint32_t stream_count;
    int node;
};

/* NULL if no thread can be started. */
struct lane *lane_start(const struct lane_home *home);

/* Whether the plan gives the stream's op to a shared ring. */
bool lane_is_meant_for(const struct stream *stream);
/* Queues the stream if the ring can take its op now. */
bool lane_takes(struct lane *lane, struct stream *stream);
/* After a change to the window. */
void lane_follow(struct lane *lane);
void lane_look(struct lane *lane, uint64_t now_ns);
void lane_find_oldest(const struct lane *lane, struct oldest_op *oldest);

/* True once the window has ended and its last op has completed. */
bool lane_is_done(const struct lane *lane);
/* Once it is done. */
void lane_free(struct lane *lane);
