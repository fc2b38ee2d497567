/* Which mounts may be filled to the brim. */
#pragma once

#include "reports/system/mount.h"

/* Refuses where filling the mount could take space from anyone else. `own_bytes` are what aiload's
 * files there may take up. */
bool consent_check_mount(const struct mount *mount, double own_bytes, const char *results_dir,
                         struct error *error);
