/* Starting a thread with a small stack: the default of 8 MiB counts against ulimit -v. */
#pragma once

#include <pthread.h>

#include "config/base/units.h"

/* Many times what a worker uses, which leaves room for the sanitizers. */
#define THREAD_STACK_BYTES (256 * KIB)
#define THREAD_REMEDY "raise the limit on tasks (ulimit -u, pids.max) or on memory (ulimit -v)"

/* Holds a mutex to the end of the scope. */
#define HOLD(mutex)                                                                                \
    __attribute__((cleanup(thread_let_go), unused)) pthread_mutex_t *const held =                  \
        (pthread_mutex_lock(mutex), mutex)

static inline void thread_let_go(pthread_mutex_t *const *mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Returns 0 or an errno value. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
