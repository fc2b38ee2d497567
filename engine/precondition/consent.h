/* Which mounts may be filled to the brim. */
#pragma once

#include "reports/system/mount.h"

/* Refuses where filling the mount could take space from anyone else. `own_bytes` are what aiload's
 * files there may take up. */
bool consent_check_mount(const struct mount *mount, double own_bytes, const char *results_dir,
                         struct error *error);

/* Why aiload cannot tell whether others draw on the mount's free space, as a clause. NULL if it
 * can. */
const char *consent_why_space_may_be_shared(const struct mount *mount);
