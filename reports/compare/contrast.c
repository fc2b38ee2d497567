#include "reports/compare/contrast.h"

const char *const reading_names[] = {
    "", "noise unknown", "no detectable difference", "higher", "lower", "better", "worse", NULL};

DEFINE_FIELDS(contrast, FIELDS(contrast, mean, deviation, difference, low, high),
              FIELDS(contrast, percent, percent_low, percent_high),
              CHOICE(contrast, verdict, reading_names));

/* Of the rounds at either end. Shared storage stalls in bursts, whatever the variant, and one such
 * slice would outweigh fifty calm ones. standing.c looks at what this leaves out. */
#define TRIMMED_SHARE 0.2

/* The two means, and the interval of their difference. */
struct estimate {
    double theirs, own;
    struct interval interval;
    double steady_reach;
};

static struct estimate from_runs(struct numbers theirs, struct numbers own, double confidence)
{
    const struct sample a = statistics_sample(theirs.items, theirs.count);
    const struct sample b = statistics_sample(own.items, own.count);
    if (!(a.mean > 0 && b.mean > 0))
        return (struct estimate){a.mean, b.mean, statistics_welch(a, b, confidence), NAN};
    const struct interval ratio = statistics_welch_ratio(a, b, confidence);
    return (struct estimate){
        a.mean, b.mean, {a.mean * (ratio.low - 1), a.mean * (ratio.high - 1)}, NAN};
}

/* Storage drifts by factors, which cancel in the logarithm of a pair's ratio. A figure that is ever
 * 0 has none, and is judged by its plain differences. */
static struct estimate from_rounds(struct numbers theirs, struct numbers own, double trim,
                                   double confidence)
{
    const bool as_ratio =
        !ANY(for (size_t i = 0; i < own.count; i++), theirs.items[i] <= 0 || own.items[i] <= 0);
    AUTO_FREE struct numbers bases = {0};
    AUTO_FREE struct numbers steps = {0};
    for (size_t i = 0; i < own.count; i++) {
        if (isnan(theirs.items[i] + own.items[i]))
            continue;
        *APPEND(bases) = as_ratio ? log(theirs.items[i]) : theirs.items[i];
        *APPEND(steps) =
            as_ratio ? log(own.items[i] / theirs.items[i]) : own.items[i] - theirs.items[i];
    }
    const double base = statistics_series(bases, trim, NAN).mean;
    const struct centre centre = statistics_series(steps, trim, confidence);
    const double step = centre.mean;
    const struct interval interval = {step - centre.reach.now, step + centre.reach.now};
    if (!as_ratio)
        return (struct estimate){base, base + step, interval, centre.reach.steady};
    return (struct estimate){exp(base),
                             exp(base + step),
                             {exp(base) * expm1(interval.low), exp(base) * expm1(interval.high)},
                             exp(base + step) * centre.reach.steady};
}

static enum reading reading_of(const struct contrast *contrast, enum direction direction)
{
    if (isnan(contrast->difference))
        return READS_NOTHING;
    if (isnan(contrast->low))
        return READS_NOISE_UNKNOWN;
    if (contrast->low <= 0 && contrast->high >= 0)
        return READS_ALIKE;
    if (direction == NEITHER_IS_BETTER)
        return contrast->difference > 0 ? READS_HIGHER : READS_LOWER;
    return (contrast->difference > 0) == (direction == HIGHER_IS_BETTER) ? READS_BETTER
                                                                         : READS_WORSE;
}

struct contrast contrast_of(const struct group *reference, const struct group *group,
                            const struct figure *figure, double confidence)
{
    AUTO_FREE struct numbers theirs = figure_values(reference, figure);
    AUTO_FREE struct numbers own = figure_values(group, figure);
    struct estimate estimate =
        group->rounds.count
            ? from_rounds(theirs, own, figure_is_time(figure) ? TRIMMED_SHARE : 0, confidence)
            : from_runs(theirs, own, confidence);
    if (group == reference)
        estimate = (struct estimate){NAN, estimate.own, {NAN, NAN}, NAN};
    const double difference = estimate.own - estimate.theirs;
    /* No figure can fall by more than it was. */
    const double low =
        estimate.interval.low < -estimate.theirs ? 0 - estimate.theirs : estimate.interval.low;
    struct contrast contrast = {estimate.own,
                                sqrt(statistics_sample(own.items, own.count).variance),
                                difference,
                                low,
                                estimate.interval.high,
                                100 * (difference / estimate.theirs),
                                100 * (low / estimate.theirs),
                                100 * (estimate.interval.high / estimate.theirs),
                                .steady_percent = 100 * (estimate.steady_reach / estimate.theirs)};
    contrast.verdict = reading_of(&contrast, figure->direction);
    return contrast;
}

/* Bonferroni's correction. */
double contrast_headline_confidence(size_t variants)
{
    return 1 - (1 - CONFIDENCE) / fmax(1, (double)variants - 1);
}
