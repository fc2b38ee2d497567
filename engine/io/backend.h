/* How ops reach a store. Either each thread performs one request at a time and waits for it, or the
 * backend has an exchanger and nothing else. */
#pragma once

#include "engine/io/exchange.h"
#include "engine/io/request.h"

struct backend {
    const char *name;
    const struct exchanger *exchanger;
    /* Per-thread state; both may be NULL. If attach returns NULL, perform must still work. */
    void *(*attach)(void);
    void (*detach)(void *context);
    /* Returns 0 or an errno value. */
    int (*perform)(void *context, const struct io_request *request);
    /* For a file that an op left open. */
    void (*release)(int *fd, struct io_mapping *mapping, bool evicts);
    /* Added to the open flags on a memory-backed file system. */
    int memory_open_flags;
    /* Whether the thread has had to fall back on plain calls; may be NULL. */
    bool (*fell_back)(const void *context);
};
