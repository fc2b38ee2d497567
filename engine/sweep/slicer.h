/* A sweep with --until: rounds of short slices, until every difference is known well enough. */
#pragma once

#include "engine/sweep/state.h"

/* Adds to the rounds in the sweep's folder. `settled` is false where a limit ended it. */
bool slicer_run(struct sweep *sweep, bool *settled, struct error *error);
