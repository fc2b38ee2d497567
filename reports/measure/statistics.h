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

struct sample statistics_sample(struct numbers values);
/* The t within which Student's distribution holds `confidence` of its mass, for 1 or more degrees.
 */
double statistics_student_t(double confidence, double degrees);
/* Welch's interval for b's mean less a's. NAN unless both have two values or more. */
struct interval statistics_welch(struct sample a, struct sample b, double confidence);
/* Likewise for the ratio of b's mean to a's, worked out on its logarithm so that it stays above 0.
 * Both means are above 0. */
struct interval statistics_welch_ratio(struct sample a, struct sample b, double confidence);

/* A series with fewer values gets no interval. */
#define MIN_SERIES 3
/* Half the width of an interval. */
struct half_width {
    double now;
    double steady; /* without the allowance for having few values, which more of them would lift */
};
struct centre {
    double mean;
    struct half_width half_width;
};
/* For a series in which neighbours may be alike. The mean leaves out the share `trim` of the values
 * at either end. A confidence of NAN asks for the mean alone. */
struct centre statistics_series(struct numbers series, double trim, double confidence);

/* The chance that a fair coin splits its tosses as unevenly as `a` to `b`, or more so. */
double statistics_sign_test(size_t a, size_t b);
/* Fisher's exact test, one-sided: the chance that side a gets so many of the failures or more, if
 * both sides fail alike. */
double statistics_fisher_test(size_t a_failed, size_t a_passed, size_t b_failed, size_t b_passed);
