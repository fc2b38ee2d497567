/* The load for a sweep with --until and without --load. Idle storage hides most differences, and
 * storage at its limit only shows its queues, so this is two thirds of what the reference carries.
 */
#pragma once

#include "engine/sweep/state.h"

static inline bool busy_load_is_pending(const struct sweep *sweep)
{
    return sweep->state.load_choice.cap && !sweep->state.load_choice.probed;
}

/* Probes the reference, and sets the sweep's load and its `load_choice`. */
bool busy_load_choose(struct sweep *sweep, struct error *error);
