/* The times of a point. It warms up from `warmup_ns`, and is measured from `start_ns` up to
 * `end_ns`, but for its halts, such as those for checkpoints. A time that is not yet known is
 * NEVER. */
#pragma once

#include "config/base/units.h"

struct window {
    uint64_t warmup_ns, start_ns, end_ns;
    uint64_t origin_ns; /* of the timeline's seconds, on one of which the window starts */
    uint64_t runtime_ns, every_ns; /* to measure; between halts, or 0 for none */
    uint64_t halt_ns;              /* the start of the halt that is under way or to come */
    uint64_t halted_ns,
        resumed_ns;    /* the last halt that has an end; at first, both are the start */
    uint64_t halts_ns; /* the length of those so far */
};

/* One that has not opened yet. Its seconds are aligned so that it can after `warmup_ns`. */
struct window window_plan(uint64_t begin_ns, uint64_t warmup_ns, uint64_t runtime_ns,
                          uint64_t every_ns);
/* Each of these takes a time that is still to come. */
void window_open(struct window *window, uint64_t start_ns);
void window_resume(struct window *window, uint64_t at_ns);

/* These two know of the last halt and the next, which is enough for times close to now. */
static inline bool window_measures(const struct window *window, uint64_t time_ns)
{
    return time_ns >= window->start_ns && time_ns < MIN(window->end_ns, window->halt_ns) &&
           (time_ns >= window->resumed_ns || time_ns < window->halted_ns);
}

uint64_t window_overlap_ns(const struct window *window, uint64_t from_ns, uint64_t to_ns);

/* Once its end is known. */
static inline uint64_t window_measured_ns(const struct window *window)
{
    return window->end_ns - window->start_ns - window->halts_ns;
}

static inline uint64_t window_second_of(const struct window *window, uint64_t time_ns)
{
    return (time_ns - window->origin_ns) / NS_PER_S;
}
