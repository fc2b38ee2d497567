/* A share of a point's streams, and the threads that serve them.
 *
 * A thread performs one op at a time and times it itself, so no stream's work can enter another's
 * latency. Threads belong to the worker, not to a stream: there are as many as there are ops in
 * flight, plus a few on watch (roster.h). Workers share nothing. */
#pragma once

#include "engine/load/issue.h"

struct worker;

struct worker_spec {
    const struct assignment *assignment;
    uint32_t stream_count;
    uint32_t most_threads;
    int node; /* or NO_NODE */
};

struct worker *worker_new(const struct worker_spec *spec);
void worker_add_stream(struct worker *worker, struct stream_id id, const struct target *target);

/* Starts the first threads, which wait for worker_begin. */
bool worker_launch(struct worker *worker, struct error *error);
void worker_begin(struct worker *worker, const struct window *window);
/* Ends the window at `end_ns`, or now if that has passed. Ops in flight go on. */
void worker_cut(struct worker *worker, uint64_t end_ns);

/* Adds one second of each component to `components`. Seconds are taken once, in order. */
void worker_take_second(struct worker *worker, uint64_t second, struct second_tally *components);

struct oldest_op {
    uint32_t in_flight;
    uint64_t started_ns;
    char description[1024];
};

/* Adds the worker's ops in flight to `oldest`. */
void worker_find_oldest(struct worker *worker, struct oldest_op *oldest);
/* True once the window has ended and every thread has finished its op. */
bool worker_is_done(struct worker *worker);

/* These wait until the worker is done. */
void worker_collect(struct worker *worker, struct tally *total);
void worker_free(struct worker *worker);
