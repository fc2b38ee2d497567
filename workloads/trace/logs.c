#include "workloads/trace/logs.h"

#include "config/base/units.h"
#include "workloads/trace/iolog.h"
#include "workloads/trace/lines.h"
#include "workloads/trace/strace.h"

#define STRANGE_EXAMPLES 3
#define EXAMPLE_BYTES 100

struct log {
    const char *name;
    struct lines *lines;
    struct strace_log strace;
    struct iolog iolog; /* if it has a version, the log is fio's */
    uint64_t line_count;
    char line_start[EXAMPLE_BYTES + 1];
    enum timing timing;
    double at_s; /* of the line in hand: its time or, until there has been one, its number */
};

struct merge {
    const struct reading *reading;
    struct trace *trace;
    struct tasks tasks;
    struct log *logs;
    struct log **heap; /* of those that have a line in hand, the earliest first */
    size_t count;
    double origin_s;
};

static uint32_t task_in_name(const char *name)
{
    AUTO_FREE char *plain = xstrndup(name, strlen(name) - (text_ends_with(name, ".zst") ? 4 : 0));
    const char *suffix = text_or(strrchr(plain, '.'), ".") + 1;
    return strlen(suffix) <= 8 && !suffix[strspn(suffix, "0123456789")]
               ? (uint32_t)strtoul(suffix, NULL, 10)
               : 0;
}

/* With -r, a line's time counts from the last line of any file, so several tell no time. */
static void set_time(const struct merge *merge, struct log *log)
{
    const struct leader *leader = &log->strace.leader;
    if (log->iolog.version)
        log->timing = log->iolog.is_timed ? FINELY_TIMED : UNTIMED;
    else if (leader->stamp != NO_STAMP &&
             (leader->stamp != SINCE_LAST_LINE || merge->reading->sources.count == 1))
        log->timing = leader->has_fraction ? FINELY_TIMED : IN_SECONDS;
    log->at_s = !log->timing         ? (double)log->line_count
                : log->iolog.version ? log->iolog.clock_s
                                     : log->strace.clock_s;
}

/* False at its end, or with the error's status set. */
static bool take_line(const struct merge *merge, struct log *log, struct error *error)
{
    for (char *line; (line = lines_next(log->lines, error));) {
        merge->trace->lines++;
        const uint32_t version = iolog_version_in(line);
        if (version && version != 2 && version != 3)
            return refuse(error, "%s is a fio log of version %u; versions 2 and 3 can be read",
                          log->name, version);
        if (version) {
            log->iolog.version = version;
            continue;
        }
        log->line_count++;
        *stpncpy(log->line_start, line, EXAMPLE_BYTES) = 0;
        if (log->iolog.version)
            iolog_take(&log->iolog, line);
        else
            strace_log_take(&log->strace, line);
        set_time(merge, log);
        return true;
    }
    merge->trace->was_cut = merge->trace->was_cut || lines_were_cut(log->lines);
    return false;
}

static void sift_down(const struct merge *merge, size_t at)
{
    struct log **heap = merge->heap;
    for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
        child += child + 1 < merge->count && heap[child + 1]->at_s < heap[child]->at_s;
        if (heap[at]->at_s <= heap[child]->at_s)
            return;
        struct log *earlier = heap[child];
        heap[child] = heap[at];
        heap[at] = earlier;
    }
}

/* What comes before the first time, such as a title, counts as being at the start. */
static void advance_clock(struct merge *merge, const struct log *log)
{
    struct trace *trace = merge->trace;
    if (log->timing && !trace->timing) {
        merge->origin_s = log->iolog.version ? 0 : log->at_s;
        trace->timing = log->timing;
        trace->untimed_events = trace->events;
        trace->last_s = 0;
    }
    if (log->timing || !trace->timing)
        trace->now.at_s = fmax(0, log->at_s - merge->origin_s);
    trace->last_s = fmax(trace->last_s, trace->now.at_s);
}

static void follow_line(struct merge *merge, struct log *log)
{
    struct trace *trace = merge->trace;
    const uint64_t calls = trace->calls;
    trace->now.task = (uint32_t)(log - merge->logs);
    const bool is_understood =
        log->iolog.version
            ? iolog_follow(&log->iolog, trace,
                           text_or(merge->reading->first_folder, trace->tree.roots.items[0]))
            : strace_log_follow(&log->strace, &merge->tasks);
    trace->is_from_strace = trace->is_from_strace || (!log->iolog.version && trace->calls > calls);
    if (!is_understood && trace->strange_lines++ < STRANGE_EXAMPLES)
        strings_take(&trace->strange_examples, text_one_line(log->line_start));
}

static void run_merge(struct merge *merge, struct error *error)
{
    struct trace *trace = merge->trace;
    for (size_t i = 0; i < merge->reading->sources.count && !error->status; i++)
        if (take_line(merge, &merge->logs[i], error))
            merge->heap[merge->count++] = &merge->logs[i];
    for (size_t i = merge->count; i-- > 0;)
        sift_down(merge, i);
    while (merge->count && !error->status && !trace->spool_error.status) {
        struct log *log = merge->heap[0];
        advance_clock(merge, log);
        trace->was_read_until =
            trace->timing && merge->reading->until_s > 0 && trace->last_s > merge->reading->until_s;
        if (trace->was_read_until)
            return;
        follow_line(merge, log);
        if (!take_line(merge, log, error))
            merge->heap[0] = merge->heap[--merge->count];
        sift_down(merge, 0);
    }
}

bool logs_read(const struct reading *reading, struct trace *trace, struct error *error)
{
    const size_t count = reading->sources.count;
    AUTO_FREE struct log *logs = xcalloc(count, sizeof *logs);
    AUTO_FREE struct log **heap = xcalloc(count, sizeof(struct log *));
    struct merge merge = {reading,
                          trace,
                          {.trace = trace, .first_folder = reading->first_folder},
                          .logs = logs,
                          .heap = heap};
    file_tree_start(&trace->tree, reading->root);
    for (size_t i = 0; i < count; i++) {
        const struct log_source *source = &reading->sources.items[i];
        logs[i].name = source->name;
        logs[i].lines = lines_new(source->fd, reading->stop_fd, source->name);
        logs[i].strace.task = count > 1 ? task_in_name(source->name) : 0;
    }
    trace->is_live = reading->is_live;
    error->status = STATUS_OK;
    run_merge(&merge, error);
    /* Files that are still open were not seen to close. */
    const struct error spool_error = trace->spool_error;
    trace->spool_error.status = STATUS_FAILED;
    tasks_free(&merge.tasks);
    for (size_t i = 0; i < count; i++) {
        iolog_close(&logs[i].iolog, trace);
        strace_log_free(&logs[i].strace);
        lines_free(logs[i].lines);
    }
    trace->spool_error = spool_error;
    return error->status == STATUS_OK;
}
