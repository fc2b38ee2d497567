/* One log from strace: its clock, its split calls and its messages. */
#pragma once

#include "workloads/trace/syntax.h"
#include "workloads/trace/tasks.h"

struct strace_log {
    uint32_t task; /* of lines that name none: that in the file's name, after -ff */
    double clock_s, days_s;
    char *broken, *mended; /* a line that one of strace's own messages came into */
    struct leader leader;
    char *rest;      /* of the line in hand */
    bool tells_mode; /* that line only says whether a task runs 32-bit or 64-bit code */
};

/* Takes the line in hand, and sets the clock by it. */
void strace_log_take(struct strace_log *log, char *line);
/* Follows the line in hand. False if it is not understood. */
bool strace_log_follow(struct strace_log *log, struct tasks *tasks);
void strace_log_free(struct strace_log *log);
