/* Fitting a plan to a kind of load that chooses for itself: its load and times where the user gave
 * none, and its size to the time and the space. */
#pragma once

#include "engine/plan/plan.h"

bool all_ranks_fit_task(struct plan *plan, bool resumes, struct error *error);

/* A run of any other workload has no use for --time-limit or --max-space. */
bool task_check_limits_apply(struct plan *plan, struct error *error);
