#include "reports/measure/limit.h"

const struct limit_spec limit_specs[] = {
    [LIMIT_NONE] = {.name = ""},
    [LIMIT_STORAGE] = {.name = "storage",
                       .meaning = "the storage: it could not sustain a higher load"},
    [LIMIT_ERRORS] = {.name = "errors", .meaning = "failed ops or wrong data, not speed"},
    [LIMIT_MAX_LATENCY] = {.name = "max-latency", .meaning = "your bound on mean latency"},
    [LIMIT_MAX_P99] = {.name = "max-p99", .meaning = "your bound on 99th-percentile latency"},
    [LIMIT_UNCLEAR] = {.name = "unclear", .meaning = "perhaps the storage: the evidence is mixed"},
    [LIMIT_PAUSED] = {.name = "paused", .meaning = "a pause of the process", .at_least = true},
    [LIMIT_IO] = {.name = "io-limit", .meaning = "a cgroup's I/O limit", .at_least = true},
    [LIMIT_TIME] = {.name = "time-limit", .meaning = "the time limit", .at_least = true},
    [LIMIT_MAX_LOAD] = {.name = "max-load", .meaning = "the cap on the load", .at_least = true},
    [LIMIT_GENERATOR] = {.name = "generator", .meaning = "the generator", .at_least = true},
    [LIMIT_CAPACITY] = {.name = "capacity", .meaning = "capacity", .at_least = true},
    [LIMIT_INVALID_POINT] = {.name = "invalid-point"},
    [LIMIT_LADDER_END] = {.name = "ladder-end", .at_least = true},
    [LIMIT_RUNNING] = {.name = "running", .at_least = true},
    [LIMIT_INTERRUPTED] = {.name = "interrupted", .at_least = true},
    [LIMIT_FAILED] = {.name = "failed"},
    {0},
};
