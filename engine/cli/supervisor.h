/* A thread that answers signals and notices silence, even while the work itself is stuck. */
#pragma once

#include "engine/progress/observer.h"
#include <stdint.h>

enum stop_policy {
    STOP_PROMPTLY,  /* give up on work that has not ended a few seconds after a signal */
    STOP_WHEN_TIDY, /* wait for it, since it has things to undo */
};

/* Call before any other thread starts. A second signal always exits at once. */
void supervisor_start(enum stop_policy policy);
/* After that, all clients together: ends the work if one of them is silent or stuck for so long. */
void supervisor_watch_clients(uint64_t timeout_ns);

/* The first signal received, or 0. */
int supervisor_signal(void);

extern const struct observer supervised_observer;
