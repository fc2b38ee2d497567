/* Running a program under strace, or attaching strace to one, so that the program notices nothing
 * but the time that it takes. */
#pragma once

#include "engine/tracing/keeper.h"

struct tracing {
    const struct strings *command; /* empty to attach to `pid` */
    pid_t pid;
    double detach_after_s; /* 0 for never */
    log_reader *read_log;
    const void *context;
    void (*notice)(const char *text);
};

/* As a shell would give them: 128 + N after signal N. */
struct tracing_outcome {
    int program_status, reader_status;
    bool was_interrupted; /* the program died of SIGINT */
};

/* Returns once the program has ended, or strace has detached, and the reader is done. */
bool tracer_run(const struct tracing *tracing, struct tracing_outcome *outcome,
                struct error *error);
/* The first thing that main does. strace starts the program through aiload, and then this becomes
 * the program; otherwise it returns. */
void tracer_unshield(int argc, char **argv);
