/* The windows, data set and I/O mode of a new sweep, fitted to its method and its limits. */
#pragma once

#include "engine/sweep/state.h"

/* Refuses options that the sweep's method would ignore. */
bool fit_check_method(const struct settings *settings, struct error *error);
/* Chooses in the sweep's own settings, where the user has not. `room_bytes` is what the devices
 * hold; a folder has its own. A resumed sweep keeps what it chose. */
bool fit_sweep(struct sweep *sweep, double room_bytes, struct error *error);
/* Plans a cell as it will run: on its folder, or as if on a file system of `room_bytes`. */
bool fit_plan_cell(struct cell *cell, double room_bytes, struct session *session,
                   struct error *error);
