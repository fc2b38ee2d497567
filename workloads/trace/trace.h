/* What the logs of one application told: its files, its events, and what could not be read. */
#pragma once

#include "workloads/trace/spool.h"
#include "workloads/trace/tree.h"

enum timing { UNTIMED, IN_SECONDS, FINELY_TIMED };

/* From the last event of one run of a program to the first event of the next. */
struct run_gap {
    double from_s, to_s;
};

struct trace {
    struct file_tree tree;
    struct spool spool;
    struct error spool_error; /* once its status is set, the trace has ended */
    bool has_ended;           /* so a file that is let go of now was not seen to close */

    struct event now; /* the time, task, queue and duration of the call in hand */
    double last_s;    /* without times, these count lines */
    enum timing timing;
    bool has_durations, is_from_strace, is_live;

    uint64_t lines, calls, events, strange_lines;
    uint64_t untimed_events; /* those before the first time, in a trace that has times */
    struct strings strange_examples;
    uint64_t pathless_calls;     /* transfers on a descriptor whose file the log never names */
    uint64_t relative_calls;     /* on a relative path, from a folder that it never names */
    uint64_t hidden_submissions; /* requests of io_submit that it does not spell out */
    uint64_t ring_submissions;   /* requests of io_uring, which strace cannot spell out */
    uint64_t linked_opens;       /* of names under the root that lead out of it */
    uint64_t mapped_syncs;       /* calls of msync, once a file is mapped for writing */
    double moved_bytes, written_bytes, mapped_bytes;
    bool maps_for_writing;
    bool uses_io_uring, was_cut, was_read_until;
    bool starts_tasks, shows_other_tasks;
    bool polls_ring;      /* a kernel thread takes io_uring's requests, with no call to count */
    uint32_t given_depth; /* of every queue, by --iodepth; 0 if not given */
    uint32_t queues, live_tasks;
    const struct seen_file *last_written; /* NULL until there has been a write */

    DECLARE_LIST(run_gaps, struct run_gap) run_gaps;
    bool has_restarted; /* since the last event */
    double last_event_s;
};

/* Gives the event that file, and the time and task of the call in hand. Does nothing for NULL. */
void trace_add(struct trace *trace, const struct seen_file *file, struct event event);
void trace_free(struct trace *trace);
