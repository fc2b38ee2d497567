/* The kernel's I/O counters for the devices beneath mounts. */
#pragma once

#include "reports/measure/drives.h"
#include "reports/system/mount.h"

/* For the lowest layer alone, so that no byte is counted twice. */
struct drive_samples drives_sample(struct mounts mounts);
/* All that those have ever been sent to write; NAN unless each mount has drives that count. */
double drives_written_bytes(struct mounts mounts);
/* Appends what cgroup_add_io_use gives, for the devices of any layer that a cgroup limits. */
void drives_sample_limits(struct devices stack, struct numbers *seconds);
