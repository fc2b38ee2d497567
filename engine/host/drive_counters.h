/* The kernel's I/O counters for the devices beneath the mounts of an inventory.
 *
 * A sample is {name, array, ops, read_bytes, write_bytes, op_ms, busy_ms}. Where the kernel counts
 * nothing it is {name, array, reason}. */
#pragma once

#include "config/base/json.h"

/* For the lowest layer alone, so that no byte is counted twice. */
json_object *drives_sample(const char *sysroot, json_object *host);
/* What cgroup_add_io_use gives, for the devices of any layer that a cgroup limits. */
json_object *drives_sample_limits(json_object *host);
