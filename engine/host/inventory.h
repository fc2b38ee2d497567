/* What a host says about itself. What it does not say is null, and no serial number is read. */
#pragma once

#include "config/base/fields.h"

json_object *inventory_take(const struct strings *folders);
