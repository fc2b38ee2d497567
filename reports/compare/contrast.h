/* One figure of a variant against the reference's, with its interval. */
#pragma once

#include "reports/compare/figure.h"

#define CONFIDENCE 0.95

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
                               for a time */
    double difference, low, high;
    double percent, percent_low, percent_high;
    enum reading verdict;
    double steady_percent; /* not stored: the reach to foretell by, as statistics.h has it */
};
DECLARE_FIELDS(contrast);

/* Runs are independent, and get Welch's interval. Rounds are judged in pairs. */
struct contrast contrast_of(const struct group *reference, const struct group *group,
                            const struct figure *figure, double confidence);
/* For the headlines: all their verdicts together are then wrong no more than one time in twenty. */
double contrast_headline_confidence(size_t variants);

static inline bool contrast_differs(const struct contrast *contrast)
{
    return contrast->verdict > READS_ALIKE;
}

/* Beyond this rise, a few percent of the reference would be a needless fraction of the variant. */
#define FAR_HIGHER_PERCENT 300

/* Half the width of its interval, in percent of the reference or, if the variant is far higher, of
 * the variant: as if the two had been given in the other order. NAN without an interval. */
static inline double contrast_reach(const struct contrast *contrast)
{
    if (contrast->percent_low > FAR_HIGHER_PERCENT)
        return (1e4 / (100 + contrast->percent_low) - 1e4 / (100 + contrast->percent_high)) / 2;
    return (contrast->percent_high - contrast->percent_low) / 2;
}
