/* The memory modules of a host. */
#pragma once

#include "config/base/fields.h"

/* An array of {size_bytes, type, speed_mt_per_s} for the fitted memory modules; NULL if unknown. */
json_object *dimms_describe(void);
