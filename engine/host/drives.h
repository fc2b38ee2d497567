/* The kernel's I/O counters for the drives beneath the mounts. */
#pragma once

#include "config/json.h"

/* [{name, array, ops, read_bytes, write_bytes, op_ms, busy_ms}], for the lowest layer
 * alone, so that no byte is counted twice. */
json_object *drives_sample(const char *sysroot, json_object *host);
