/* Planning a workload that is a task, as workloads/load_kind.h calls one that ends when it is done.
 */
#pragma once

#include "engine/plan/plan.h"

/* Gives it its load, time and space. It leaves the plan of any other workload as it is. */
bool all_ranks_fit_task(struct plan *plan, struct error *error);

/* For a run or its plan, where --time-limit and --max-space apply only to a task. */
bool task_check_limits_apply(struct plan *plan, struct error *error);
