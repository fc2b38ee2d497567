/* A sweep with --until: rounds of short slices, until every difference is known well enough. */
#pragma once

#include "engine/sweep/state.h"

/* Adds to the rounds in the folder of a sweep that has been saved, and sets its status. */
bool slicer_run(struct sweep *sweep, struct error *error);
