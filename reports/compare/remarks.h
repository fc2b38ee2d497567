/* A comparison's warnings: what makes it unfair, incomplete or not of the storage. */
#pragma once

#include "reports/judge/matchup.h"

void remarks_add(struct warning_list *warnings, struct groups groups, struct question question);
/* Only the runs' own warnings. One that several variants share is said once. */
void remarks_add_of_runs(struct warning_list *warnings, struct groups groups);
