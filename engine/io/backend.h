/* How requests reach the kernel. Each thread performs one request at a time and waits for it. */
#pragma once

#include "config/settings.h"
#include "engine/io/request.h"

struct backend {
    const char *name;
    /* Per-thread state; both may be NULL. If attach returns NULL, perform must still work. */
    void *(*attach)(void);
    void (*detach)(void *context);
    /* Returns 0 or an errno value. */
    int (*perform)(void *context, const struct io_request *request);
    /* Added to the open flags on a memory-backed file system. */
    int memory_open_flags;
    /* Whether the thread has had to fall back on plain calls; may be NULL. */
    bool (*fell_back)(const void *context);
};

extern const struct backend posix_backend;
extern const struct backend uring_backend;

/* Fails, naming the cause, where this process cannot use io_uring. */
bool uring_probe(struct error *error);

/* Adds a notice if `auto` has to fall back. */
const struct backend *backend_choose(enum engine_choice choice, struct strings *notices,
                                     struct error *error);
