/* What a thread needs to perform ops, and the timing of one op. */
#pragma once

#include "engine/host/placement.h"
#include "engine/io/buffer.h"
#include "engine/io/clock.h"
#include "engine/load/stream.h"
#include "workloads/payload.h"

/* What all the threads of a point share and never change. */
struct point_setup {
    const struct workload *workload;
    const struct backend *backend;
    const struct clock *clock;
    const struct placement *placement;
    uint32_t pools;
    double max_threads; /* these two for the pooled streams */
    uint32_t dedicated_pools;
    bool has_lanes;
    double lane_bytes;       /* of buffers, for each */
    struct job_sets sharing; /* every job whose files this client can reach, in order */
    struct footprints footprints;
    uint64_t seed, walk;            /* as for sequence_start and sequence_vary_walk */
    uint32_t load;                  /* the jobs of all clients */
    uint64_t warmup_ns, runtime_ns; /* for a kind to fit itself to */
    bool verify, is_direct, is_probe, is_slice;
};

struct issuer {
    const struct point_setup *setup;
    void *context;
    struct buffer buffer;
    struct payload_source payload;
    _Atomic enum io_call call;
    char failure[sizeof((struct tally *)0)->first_error]; /* of the last op that failed */
};

/* An op under way. It points into itself, and so stays where it was prepared. */
struct attempt {
    struct io_request request; /* of its present piece */
    struct op_timing timing;
    char path[LAYOUT_PATH_SIZE], new_path[LAYOUT_PATH_SIZE];
};

/* The first thing that a thread which issues ops does. `node` may be NO_NODE. */
void issuer_enter_thread(const char *name, int node);

/* What a thread's buffer must hold. */
size_t issuer_buffer_bytes(const struct workload *workload);
/* The part that can fail, for the thread that starts the issuer's own. The caller destroys the
 * buffer. */
bool issuer_reserve(struct issuer *issuer, const struct point_setup *setup, size_t buffer_bytes);
void issuer_start(struct issuer *issuer);
void issuer_stop(struct issuer *issuer);

/* Performs the stream's op, unless it could not be issued before `end_ns`.
 * Making and verifying data, eviction and chores lie outside its latency. */
bool issuer_issue(struct issuer *issuer, struct stream *stream, uint64_t end_ns,
                  struct attempt *attempt);

/* Its steps, for one who makes the calls itself. The second is false if no piece is left. */
void issuer_prepare(struct issuer *issuer, struct stream *stream, struct attempt *attempt);
bool issuer_prepare_next(struct issuer *issuer, const struct stream *stream,
                         struct attempt *attempt);
void issuer_note_failure(struct issuer *issuer, const struct stream *stream, const char *what);

/* The stream's op, or the chore that comes before it, for an exchanger. The caller adds its owner
 * and its callbacks. */
struct exchange issuer_exchange_of(const struct point_setup *setup, const struct stream *stream,
                                   char path[LAYOUT_PATH_SIZE]);

/* "read of /mnt/.../file-3.dat", for the call that the issuer is in or failed in. */
void issuer_describe(const struct issuer *issuer, const struct stream *stream, char *text,
                     size_t size);

/* Of the ops in flight, for the watchdog. */
struct oldest_op {
    uint32_t in_flight;
    uint64_t started_ns;
    bool may_be_long; /* even on healthy storage */
    bool is_stuck; /* it should have been brief; that comes before any older op that may be long */
    char description[1024];
};

/* Counts a call in flight. If it is now the one to watch, the caller must describe it. */
bool oldest_op_replace(struct oldest_op *oldest, uint64_t since_ns, enum io_call call);

void oldest_op_consider(struct oldest_op *oldest, uint64_t since_ns, const struct issuer *issuer,
                        const struct stream *stream);
