/* One figure of a variant against the reference's, with its confidence interval. */
#pragma once

#include "reports/judge/figure.h"

/* Of the rounds at either end. Shared storage stalls in bursts, whatever the variant, and one such
 * slice would outweigh fifty calm ones. slice_findings.c looks at what this leaves out. */
#define TRIMMED_SHARE 0.2

/* What the interval says of this one figure. */
enum reading {
    READS_NOTHING,
    READS_NOISE_UNKNOWN,
    READS_ALIKE,
    READS_HIGHER,
    READS_LOWER,
    READS_BETTER,
    READS_WORSE
};
extern const char *const reading_names[];

/* The reference's own has only the first two. The percentages are of the reference's mean, and
 * never below -100. */
struct contrast {
    double mean, deviation; /* over rounds, the mean is geometric wherever it can be, and trimmed
                               for the cost of an op */
    double difference, low, high;
    double percent, percent_low, percent_high;
    enum reading verdict;
    /* The rest is not stored. */
    double drift_percent;         /* from one run to the next; 0 where none shows */
    struct interval before_drift; /* in percent, before it was widened for that drift */
    double steady_half_width;     /* in percent; statistics.h says what "steady" leaves out */
};
DECLARE_FIELDS(contrast);

/* Runs are independent, and get Welch's interval. Rounds are judged in pairs. One run against a
 * history gets the interval in which the next run of that history would fall. */
struct contrast contrast_of(const struct group *reference, const struct group *variant,
                            const struct figure *figure, double confidence);
/* For a ratio that is already known, as if the reference's figure were 1. */
struct contrast contrast_of_ratio(double ratio, struct interval interval, enum figure_kind kind);

/* For two figures whose difference is known to mean nothing. */
void contrast_drop_interval(struct contrast *contrast);

static inline bool contrast_differs(const struct contrast *contrast)
{
    return contrast->verdict > READS_ALIKE;
}

static inline double contrast_reference_mean(const struct contrast *contrast)
{
    return contrast->mean - contrast->difference;
}

/* Half the width of the interval, in percent of the larger figure, so that it is the same whichever
 * side is the reference. NAN without an interval. */
double contrast_half_width(const struct contrast *contrast);
