/* Taking apart what provision built. */
#pragma once

#include "config/base/json.h"
#include "engine/progress/observer.h"

/* Returns {commands[], executed}. The commands follow from the live system, checked against the
 * receipt; none is ever taken from it. */
json_object *teardown(const char *mount_point, bool execute, const struct observer *observer,
                      struct error *error);
