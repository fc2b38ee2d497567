/* The processes at the far end of strace's pipe.
 *
 * strace holds the program up while that pipe is full, and under --seccomp-bpf the program's calls
 * fail once strace has gone. So the pipe must be read to its end, whatever befalls the rest of
 * aiload. A reader process does the work; the keeper, which does nothing that can fail, drains what
 * the reader leaves, and outlives the command if it has to. */
#pragma once

#include <signal.h>

#include "config/base/error.h"

/* The reader's work: `stop_fd` becomes readable when it should make do with what it has. */
typedef enum exit_status log_reader(int log_fd, int stop_fd, const void *context);

struct keeper {
    int log_fd;  /* to write to; the log ends once this is closed and strace has ended */
    int stop_fd; /* to close */
    int news_fd;
};

/* What comes through news_fd: a signal that the keeper got, or else the reader's wait status. */
struct news {
    int signal_number, status;
};

/* The caller has blocked `signals` and SIGCHLD, and has no threads. */
bool keeper_start(struct keeper *keeper, const sigset_t *signals, log_reader *read_log,
                  const void *context, struct error *error);
