#include "workloads/trace/trace.h"

static void note_run_gap(struct trace *trace)
{
    if (trace->has_restarted && trace->events)
        *APPEND(trace->run_gaps) =
            (struct run_gap){.from_s = trace->last_event_s, .to_s = trace->now.at_s};
    trace->has_restarted = false;
    trace->last_event_s = trace->now.at_s;
}

void trace_add(struct trace *trace, const struct seen_file *file, struct event event)
{
    if (!file || trace->has_ended || trace->spool_error.status)
        return;
    if (event.kind != EVENT_CLOSE)
        note_run_gap(trace);
    if (event_moves_data(&event)) {
        event.queue = trace->now.queue;
        trace->moved_bytes += (double)event.bytes;
    }
    if (event.queue)
        event.depth = trace->given_depth ? trace->given_depth : trace->now.depth;
    if (event.kind == EVENT_WRITE) {
        trace->last_written = file;
        trace->written_bytes += (double)event.bytes;
    }
    if (event.kind == EVENT_MAP)
        trace->mapped_bytes += (double)event.bytes;
    event.file = file->number;
    event.at_s = trace->now.at_s;
    event.task = trace->now.task;
    event.took_s = trace->now.took_s;
    event.calls = trace->now.calls;
    trace->now.took_s = 0; /* a call can make several events */
    trace->now.calls = 0;
    trace->events += spool_add(&trace->spool, &event, &trace->spool_error);
}

void trace_free(struct trace *trace)
{
    file_tree_free(&trace->tree);
    spool_free(&trace->spool);
    free(trace->run_gaps.items);
    strings_free(&trace->strange_examples);
}
