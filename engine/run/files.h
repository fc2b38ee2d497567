/* The data set around a point: whole and uncached before it, and vouched for after it. All clients
 * call these together. */
#pragma once

#include "engine/run/testbed.h"

/* This client's share of a point's jobs. The caller frees the array. */
struct job_sets files_own_jobs(const struct testbed *testbed, uint32_t load);

/* Populates, checks and evicts: every file of a job that is new to the testbed, and of the others
 * those in its footprint. Adds to `outcome`. */
bool files_make_ready(struct testbed *testbed, const struct point_order *order,
                      struct job_sets jobs, struct populate_outcome *outcome, struct error *error);
/* Whether any job's files would be taken on trust by that. */
bool files_are_trusted(const struct testbed *testbed, struct job_sets jobs);
/* A hole reads fast and without error, so only a look afterwards can vouch for the point. */
bool files_audit(struct testbed *testbed, const struct point_order *order, struct job_sets jobs,
                 struct tally *tally, struct error *error);
/* Looks at every file that the point touched or failed on. `were` says whether some are damaged,
 * and all of those last changed before that time. */
bool files_were_spoiled_before(struct testbed *testbed, const struct point_order *order,
                               struct job_sets jobs, uint64_t utc_ns, bool *were,
                               struct error *error);

/* Every job whose files this client's streams may share. The caller frees the array. */
struct job_sets files_find_sharing_jobs(const struct testbed *testbed,
                                        const struct point_order *order);
