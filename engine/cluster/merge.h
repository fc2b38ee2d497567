/* Merging what every client counted into one point. */
#pragma once

#include "reports/measure/measurement.h"

/* Adds up one second of each component over the clients. The sums are valid on the leader only. */
void all_ranks_merge_second(struct second_tally *components, uint32_t count);

/* From what this client measured with its jobs, fills a zeroed point, the same on every client. */
void all_ranks_merge_point(const struct measurement *own, uint32_t jobs, struct storage_work work,
                           struct point *point);
