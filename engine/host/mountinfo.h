/* The mount that holds a folder. */
#pragma once

#include "config/base/json.h"

/* {path, mount_point, source, type, options, capacity_bytes, xfs, devices[], read_ahead_bytes, dax,
 * fingerprint}, and "provisioned" if it has a receipt. */
json_object *mountinfo_describe(const char *sysroot, const char *folder);
