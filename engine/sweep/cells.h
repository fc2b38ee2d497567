/* A sweep without --until: a whole run or search for each variant in each repeat. */
#pragma once

#include "engine/sweep/state.h"

/* Runs the cells that are not done, and sets the sweep's status. A cell that fails is recorded, and
 * the rest go on. */
bool cells_run(struct sweep *sweep, struct error *error);
/* For --resume: marks each cell that a pause spoiled as still to run. */
void cells_reopen_spoiled(struct sweep *sweep);
