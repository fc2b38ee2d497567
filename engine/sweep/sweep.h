/* Running a matrix of variants, each provisioned afresh, and comparing them. */
#pragma once

#include "engine/sweep/state.h"

/* Takes up a stored sweep if the settings say so, and applies every guard. Changes nothing. */
bool sweep_plan(struct sweep *sweep, const struct settings *settings,
                const struct observer *observer, struct error *error);
/* Runs the cells that are not done. A cell that fails is recorded, and the rest go on. */
bool sweep_execute(struct sweep *sweep, struct error *error);
void sweep_free(struct sweep *sweep);
