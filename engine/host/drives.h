/* The kernel's I/O counters for the devices beneath the mounts of an inventory.
 *
 * A sample is {name, array, ops, reads, writes, read_bytes, write_bytes, op_ms, busy_ms}, where
 * `reads` and `writes` count requests before merging, as a cgroup does. Where the kernel counts
 * nothing it is {name, array, reason}. */
#pragma once

#include "config/json.h"

/* For the lowest layer alone, so that no byte is counted twice. */
json_object *drives_sample(const char *sysroot, json_object *host);
/* For the devices of any layer that a cgroup limits; each sample has their "io_limits" too. */
json_object *drives_sample_limited(const char *sysroot, json_object *host);
