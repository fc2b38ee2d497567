#include "workloads/trace/logs.h"

#include <xxhash.h>

#include "config/base/units.h"
#include "workloads/trace/log.h"
#include "workloads/trace/mappings.h"

#define STRANGE_EXAMPLES 3
/* A smaller step back in time, as when a clock is corrected, hardly changes a rate. */
#define MAX_STEP_BACK_S 0.5

struct merge {
    const struct reading *reading;
    struct trace *trace;
    struct tasks tasks;
    struct log *logs;
    struct log **heap; /* of those that have a line in hand, the earliest first */
    size_t count;
    double origin_s;
    size_t open_logs;              /* of strace's, that have begun and not ended */
    bool has_exited, has_detached; /* in strace's last line */
};

static uint32_t task_in_name(const char *name)
{
    AUTO_FREE char *plain = xstrndup(name, strlen(name) - (text_ends_with(name, ".zst") ? 4 : 0));
    const char *suffix = text_or(strrchr(plain, '.'), ".") + 1;
    uint64_t id = 0;
    if (strlen(suffix) <= 8)
        parse_count(suffix, &id, IGNORED);
    return (uint32_t)id;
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
    if (!log->timing)
        log->at_s = (double)log->line_count;
    else
        log->at_s = log->iolog.version ? log->iolog.clock_s : log->strace.clock_s;
}

/* fio appends to a log that exists, and each job's times start at 0. Nothing tells a second run
 * from a second job that ran beside the first. */
static bool take_header(struct log *log, uint32_t version, struct error *error)
{
    if (version != 2 && version != 3)
        return refuse(error, "newer-format",
                      "%s is a fio log of version %u; versions 2 and 3 can be read", log->name,
                      version);
    if (log->clock)
        return refuse(error, "several-runs",
                      "%s holds more than one run or job: another starts at line %" PRIu64
                      ", because fio appends to a log that exists. Split the log at that line, and "
                      "fit one run, or the jobs of one run together",
                      log->name, log->lines.number);
    log->iolog.version = version;
    log->latest_s = 0;
    return true;
}

static bool check_order(const struct merge *merge, struct log *log, struct error *error)
{
    if (!log->timing)
        return true;
    const double back_s = log->latest_s - log->at_s;
    log->latest_s = fmax(log->latest_s, log->at_s);
    if (back_s <= MAX_STEP_BACK_S)
        return true;
    /* A log that is being recorded is of one run, so the machine's clock has been set back. */
    if (merge->reading->is_live) {
        log->strace.days_s += back_s;
        log->strace.clock_s = log->latest_s;
        log->at_s = log->latest_s;
        return true;
    }
    return refuse(
        error, "several-runs",
        "time goes back by %.1f s at line %" PRIu64
        " of %s, so its rates would be wrong. If logs were joined, give them as separate files, "
        "and only those of one run; if a line is damaged or the clock was set, cut that part out",
        back_s, log->lines.number, log->name);
}

/* False at its end, or with the error's status set. */
static bool take_line(const struct merge *merge, struct log *log, struct error *error)
{
    for (char *line; (line = lines_next(&log->lines, error));) {
        merge->trace->lines++;
        const uint32_t version = iolog_version_in(line);
        if (version && !take_header(log, version, error))
            return false;
        if (version)
            continue;
        if (log->iolog.version && iolog_header_ends(line))
            return refuse(error, "torn-trace",
                          "several fio jobs wrote to %s and overwrote each other's lines, first at "
                          "line %" PRIu64 "; " ONE_LOG_FOR_EACH_JOB,
                          log->name, log->lines.number);
        log->line_count++;
        log->hash = XXH64(line, strlen(line), log->hash);
        text_copy(log->line_start, sizeof log->line_start, line);
        if (log->iolog.version)
            iolog_take(&log->iolog, line);
        else
            strace_log_take(&log->strace, line);
        set_time(merge, log);
        return check_order(merge, log, error);
    }
    merge->trace->was_cut |= log->lines.is_in_frame;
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

static bool follow_fio_line(const struct merge *merge, struct log *log)
{
    struct trace *trace = merge->trace;
    const struct reading *reading = merge->reading;
    if (reading->iodepth && !log->queue)
        log->queue = ++trace->queues;
    trace->now.task = (uint32_t)(log - merge->logs);
    trace->now.queue = log->queue;
    const char *folder = text_or(reading->first_folder, trace->tree.roots.items[0]);
    const bool is_understood = iolog_follow(&log->iolog, trace, folder);
    trace->now.queue = 0;
    return is_understood;
}

/* The files of strace -ff share their tasks, and so do pieces of one log that follow each other.
 * Any other log that overlaps with one comes from another tracer, perhaps on another host. */
static void choose_tasks(struct merge *merge, struct log *log)
{
    const bool is_of_one_task = log->strace.task && !log->strace.leader.task;
    log->tasks = &merge->tasks;
    if (merge->open_logs > 0 && !is_of_one_task) {
        log->own_tasks = (struct tasks){.trace = merge->trace,
                                        .first_folder = merge->reading->first_folder,
                                        .number = (uint32_t)(log - merge->logs) + 1};
        log->tasks = &log->own_tasks;
    }
    merge->open_logs++;
}

/* strace -qq does not tell when tasks end, so there a new run shows only by its execve. */
static bool begins_run(const struct merge *merge, const char *text)
{
    if (merge->reading->is_live || !call_name_length(text))
        return false;
    if (merge->trace->live_tasks == 0 || merge->has_detached)
        return true;
    return text_starts_with(text, "execve(") && (merge->has_exited || merge->open_logs == 0);
}

static bool follow_strace_line(struct merge *merge, struct log *log)
{
    struct trace *trace = merge->trace;
    const char *text = log->strace.rest;
    const uint64_t calls = trace->calls;
    if (begins_run(merge, text))
        trace->has_restarted = true;
    merge->has_exited = strstr(log->line_start, "exit_group") != NULL;
    merge->has_detached = text_ends_with(text, "<detached ...>");
    /* A title has no time, and says nothing of when its log begins. */
    if (!log->tasks && (log->timing || call_name_length(text)))
        choose_tasks(merge, log);
    const bool is_understood =
        strace_log_follow(&log->strace, log->tasks ? log->tasks : &merge->tasks);
    if (trace->calls > calls)
        trace->is_from_strace = true;
    return is_understood;
}

static const char *clock_of(const struct log *log)
{
    static const char *const names[] = {[TIME_OF_DAY] = "times of day",
                                        [SINCE_1970] = "times since 1970",
                                        [SINCE_LAST_LINE] = "relative times"};
    if (!log->timing)
        return "no times";
    if (log->iolog.version)
        return "fio's times";
    return text_or(names[log->strace.leader.stamp], log->clock);
}

static void follow_line(struct merge *merge, struct log *log)
{
    struct trace *trace = merge->trace;
    const uint64_t events = trace->events;
    const bool is_understood =
        log->iolog.version ? follow_fio_line(merge, log) : follow_strace_line(merge, log);
    if (trace->events > events)
        log->clock = clock_of(log);
    if (is_understood)
        return;
    log->strange_lines++;
    if (trace->strange_lines++ < STRANGE_EXAMPLES)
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
        if (!take_line(merge, log, error)) {
            merge->open_logs -= log->tasks != NULL;
            merge->heap[0] = merge->heap[--merge->count];
        }
        sift_down(merge, 0);
    }
}

bool logs_read(const struct reading *reading, struct trace *trace, struct error *error)
{
    const size_t count = reading->sources.count;
    AUTO_FREE struct log *logs = xcalloc(count, sizeof *logs);
    AUTO_FREE struct log **heap = xcalloc(count, sizeof(struct log *));
    struct merge merge = {.reading = reading,
                          .trace = trace,
                          .tasks = {.trace = trace, .first_folder = reading->first_folder},
                          .logs = logs,
                          .heap = heap};
    file_tree_start(&trace->tree, reading->root);
    for (size_t i = 0; i < count; i++) {
        const struct log_source *source = &reading->sources.items[i];
        logs[i].name = source->name;
        logs[i].lines =
            (struct lines){.name = source->name, .fd = source->fd, .stop_fd = reading->stop_fd};
        logs[i].strace.task = count > 1 ? task_in_name(source->name) : 0;
    }
    trace->is_live = reading->is_live;
    trace->given_depth = reading->iodepth;
    if (reading->pid)
        mappings_note_existing(trace, reading->pid);
    error->status = STATUS_OK;
    run_merge(&merge, error);
    if (error->status == STATUS_OK)
        log_check_all(logs, count, trace, error);
    trace->has_ended = true;
    tasks_free(&merge.tasks);
    for (size_t i = 0; i < count; i++) {
        tasks_free(&logs[i].own_tasks);
        iolog_close(&logs[i].iolog);
        strace_log_free(&logs[i].strace);
        lines_free(&logs[i].lines);
    }
    return error->status == STATUS_OK;
}
