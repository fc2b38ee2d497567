/* For a kind of load that makes its calls on threads of its own, and not through streams and pools.
 * Its ops are counted as those of the workload's first component. */
#pragma once

#include <pthread.h>

#include "engine/load/accounting.h"
#include "engine/load/issue.h"

/* What the callers of one point count together. */
struct call_book {
    const struct point_setup *setup;
    pthread_mutex_t lock; /* for the rest */
    struct tally *tally;
    struct second_tally second;
    uint64_t start_ns, end_ns; /* Ops count if they complete between these. */
};

struct caller {
    struct call_book *book;
    struct job_set job;
    struct issuer issuer;
    int fd;
    char path[LAYOUT_PATH_SIZE];
    struct op_timing timing;   /* of its last call */
    _Atomic uint64_t since_ns; /* 0 between calls */
    struct cpu_account account;
    pthread_t thread;
    bool has_thread;
};

/* Nothing counts until the caller sets `start_ns`. */
struct call_book call_book_new(const struct point_setup *setup, struct tally *tally);
void call_book_take_second(struct call_book *book, struct second_tally *second);

/* Its book and job are set. It gets a buffer unless `buffer_bytes` is 0. */
bool caller_start(struct caller *caller, size_t buffer_bytes, void *(*run)(void *), void *argument,
                  struct error *error);
/* The first and the last thing that its thread does. `node` may be NO_NODE. */
void caller_enter(struct caller *caller, const char *name, int node, size_t buffer_bytes);
void caller_leave(struct caller *caller);
/* Waits for its thread, if it has one. */
void caller_free(struct caller *caller);

/* On its path, with its buffer and descriptor. Returns 0 or an errno value. */
int caller_try(struct caller *caller, struct io_request request);
/* That, and a failure is counted as an error. */
bool caller_perform(struct caller *caller, struct io_request request);
/* Counts its last call as an op. */
void caller_count(struct caller *caller, enum op_kind kind, uint64_t size_bytes);
/* Of its last call. Returns false. */
bool caller_fail(struct caller *caller, const char *what);
/* Whether its buffer holds the data of that place. If not, that is counted as an error. */
bool caller_verify(struct caller *caller, struct payload_place place, uint32_t size_bytes);

/* `noun` says what its files are: "a model's shard". */
void caller_find_oldest(const struct caller *caller, const char *noun, struct oldest_op *oldest);
