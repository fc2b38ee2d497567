#include "reports/judge/pooling.h"

#include "reports/judge/overlap.h"

/* Both are changes in the figure's logarithm. */
struct pooled {
    double mean, half_width;
};

/* A round holds a slice of every variant, so the sum is taken round by round, and drift cancels. */
static struct pooled over_rounds(struct weighted_pairs pairs, const struct figure *figure,
                                 double confidence)
{
    AUTO_FREE struct numbers sums = {0};
    EACH(pair, pairs) {
        AUTO_FREE struct numbers bases = figure_values(pair->matchup.reference, figure);
        AUTO_FREE struct numbers values = figure_values(pair->matchup.variant, figure);
        for (size_t i = 0; i < values.count; i++) {
            if (i == sums.count)
                *APPEND(sums) = 0;
            sums.items[i] += pair->weight * log(values.items[i] / bases.items[i]);
        }
    }
    AUTO_FREE struct numbers known = {0};
    EACH(sum, sums) {
        if (isinf(*sum)) /* A round with a figure of 0 must not simply drop out. */
            return (struct pooled){NAN, NAN};
        if (!isnan(*sum))
            *APPEND(known) = *sum;
    }
    const struct centre centre = statistics_series(
        known, figure_specs[figure->kind].is_per_op ? TRIMMED_SHARE : 0, confidence);
    return (struct pooled){centre.mean, centre.half_width.now};
}

/* The sums for Satterthwaite's degrees of freedom, which extend Welch's to any number of means. */
struct sums {
    double mean, variance, squares_per_degree;
};

static void add_side(struct sums *sums, const struct group *side, const struct figure *figure,
                     double weight)
{
    AUTO_FREE struct numbers values = figure_values(side, figure);
    const struct sample sample = statistics_sample(values);
    const double variance = pow(weight / sample.mean, 2) * sample.variance / (double)sample.count;
    sums->mean += weight * log(sample.mean);
    sums->variance += variance;
    sums->squares_per_degree += variance * variance / ((double)sample.count - 1);
}

static struct pooled over_runs(struct weighted_pairs pairs, enum figure_kind kind,
                               double confidence)
{
    struct sums sums = {0};
    EACH(pair, pairs) {
        AUTO(overlap) overlap = overlap_of(&pair->matchup, kind);
        if (overlap_is_empty(&overlap))
            return (struct pooled){NAN, NAN};
        const struct figure figure = overlap_figure(&overlap);
        add_side(&sums, &overlap.variant, &figure, pair->weight);
        add_side(&sums, &overlap.reference, &figure, -pair->weight);
    }
    if (!isfinite(sums.mean))
        return (struct pooled){NAN, NAN};
    if (!(sums.variance > 0))
        return (struct pooled){sums.mean, sums.variance};
    const double degrees = fmax(1, sums.variance * sums.variance / sums.squares_per_degree);
    return (struct pooled){sums.mean,
                           statistics_student_t(confidence, degrees) * sqrt(sums.variance)};
}

struct contrast pooling_contrast(struct weighted_pairs pairs, double confidence)
{
    const struct matchup *first = &pairs.items[0].matchup;
    const struct figure figure = {.kind = first->question.metric};
    const struct pooled pooled = first->variant->rounds.count
                                     ? over_rounds(pairs, &figure, confidence)
                                     : over_runs(pairs, figure.kind, confidence);
    return contrast_of_ratio(exp(pooled.mean),
                             (struct interval){exp(pooled.mean - pooled.half_width),
                                               exp(pooled.mean + pooled.half_width)},
                             figure.kind);
}
