#include "workloads/trace/trace.h"

void trace_add(struct trace *trace, struct event event)
{
    if (event.file == NO_FILE || trace->spool_error.status)
        return;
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
    strings_free(&trace->strange_examples);
}
