/* The ladder that a search suggests, and that --ladder goes on to run. */
#pragma once

#include "config/base/error.h"
#include "config/settings_table.h"

/* The loads step, 2 x step, and so on up to points x step. */
struct ladder_steps {
    uint32_t step, points;
};

/* The even steps that end nearest to `load` without passing it. They are ten or more, as a
 * conforming run needs, unless the load is below ten. */
struct ladder_steps ladder_plan_steps(uint32_t load);

/* Fills `ladder` with the search's own settings, for a run up to `load`. The caller frees it, even
 * after a failure. */
bool ladder_plan_settings(const struct settings *given, const struct run_options *searched,
                          uint32_t load, struct settings *ladder, struct error *error);

/* The words of the `aiload run` command that has those settings. */
void ladder_plan_words(const struct settings *ladder, struct strings *words);
