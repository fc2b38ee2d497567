/* Starting a thread with a small stack: the default of 8 MiB counts against ulimit -v. */
#pragma once

#include <pthread.h>

#include "config/base/units.h"

#define THREAD_STACK_BYTES (256 * KIB)
#define THREAD_REMEDY "raise the limit on tasks (ulimit -u, pids.max) or on memory (ulimit -v)"

/* Returns 0 or an errno value. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
