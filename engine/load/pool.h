/* A share of a point's streams, and the threads that serve them.
 *
 * A thread performs one op at a time and times it itself, so no stream's work can enter another's
 * latency. Threads belong to the pool, not to a stream: there are as many as there are ops in
 * flight, plus a few on watch (idle_list.h). Transfers that do not block need none: they go to the
 * pool's lane (lane.h). On a bucket, one event loop serves them all (event_loop.h). Pools share
 * nothing, unless their kind of load gives them one lock. */
#pragma once

#include "engine/load/pool_spec.h"

struct pool;

struct pool *pool_new(const struct pool_spec *spec);
/* The caller gives it its source. */
struct stream *pool_add_stream(struct pool *pool, struct stream_id id, const struct dataset *set);

/* Starts the first threads, which wait for pool_begin. */
bool pool_launch(struct pool *pool, struct error *error);
void pool_begin(struct pool *pool, const struct window *window);
/* After each change to the window. */
void pool_follow(struct pool *pool, const struct window *window);
/* Ends the window now unless it has ended, and wakes every thread. Ops in flight go on, unless an
 * event loop has them. */
void pool_stop(struct pool *pool);

/* Adds one second of each component to `components`. Seconds are taken once, in order. */
void pool_take_second(struct pool *pool, uint64_t second, struct second_tally *components);

/* Adds the pool's ops in flight to `oldest`. */
void pool_find_oldest(struct pool *pool, struct oldest_op *oldest);
/* True once the window has ended and every thread has finished its op. */
bool pool_is_done(struct pool *pool);

/* Waits until then. */
void pool_join(struct pool *pool);
/* These two come after every pool that shares its lock is joined. */
void pool_collect(struct pool *pool, struct tally *total);
void pool_free(struct pool *pool);
