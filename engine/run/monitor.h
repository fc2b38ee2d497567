/* The user's monitor program (PRIME_MON_SCRIPT), which runs for the length of each window. */
#pragma once

#include "config/base/error.h"
#include "config/choices.h"

struct monitor_point {
    const char *result_folder;
    size_t number; /* from 1 */
    uint32_t load;
    double runtime_s;
};

/* Refuses a monitor that could not be started. */
bool monitor_check(const struct monitor_options *monitor, struct error *error);
/* Does nothing if no script is named. One runs at a time. */
bool monitor_start(const struct monitor_options *monitor, const struct monitor_point *point,
                   struct error *error);
/* Ends it and all that it started. Returns false if it had failed by itself. */
bool monitor_stop(struct error *error);
/* For an abrupt exit, from any thread. */
void monitor_kill(void);
