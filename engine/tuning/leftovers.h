/* Tunables that a killed sweep left changed. Whatever is measured next would take them for the
 * machine's own. */
#pragma once

#include "reports/system/mount.h"

/* The folders of the killed sweeps whose values are still in force: those in `results_dir`, and any
 * elsewhere that changed a sysctl or a device of `stack`. The caller frees them. */
struct strings leftovers_find(const char *results_dir, struct devices stack);
/* For a command that never changes a tunable: refuses to measure while such a sweep, wherever it
 * is, has a sysctl or a device of `stack` changed. */
bool leftovers_check_none(const char *results_dir, struct devices stack, struct error *error);
