/* What can hold a load back or end a ladder, in one table. */
#pragma once

#include "config/base/text.h"

enum limit {
    LIMIT_NONE,
    LIMIT_STORAGE,
    LIMIT_ERRORS,
    LIMIT_MAX_LATENCY,
    LIMIT_MAX_P99,
    LIMIT_UNCLEAR,
    LIMIT_PAUSED,
    LIMIT_IO,
    LIMIT_TIME,
    LIMIT_MAX_LOAD,
    LIMIT_GENERATOR,
    LIMIT_CAPACITY,
    LIMIT_INVALID_POINT,
    LIMIT_LADDER_END,
    LIMIT_RUNNING,
    LIMIT_INTERRUPTED,
    LIMIT_FAILED,
    LIMIT_TOO_FEW,
    LIMIT_TRACE_END
};

struct limit_spec {
    const char *name;    /* as stored */
    const char *meaning; /* words that follow "stopped by" */
    bool at_least;       /* it leaves open that the storage could do more */
};

extern const struct limit_spec limit_specs[];
