#include "reports/measure/limit.h"

const struct limit_spec limit_specs[] = {
    [LIMIT_NONE] = {"", "", false},
    [LIMIT_STORAGE] = {"storage", "the storage: it could not sustain a higher load", false},
    [LIMIT_ERRORS] = {"errors", "failed ops or wrong data, not speed", false},
    [LIMIT_MAX_LATENCY] = {"max-latency", "your bound on mean latency", false},
    [LIMIT_MAX_P99] = {"max-p99", "your bound on 99th-percentile latency", false},
    [LIMIT_UNCLEAR] = {"unclear", "perhaps the storage: the evidence is mixed", false},
    [LIMIT_PAUSED] = {"paused", "a pause of the process", true},
    [LIMIT_IO] = {"io-limit", "a cgroup's I/O limit", true},
    [LIMIT_TIME] = {"time-limit", "the time limit", true},
    [LIMIT_MAX_LOAD] = {"max-load", "the cap on the load", true},
    [LIMIT_GENERATOR] = {"generator", "the generator", true},
    [LIMIT_CAPACITY] = {"capacity", "capacity", true},
    [LIMIT_INVALID_POINT] = {"invalid-point", "", false},
    [LIMIT_LADDER_END] = {"ladder-end", "", true},
    [LIMIT_RUNNING] = {"running", "", true},
    [LIMIT_INTERRUPTED] = {"interrupted", "", true},
    [LIMIT_FAILED] = {"failed", "", false},
    {0},
};
