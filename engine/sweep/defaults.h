/* The windows, data set and I/O mode that a new sweep chooses, to suit its method and its limits.
 */
#pragma once

#include "engine/sweep/state.h"

/* Chooses in the sweep's settings, where the user has not. A resumed sweep keeps what it chose. */
bool defaults_choose(struct sweep *sweep, struct error *error);
