/* How long work tells its caller what it is doing, and learns that it should stop. */
#pragma once

#include "config/base/memory.h"
#include <stdint.h>

/* The phase in which one call writes back all that a file system has cached. */
#define PHASE_SYNCING "syncing"

/* Figures that do not apply are NAN. */
struct progress {
    const char *point; /* "point 2 of 3, 2 AI_Jobs" */
    const char *phase;
    double fraction_done, ops_per_s, bytes_per_s, latency_ms, seconds_left;
    const char *remark; /* may be NULL; a change in it is not worth a line of a log */
};

struct observer {
    void (*progress)(const struct progress *progress);
    void (*notice)(const char *line);
    bool skips_points;         /* It wants no notice for each finished point. */
    bool (*should_stop)(void); /* may be called from any thread */
    /* Called again and again for an op that healthy storage would have answered; may be NULL. */
    void (*stuck)(const char *what, uint64_t since_ns);
    void (*slow)(void); /* likewise, for a call that may be only slow, such as a sync */
};

PRINTF_LIKE(2) void observer_say(const struct observer *observer, const char *format, ...);
/* Progress without figures. */
void observer_phase(const struct observer *observer, const char *point, const char *phase);
