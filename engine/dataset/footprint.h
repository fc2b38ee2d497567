/* Which files of each job have been opened for a transfer since they were last checked and evicted.
 * A point then costs what it touched, however large the set. */
#pragma once

#include <stdatomic.h>

#include "workloads/layout.h"

/* A bit for each file of a job, in the ledger's order. */
typedef _Atomic uint64_t footprint;

/* By the job's number. NULL for one whose files have yet to be checked, all of them. */
DECLARE_LIST(footprints, footprint *);

footprint *footprints_of(struct footprints footprints, uint32_t job);
/* Once all that the job had touched is checked and evicted. */
void footprints_start(struct footprints *footprints, const struct workload *workload, uint32_t job);
/* Forgets every job. */
void footprints_free(struct footprints *footprints);

/* Any thread may, while none does the two above. */
void footprints_mark(struct footprints footprints, const struct workload *workload,
                     struct stream_id owner, uint32_t file);

/* NULL covers every file. */
static inline bool footprint_covers(const footprint *bits, uint64_t index)
{
    return !bits || atomic_load_explicit(&bits[index / 64], memory_order_relaxed) >> index % 64 & 1;
}
