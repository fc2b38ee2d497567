/* Why a point is invalid, in words. */
#pragma once

#include "reports/measure/point.h"

/* A sentence for each rule that it failed, and then what limited it, with the evidence. Empty for a
 * valid point. */
char *reasons_of(const struct point *point);
