/* Speaks up about a call that does not return: after 5 s, and ever more rarely after that. */
#pragma once

#include <stdint.h>

#include "config/base/units.h"
#include "engine/progress/observer.h"

/* Longer than a journal commit or a write-back burst holds up a call. */
#define WATCHDOG_PATIENCE_NS (5 * NS_PER_S)

struct watchdog {
    uint64_t since_ns; /* of the call last reported */
    uint64_t next_ns, said_ns;
};

enum wait_kind {
    WAIT_BRIEF,      /* Healthy storage answers within seconds, so a longer wait is called stuck. */
    WAIT_MAY_BE_LONG /* A sync, for one, lasts until all that was cached has been written. */
};

/* Call it often with the oldest call under way. It decides when to speak. */
void watchdog_check(struct watchdog *watchdog, const struct observer *observer, const char *what,
                    enum wait_kind kind, uint64_t since_ns);
