/* What the circumstances of a run mean for its figures, where the points could not show it. */
#pragma once

#include "engine/run/testbed.h"

/* Appends sentences on every client's plan and, unless `testbed` is NULL, on its open data sets.
 *  */
void all_ranks_gather_cautions(const struct plan *plan, const struct testbed *testbed,
                               struct warning_list *cautions);
