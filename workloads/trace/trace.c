#include "workloads/trace/trace.h"

static void note_run_gap(struct trace *trace)
{
    if (trace->has_restarted && trace->events)
        *APPEND(trace->run_gaps) =
            (struct run_gap){.from_s = trace->last_event_s, .to_s = trace->now.at_s};
    trace->has_restarted = false;
    trace->last_event_s = trace->now.at_s;
}

static void note_transfer(struct trace *trace, struct event *event)
{
    event->queue = trace->now.queue;
    if (event->queue)
        event->depth = trace->given_depth ? trace->given_depth : trace->now.depth;
    trace->moved_bytes += (double)event->bytes;
    if (event->kind == EVENT_WRITE)
        trace->last_written = trace_file(trace, event->file);
}

void trace_add(struct trace *trace, struct event event)
{
    if (event.file == NO_FILE || trace->spool_error.status)
        return;
    if (event.kind != EVENT_CLOSE)
        note_run_gap(trace);
    if (event_moves_data(&event))
        note_transfer(trace, &event);
    event.at_s = trace->now.at_s;
    event.task = trace->now.task;
    event.took_s = trace->now.took_s;
    event.calls = trace->now.calls;
    trace->now.took_s = 0; /* a call can make several events */
    trace->now.calls = 0;
    trace->written_bytes += event.kind == EVENT_WRITE ? (double)event.bytes : 0;
    trace->mapped_bytes += event.kind == EVENT_MAP ? (double)event.bytes : 0;
    trace->events += spool_add(&trace->spool, &event, &trace->spool_error);
}

struct seen_file *trace_file(const struct trace *trace, uint32_t number)
{
    return number == NO_FILE ? NULL : trace->tree.files.items[number];
}

void trace_free(struct trace *trace)
{
    file_tree_free(&trace->tree);
    spool_free(&trace->spool);
    free(trace->run_gaps.items);
    strings_free(&trace->strange_examples);
}
