/* Statistics of small samples. */
#pragma once

#include <stddef.h>

/* Sorts `values`, and interpolates between them. NAN if there are none. */
double statistics_quantile(double *values, size_t count, double fraction);
