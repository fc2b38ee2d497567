/* Building a mount on bare devices. */
#pragma once

#include "engine/provision/recipe.h"

/* Checks everything, then builds if `execute`. Returns the receipt, with "executed", "warnings",
 * "fstab" and "mdadm_conf" added. After a failure, all but the wiping has been undone. */
json_object *provision(const struct recipe *recipe, bool execute, const struct observer *observer,
                       struct error *error);

/* An absolute path without links, even if its last parts do not exist yet. */
char *provision_resolve(const char *path);

/* Sentences on devices that devices_vet has passed: what --wipe destroys, and unequal sizes. */
json_object *provision_warnings(json_object *devices);
