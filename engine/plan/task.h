/* Fitting a plan to a kind of load that chooses for itself: its load and times where the user gave
 * none, and its size to the time and the space. */
#pragma once

#include "engine/plan/plan.h"

/* All clients call these two together. */
bool all_ranks_fit_task(struct plan *plan, bool resumes, struct error *error);
/* For a workload that sizes its own data set (workloads/load_kind.h), whose size the user left
 * open. Each bound is 0 for none. It may be called again. */
bool all_ranks_size_set(struct plan *plan, uint32_t top_load, uint64_t time_limit_ns,
                        uint64_t max_space_bytes, struct error *error);

/* A run of any other workload has no use for --time-limit or --max-space. */
bool task_check_limits_apply(struct plan *plan, struct error *error);
