/* What each job's ledger holds. Only the client that runs a job reads it, and tells the others. */
#pragma once

#include "engine/plan/plan.h"

/* By the job's number, up to the last that has a folder. */
DECLARE_LIST(census, struct holdings);

/* Of the jobs below `load`. The caller frees the array. */
struct census all_ranks_take_census(const struct plan *plan, uint32_t load);

static inline struct holdings census_of(struct census census, uint32_t job)
{
    return job < census.count ? census.items[job] : (struct holdings){0};
}
