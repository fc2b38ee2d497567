/* One stream, and the rules by which its ops are counted. Nothing here reads a clock. */
#pragma once

#include "engine/load/pacer.h"
#include "reports/measure/tally.h"
#include "workloads/sequence.h"

/* Where a job's files are. */
struct target {
    int dir_fd, open_flags;
    const char *path;
    bool reads_plainly;
};

struct stream;

/* Where a stream's ops come from, and when each falls due. A pool asks nothing else, and calls
 * these under its lock. */
struct source {
    /* Each of these three sets `due_ns`, and the first two set `op`. */
    void (*begin)(struct stream *stream, const struct workload *workload);
    void (*advance)(struct stream *stream);
    /* Gives up what fell due before the window, which has opened. If NULL, the op stays and is due
     * at once. */
    void (*skip_warmup)(struct stream *stream, const struct window *window);
    /* After the window, counts what was asked of the stream and what it achieved. May be NULL. */
    void (*settle)(struct stream *stream, const struct window *window, struct tally *tally);
};

struct stream {
    const struct source *source;
    struct op op; /* the next one, or the one in flight */
    uint64_t due_ns;
    uint64_t slot;    /* the op's number in the schedule */
    uint64_t free_ns; /* when the previous op completed */
    uint64_t last_issued_ns;
    struct pacer pacer;
    struct stream_id id;
    const struct target *target;
    int fds[TRANSFER_KIND_COUNT];

    /* Within the window: */
    uint64_t completed, in_storage_ns;
    uint64_t waiting_ns; /* ready to issue, but not yet served by the generator */

    struct op_sequence sequence;
};

struct op_timing {
    uint64_t issued_ns, completed_ns;
    bool failed;
};

/* The first prepares it; the second, once the start is known, gives it its first op. */
void stream_start(struct stream *stream, const struct source *source,
                  const struct workload *workload, struct stream_id id, uint64_t seed,
                  const struct target *target);
void stream_schedule(struct stream *stream, const struct workload *workload, uint64_t start_ns);

/* Skips what is left from the warm-up once the window is open. Returns whether there was any. */
bool stream_drop_backlog(struct stream *stream, const struct window *window, uint64_t now_ns);
/* Counts the op in flight and moves on to the next. */
void stream_complete(struct stream *stream, const struct window *window,
                     const struct op_timing *timing, struct tally *tally);
/* After the window: counts the ops never issued, and what the stream achieved. */
void stream_settle(struct stream *stream, const struct window *window, struct tally *tally);
