/* The one thread of a pool whose backend has an exchanger. It keeps the ops of all the pool's
 * streams under way, and the pool has no workers. Callers hold the pool's lock, but for
 * event_loop_free. */
#pragma once

#include "engine/load/lane.h"

struct event_loop;

/* NULL, with errno set, if it cannot be started. */
struct event_loop *event_loop_start(const struct lane_home *home);
/* Queues a stream that has a due time. */
void event_loop_take(struct event_loop *loop, struct stream *stream);
/* After a change to the window. */
void event_loop_follow(struct event_loop *loop);
/* Ends it without waiting for the ops under way. */
void event_loop_abandon(struct event_loop *loop);
void event_loop_find_oldest(const struct event_loop *loop, struct oldest_op *oldest);
/* True once the window has ended and its last op has completed. */
bool event_loop_is_done(const struct event_loop *loop);
/* Once it is done. */
void event_loop_free(struct event_loop *loop);
