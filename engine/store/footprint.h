/* Which files of each job need their next check: those that have been touched since the last, and
 * those that the next point will write. A point then costs what it touches, however large the set.
 */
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

/* What fixes the ops of a point's streams. */
struct op_forecast {
    const struct workload *workload;
    uint64_t seed, walk;
    uint64_t duration_ns; /* warm-up included */
};

/* Marks every file that the job can write in that point. No look afterwards could stand in for
 * their check: a write harms a file's other names, and hides a hole that was read before it. */
void footprints_foresee(struct footprints footprints, const struct op_forecast *forecast,
                        uint32_t job);

/* NULL covers every file. */
static inline bool footprint_covers(const footprint *bits, uint64_t index)
{
    return !bits || atomic_load_explicit(&bits[index / 64], memory_order_relaxed) >> index % 64 & 1;
}
