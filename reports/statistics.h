/* Statistics of small samples. */
#pragma once

#include "config/json.h"

/* Sorts `values`, and interpolates between them. NAN if there are none. */
double statistics_quantile(double *values, size_t count, double fraction);
/* The median of `key` over the items other than `item` that share its `peer_key`, unless NULL. */
double statistics_median_of_others(json_object *items, json_object *item, const char *key,
                                   const char *peer_key);
