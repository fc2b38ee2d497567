/* Measuring one point on a testbed. */
#pragma once

#include "engine/run/testbed.h"

/* Populates as far as needed, evicts, warms up, measures and audits. Fills a zeroed point. All
 * clients call it together. */
bool measure_point(struct testbed *testbed, const struct point_order *given, struct point *point,
                   struct error *error);
