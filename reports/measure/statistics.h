/* Statistics of small samples. */
#pragma once

#include "config/base/fields.h"

/* Interpolates between the values that are not NAN. NAN if there are none. */
double statistics_quantile(struct numbers values, double fraction);

/* The median of `figure` over the items `other` of a list for which `is_peer` holds. */
#define MEDIAN_OF(other, list, is_peer, figure)                                                    \
    __extension__({                                                                                \
        struct numbers peers = {0};                                                                \
        EACH(other, list)                                                                          \
            *APPEND(peers) = (is_peer) ? (figure) : NAN;                                           \
        AUTO_FREE double *owned = peers.items;                                                     \
        statistics_quantile((struct numbers){owned, peers.count}, 0.5);                            \
    })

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
