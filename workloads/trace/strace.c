#include "workloads/trace/strace.h"

#include "workloads/trace/syscalls.h"

#define DAY_S 86400.0
#define MAX_PID (UINT32_C(1) << 22)

static void set_clock(struct strace_log *log)
{
    const struct leader *leader = &log->leader;
    if (leader->stamp == TIME_OF_DAY && leader->seconds + log->days_s < log->clock_s - DAY_S / 2)
        log->days_s += DAY_S;
    if (leader->stamp == SINCE_LAST_LINE)
        log->clock_s += leader->seconds;
    else if (leader->stamp != NO_STAMP)
        log->clock_s = leader->seconds + log->days_s;
}

/* On a terminal, "strace: Process 7 attached" can cut a line in two. */
void strace_log_take(struct strace_log *log, char *line)
{
    free(log->mended);
    log->mended = log->broken ? xasprintf("%s%s", log->broken, line) : NULL;
    free(log->broken);
    log->broken = NULL;
    line = log->mended ? log->mended : line;
    char *message =
        text_ends_with(text_trim(line), " attached") ? strstr(line, "strace: Process ") : NULL;
    if (message && message > line) {
        log->broken = xstrndup(line, (size_t)(message - line));
        line = message;
    }
    /* "[ Process PID=7 runs in 32 bit mode. ]" would pass for a leader with nothing after it. */
    log->tells_mode = strstr(line, "[ Process PID=") && text_ends_with(line, " mode. ]");
    log->rest = leader_parse(line, &log->leader);
    /* The rows of strace -C's table start with numbers too. */
    if (!call_name_length(log->rest) && strspn(log->rest, "<.+-") < 3)
        log->leader.stamp = NO_STAMP;
    set_clock(log);
}

static bool begin_call(struct tasks *tasks, struct task *task, char *text)
{
    char *mark = strrchr(text, '<');
    if (!mark || !call_name_length(text))
        return false;
    *mark = 0;
    free(task->unfinished);
    task->unfinished = xstrdup(text);
    task->unfinished_s = tasks->trace->now.at_s;
    if (text_starts_with(text, "clone") || text_starts_with(text + (*text == 'v'), "fork("))
        tasks->cloning = task;
    return true;
}

/* A second half without a first is of a call that began before the log did. */
static bool resume_call(struct tasks *tasks, struct task *task, const char *text)
{
    const char *tail = argument_member(text, "resumed>");
    AUTO_FREE char *head = task->unfinished;
    task->unfinished = NULL;
    if (tasks->cloning == task)
        tasks->cloning = NULL;
    if (!tail || !head || strncmp(head, text + strlen("<... "), call_name_length(head)) != 0)
        return tail != NULL;
    AUTO_FREE char *whole = xasprintf("%s%s", head, tail);
    tasks->trace->now.at_s = task->unfinished_s;
    return syscalls_follow(tasks, task, whole);
}

/* Signals, strace's messages, and the stacks and dumps of -k and -e read=. */
static bool is_aside(const char *text)
{
    return text_starts_with(text, "--- ") || text_starts_with(text, "strace: ") ||
           text_starts_with(text, "> /") || text_starts_with(text, "| 0") ||
           text_ends_with(text, "<detached ...>");
}

bool strace_log_follow(struct strace_log *log, struct tasks *tasks)
{
    char *text = log->rest;
    const bool resumes = text_starts_with(text, "<... ");
    const bool ends = text_starts_with(text, "+++ ");
    if (log->tells_mode || is_aside(text))
        return true;
    if (!resumes && !ends && !call_name_length(text))
        return false;
    struct task *task = tasks_find(tasks, log->leader.task ? log->leader.task : log->task, resumes);
    struct trace *trace = tasks->trace;
    trace->now.task = tasks->number * MAX_PID + (task == tasks->first ? 0 : task->id);
    trace->now.took_s = 0;
    trace->shows_other_tasks |= task != tasks->first;
    if (ends && !strstr(text, "superseded"))
        tasks_end(tasks, task);
    if (ends)
        return true;
    if (resumes)
        return resume_call(tasks, task, text);
    return text_ends_with(text, " ...>") ? begin_call(tasks, task, text)
                                         : syscalls_follow(tasks, task, text);
}

void strace_log_free(struct strace_log *log)
{
    free(log->broken);
    free(log->mended);
}
