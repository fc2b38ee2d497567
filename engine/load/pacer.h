/* When a stream's ops fall due. Each time is worked out from the op's number, so none drifts. */
#pragma once

#include "workloads/layout.h"

/* A point's warm-up runs from `warmup_ns`; its measuring window is [start_ns, end_ns). */
struct window {
    uint64_t warmup_ns, start_ns, end_ns;
};

struct pacer {
    uint64_t origin_ns; /* when op 0 is due */
    uint64_t ops_per_ks;
};

struct pacer pacer_new(const struct workload *workload, struct stream_id stream, uint64_t start_ns);
uint64_t pacer_due_ns(const struct pacer *pacer, uint64_t op);
/* The number of ops due before `time_ns`, which is also the first op due at or after it. */
uint64_t pacer_ops_before(const struct pacer *pacer, uint64_t time_ns);

/* The timeline's seconds are aligned to the window: those of the warm-up come first. */
static inline uint64_t window_warmup_seconds(const struct window *window)
{
    return divide_up(window->start_ns - window->warmup_ns, NS_PER_S);
}

static inline uint64_t window_all_seconds(const struct window *window)
{
    return window_warmup_seconds(window) + divide_up(window->end_ns - window->start_ns, NS_PER_S);
}

static inline uint64_t window_second_of(const struct window *window, uint64_t time_ns)
{
    return (time_ns + window_warmup_seconds(window) * NS_PER_S - window->start_ns) / NS_PER_S;
}
