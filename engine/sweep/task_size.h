/* A task shrinks to fit the time and the space, and a smaller one can be faster for its size. So
 * all variants of a sweep must do the same. */
#pragma once

#include "engine/sweep/state.h"

/* Tries the task on each variant, and bounds the sweep's space by the smallest size. */
bool task_size_choose(struct sweep *sweep, struct error *error);
