/* What a pool is made from. */
#pragma once

#include <pthread.h>

#include "engine/load/issue.h"

struct pool_spec {
    const struct point_setup *setup;
    uint32_t stream_count, max_threads;
    pthread_mutex_t *lock; /* NULL for one of its own */
    int node;              /* or NO_NODE */
};
