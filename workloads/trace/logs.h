/* Reading the logs of one application, side by side and in the order of their times. */
#pragma once

#include "workloads/trace/trace.h"

struct log_source {
    int fd;
    const char *name;
};

struct reading {
    DECLARE_LIST(log_sources, struct log_source) sources;
    const char *root;
    const char *first_folder; /* in which the application began; may be NULL */
    double until_s;           /* later lines are left unread; 0 for no limit */
    int stop_fd;              /* see struct lines */
    uint32_t iodepth; /* of each of fio's jobs and each queue of Linux AIO; 0 if not given */
    uint32_t pid;     /* of the running process that strace attaches to, or 0 */
    bool is_live;     /* from a strace that aiload has started */
};

/* Closes the sources. `trace` starts zeroed, and is to be freed either way. */
bool logs_read(const struct reading *reading, struct trace *trace, struct error *error);
