/* One stream, and the rules by which its ops are counted. Nothing here reads a clock. */
#pragma once

#include "engine/load/pacer.h"
#include "engine/load/window.h"
#include "engine/store/store.h"
#include "reports/measure/tally.h"
#include "workloads/sequence.h"

struct stream;
struct pool;

/* Where a stream's ops come from, and when each falls due. A pool asks nothing else, and calls
 * these under its lock. A stream that is due NEVER waits until its source wakes it. */
struct source {
    /* These two set `due_ns`, and `op` unless that is NEVER. The second follows each op. */
    void (*begin)(struct stream *stream, const struct workload *workload);
    void (*advance)(struct stream *stream, uint64_t done_ns);
    /* The rest may be NULL. This one answers stream_is_ready. */
    bool (*is_ready)(struct stream *stream, const struct window *window, uint64_t now_ns);
    /* The window has changed, in times that are still to come. */
    void (*follow)(struct stream *stream, const struct window *before, const struct window *window);
    /* After the window, counts what was asked of the stream and what it achieved. */
    void (*settle)(struct stream *stream, const struct window *window, struct tally *tally);
    /* An op is late by the time since it was due, and counts only if it was due in the window. */
    bool has_schedule;
};

struct stream {
    const struct source *source;
    void *state;  /* the source's own */
    struct op op; /* the next one, or the one in flight */
    uint64_t due_ns;
    uint64_t free_ns; /* when the previous op completed */
    uint64_t last_issued_ns;
    struct stream_id id;
    const struct component *component;
    const struct dataset *set;
    int fds[TRANSFER_KIND_COUNT];
    struct io_mapping mapping;

    /* Set by its pool. A source calls `wake` once it has given a waiting stream a due time. */
    struct pool *pool;
    void (*wake)(struct stream *stream);
    bool is_queued;
    bool needs_thread; /* the shared ring could not carry its op */

    /* Within the window: */
    uint64_t completed, in_storage_ns;
    uint64_t waiting_ns; /* ready to issue, but not yet served by the generator */
    uint64_t chore_ns;   /* that the storage took just before the op, which is in no latency */

    /* Of a stream with a mix of ops: */
    struct op_sequence sequence;
    struct pacer pacer;
    uint64_t slot;           /* the op's number in the schedule */
    uint64_t excused, halts; /* slots that fell in a halt; and how many of those there were */
};

struct op_timing {
    uint64_t issued_ns, completed_ns;
    struct io_times parts;
    bool failed;
    bool is_counted; /* already, part by part */
};

static inline uint64_t op_latency_ns(const struct op_timing *timing)
{
    return timing->completed_ns - timing->issued_ns - timing->parts.aside_ns;
}

/* Among thousands of streams, each would otherwise be fetched from memory while its op waits. */
static inline void stream_prefetch(const struct stream *stream)
{
    for (size_t at = 0; at < sizeof *stream; at += 64)
        __builtin_prefetch((const char *)stream + at, 1);
}

/* Gives it its first op. Its source, identity, component and set are set. */
void stream_begin(struct stream *stream, const struct workload *workload, uint64_t start_ns);
/* For one that is due: false, with a new `due_ns`, if there is no op to issue after all. */
static inline bool stream_is_ready(struct stream *stream, const struct window *window,
                                   uint64_t now_ns)
{
    return !stream->source->is_ready || stream->source->is_ready(stream, window, now_ns);
}

/* Counts so much of the op in flight as an op of its own. */
void stream_count_part(struct stream *stream, const struct window *window, uint64_t size_bytes,
                       const struct op_timing *timing, struct tally *tally);
/* Counts the op in flight and moves on to the next. */
void stream_complete(struct stream *stream, const struct window *window,
                     const struct op_timing *timing, struct tally *tally);
/* After the window: counts the ops never issued, and what the stream achieved. */
void stream_settle(struct stream *stream, const struct window *window, struct tally *tally);
/* Adds where it spent the window to the evidence on what held streams back. */
void stream_fell_behind(const struct stream *stream, struct tally *tally);
