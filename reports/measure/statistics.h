/* Statistics of small samples. */
#pragma once

#include "config/base/json.h"

/* Sorts `values`, and interpolates between them. NAN if there are none. */
double statistics_quantile(double *values, size_t count, double fraction);
/* The median of `key` over the items other than `item` that share its `peer_key`, unless NULL. */
double statistics_median_of_others(json_object *items, json_object *item, const char *key,
                                   const char *peer_key);

struct sample {
    size_t count;
    double mean;
    double variance; /* NAN below two values */
};

struct interval {
    double low, high;
};

struct sample statistics_sample(const double *values, size_t count);
/* The t within which Student's distribution holds `confidence` of its mass, for 1 or more degrees.
 */
double statistics_student_t(double confidence, double degrees);
/* Welch's interval for b's mean less a's. NAN unless both have two values or more. */
struct interval statistics_welch(struct sample a, struct sample b, double confidence);
