/* How large a data set is, for a workload that sizes its own (workloads/load_kind.h) and whose size
 * the user left open. */
#pragma once

#include "engine/plan/plan.h"

/* Each bound is 0 for none. It may be called again. */
bool all_ranks_size_set(struct plan *plan, uint32_t top_load, uint64_t time_limit_ns,
                        uint64_t max_space_bytes, struct error *error);
/* The bound on time for a run. Each point of a task reads its jobs' files at least once, so a long
 * ladder gets less than its --time-limit. */
uint64_t set_size_time_ns(const struct plan *plan);
