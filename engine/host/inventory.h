/* What a host says about itself. What it does not say is null, and no serial number is read. */
#pragma once

#include "config/base/fields.h"

/* `sysroot` is "" for this machine, or the top of a captured tree. */
json_object *inventory_take(const char *sysroot, const struct strings *folders);
