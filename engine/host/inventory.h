/* What a host says about itself. What it does not say is null, and no serial number is read. */
#pragma once

#include "reports/system/mount.h"

json_object *inventory_take(struct mounts mounts);
