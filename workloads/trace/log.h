/* One log as it is read, and the checks that it can be believed, alone and beside the others. */
#pragma once

#include "workloads/trace/iolog.h"
#include "workloads/trace/lines.h"
#include "workloads/trace/strace.h"

#define EXAMPLE_BYTES 100
#define ONE_LOG_FOR_EACH_JOB                                                                       \
    "give each job a new --write_iolog file of its own, in place of --numjobs, and fit them "      \
    "together"

struct log {
    const char *name;
    struct lines lines;
    struct strace_log strace;
    struct iolog iolog; /* if it has a version, the log is fio's */
    uint64_t line_count;
    char line_start[EXAMPLE_BYTES + 1];
    enum timing timing;
    double at_s; /* of the line in hand: its time or, until there has been one, its number */
    double latest_s;
    uint64_t hash; /* of its lines */
    uint64_t strange_lines;
    const char *clock;   /* the kind of its times, in words, at its latest event; NULL before one */
    uint32_t queue;      /* of a fio job whose depth was given */
    struct tasks *tasks; /* NULL until a line of strace's has been followed */
    struct tasks own_tasks;
};

/* For logs that have been read. Refuses those that would give wrong rates, sizes or streams. */
bool log_check_all(const struct log *logs, size_t count, const struct trace *trace,
                   struct error *error);
