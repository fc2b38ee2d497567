/* What other modules know of <checkpoint>. */
#pragma once

#include "workloads/workload.h"

/* For one that stands alone: the whole, or a half, a quarter and so on, as the space allows. So
 * the part seldom changes from run to run. */
uint64_t checkpoint_largest_part(const struct checkpointing *checkpoint);
