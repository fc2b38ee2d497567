#include "engine/load/window.h"

#include "engine/io/clock.h"

struct window window_plan(uint64_t begin_ns, uint64_t warmup_ns, uint64_t runtime_ns,
                          uint64_t every_ns)
{
    return (struct window){
        begin_ns,   NEVER,
        NEVER,      begin_ns + warmup_ns - divide_up(warmup_ns, NS_PER_S) * NS_PER_S,
        runtime_ns, every_ns,
        NEVER,      NEVER,
        NEVER,      0};
}

/* A window too short for a halt takes one as it closes. */
static void plan_next(struct window *window)
{
    const uint64_t left_ns =
        window->runtime_ns - (window->resumed_ns - window->start_ns - window->halts_ns);
    const bool halts =
        window->every_ns && (window->every_ns < left_ns || left_ns == window->runtime_ns);
    window->halt_ns = halts ? window->resumed_ns + MIN(window->every_ns, left_ns) : NEVER;
    window->end_ns = halts ? NEVER : window->resumed_ns + left_ns;
}

void window_open(struct window *window, uint64_t start_ns)
{
    window->start_ns = window->halted_ns = window->resumed_ns = start_ns;
    plan_next(window);
}

void window_resume(struct window *window, uint64_t at_ns)
{
    window->halted_ns = window->halt_ns;
    window->resumed_ns = at_ns;
    window->halts_ns += at_ns - window->halted_ns;
    plan_next(window);
}

static uint64_t common_ns(uint64_t from_ns, uint64_t to_ns, uint64_t other_from_ns,
                          uint64_t other_to_ns)
{
    from_ns = MAX(from_ns, other_from_ns);
    to_ns = MIN(to_ns, other_to_ns);
    return to_ns > from_ns ? to_ns - from_ns : 0;
}

uint64_t window_overlap_ns(const struct window *window, uint64_t from_ns, uint64_t to_ns)
{
    return common_ns(from_ns, to_ns, window->start_ns, window->halted_ns) +
           common_ns(from_ns, to_ns, window->resumed_ns, MIN(window->end_ns, window->halt_ns));
}
