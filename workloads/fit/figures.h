/* The figures by which an application and its workload are set side by side. */
#pragma once

#include "config/base/fields.h"
#include "workloads/fit/draft.h"

/* A mean size is NAN where there are no such transfers. */
struct io_figures {
    double ops_per_s, read_bytes_per_s, write_bytes_per_s, opens_per_s, syncs_per_s;
    double mean_read_bytes, mean_write_bytes;
};
DECLARE_FIELDS(io_figures);

/* `drafts` are those of all the groups. */
struct io_figures figures_of_groups(const struct groups *groups, struct drafts drafts,
                                    double seconds);
/* Of one job, worked out from the workload alone. */
struct io_figures figures_of_workload(const struct workload *workload);
