/* The folders in which a point creates files and saves checkpoints. They exist only during the
 * point, or after a run that was killed. Only regular files with the layout's names are ever
 * removed. */
#pragma once

#include "engine/store/mount/dataset.h"

/* Makes those that the workload needs in a job that has been populated. */
bool scratch_prepare(const struct dataset *set, const struct workload *workload, uint32_t job,
                     struct error *error);
/* What cannot be removed is left, and the next scratch_prepare says so. */
void scratch_clear_job(const struct dataset *set, uint32_t job);
/* These two are for every job of the set. */
void scratch_clear(const struct dataset *set);
uint64_t scratch_leftover_bytes(const struct dataset *set);
