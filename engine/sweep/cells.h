/* A sweep without --until: a whole run or search for each variant in each repeat. */
#pragma once

#include "engine/sweep/state.h"

/* Runs the cells that are not done. One that fails is recorded, and the rest go on. `finished` is
 * false where the time limit left some. */
bool cells_run(struct sweep *sweep, bool *finished, struct error *error);
/* For --resume: marks each cell that a pause spoiled as still to run. */
void cells_reopen_spoiled(struct sweep *sweep);
