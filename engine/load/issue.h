/* What a thread needs to perform ops, and the timing of one op. */
#pragma once

#include "engine/host/placement.h"
#include "engine/io/backend.h"
#include "engine/io/buffer.h"
#include "engine/io/clock.h"
#include "engine/load/stream.h"
#include "workloads/payload.h"

/* What all the threads of a point share and never change. */
struct assignment {
    const struct workload *workload;
    const struct backend *backend;
    const struct clock *clock;
    const struct placement *placement;
    uint64_t seed;
    bool verify;
};

struct performer {
    const struct assignment *assignment;
    void *context;
    struct buffer buffer;
    struct payload_source payload;
    _Atomic enum io_call call;
    char failure[sizeof((struct tally *)0)->first_error]; /* of the last op that failed */
};

/* What a thread's buffer must hold. */
size_t performer_buffer_bytes(const struct workload *workload);
/* The part that can fail, for the thread that starts the performer's own. */
bool performer_reserve(struct performer *performer, const struct assignment *assignment);
void performer_start(struct performer *performer);
void performer_stop(struct performer *performer);

/* Performs the stream's op, unless it could not be issued before `end_ns`.
 * Making and verifying data lie outside the timing. */
bool performer_perform(struct performer *performer, struct stream *stream, uint64_t end_ns,
                       struct op_timing *timing);

/* "read of /mnt/.../file-3.dat", for the call that the performer is in or failed in. */
void performer_describe(const struct performer *performer, const struct stream *stream, char *text,
                        size_t size);
