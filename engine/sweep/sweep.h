/* Measuring a matrix of variants, and comparing them. */
#pragma once

#include "engine/sweep/state.h"

/* Loads the sweep that --resume names, or starts one, and applies every guard. It changes nothing
 * but, with --execute, what a kill has left. */
bool sweep_plan(struct sweep *sweep, const struct settings *settings,
                const struct observer *observer, struct error *error);
/* Measures what is missing, and leaves the devices and the tunables as it found them. */
bool sweep_execute(struct sweep *sweep, struct error *error);
/* Compares what there is, and writes comparison.* in the sweep's folder. */
bool sweep_compare(const struct sweep *sweep, struct comparison *comparison, struct error *error);

/* Appends the commands that undo what a killed sweep has left, and runs them if `execute`. */
bool sweep_tear_down(const char *folder, bool execute, const struct observer *observer,
                     struct strings *commands, struct error *error);
