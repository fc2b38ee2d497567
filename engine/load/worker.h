/* The threads of a pool, and the state that they share. Only pool.c uses this. */
#pragma once

#include "engine/load/event_loop.h"
#include "engine/load/idle_list.h"
#include "engine/load/lane.h"
#include "engine/load/pool_spec.h"

/* Ops expected to take less than this are served in a row by one thread: waking another would cost
 * more CPU than the op, and take about as long. */
#define QUICK_OP_NS (15 * NS_PER_US)

struct worker {
    struct sleeper sleeper;
    struct pool *pool;
    struct worker *next;
    pthread_t thread;
    struct stream *serving;
    uint64_t serving_since_ns;
    uint64_t awake_since_ns;
    struct cpu_account account;
    struct issuer issuer;
};

struct pool {
    struct pool_spec spec;
    pthread_mutex_t own_lock;
    pthread_mutex_t *lock; /* guards all below; never held during an op */
    struct window window;
    bool begun;
    struct stream *streams;
    uint32_t stream_count;
    struct queue queue;
    struct idle_list idle_list;
    struct worker *workers;
    struct worker *retired;  /* the last to end early; the next one joins it */
    struct lane *lane;       /* may be NULL */
    struct event_loop *loop; /* NULL, or in place of the workers and the lane */
    uint32_t running;
    const struct worker *quick_worker;
    uint32_t cost_ns[MAX_COMPONENTS][MAX_OPS_IN_MIX]; /* a moving average of each op's duration */
    struct accounting accounting;
    bool is_attended; /* one of its threads holds the lock, and will look at the queue next */
};

/* These three are called with the pool's lock held. The first returns 0 or an errno value. */
int worker_add(struct pool *pool);
/* Returns whether the stream has newly joined the threads' queue. */
bool workers_enqueue(struct pool *pool, struct stream *stream);
void workers_wake(struct stream *stream);

/* Frees it too. It may be NULL. */
void worker_join(struct worker *worker);
