/* The limits that this process's cgroups set, in version 1 or 2. Each is the tightest from its own
 * cgroup up to the root, and INFINITY where there is none. */
#pragma once

#include "reports/system/mount.h"

double cgroup_memory_bytes(void);
double cgroup_cpus(void);
/* How many more may start. */
double cgroup_spare_tasks(void);

/* For the block device with that kernel name. Here a limit that is not set is NAN. */
struct io_limits cgroup_io_limits(const char *device);
/* Appends, for each of those four, how many seconds' worth of it the cgroup has used, or NAN. */
void cgroup_add_io_use(const char *device, struct numbers *seconds);

/* The periods of the CPU quota so far, and those in which it ran out; both 0 without a quota. */
struct cgroup_periods {
    double all, throttled;
};
struct cgroup_periods cgroup_cpu_periods(void);
