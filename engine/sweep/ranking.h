/* The end of a sweep. */
#pragma once

#include "engine/sweep/state.h"

/* Compares the cells that are done, and writes comparison.* in the sweep's folder.
 * The comparison also gets "cells", "all_done" and "all_valid". */
json_object *sweep_rank(const struct sweep *sweep, struct error *error);
