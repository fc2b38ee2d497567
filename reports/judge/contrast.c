#include "reports/judge/contrast.h"

#include "reports/judge/drift.h"

const char *const reading_names[] = {
    "", "noise unknown", "no detectable difference", "higher", "lower", "better", "worse", NULL};

DEFINE_FIELDS(contrast, FIELDS(contrast, mean, deviation, difference, low, high),
              FIELDS(contrast, percent, percent_low, percent_high),
              CHOICE(contrast, verdict, reading_names));

/* By chance alone, all runs of one side are seldom this many times all runs of the other. */
#define CHANCE_GAP 1.5
#define CHANCE_GAP_IN_FEW_RUNS 3
#define FEW_RUNS 5

/* The two means, and intervals of their difference. */
struct estimate {
    double reference, variant;
    struct interval interval, before_drift;
    double drift_per_run;
    double steady_half_width;
};

/* One wild run widens Welch's interval without bound, so that a side could escape its verdict by
 * being worse still. Where the sides lie far apart, their two closest runs bound the ratio. */
static struct interval bound_by_closest_runs(struct interval ratio, struct numbers reference,
                                             struct numbers variant)
{
    const double gap =
        reference.count + variant.count > FEW_RUNS ? CHANCE_GAP : CHANCE_GAP_IN_FEW_RUNS;
    const double lowest = statistics_quantile(variant, 0) / statistics_quantile(reference, 1);
    const double highest = statistics_quantile(variant, 1) / statistics_quantile(reference, 0);
    if (lowest > gap)
        ratio.low = fmax(ratio.low, lowest / gap);
    if (highest < 1 / gap)
        ratio.high = fmin(ratio.high, highest * gap);
    return ratio;
}

static struct interval as_difference(struct interval ratio, double base)
{
    return (struct interval){base * (ratio.low - 1), base * (ratio.high - 1)};
}

static struct estimate from_runs(const struct group *reference, struct numbers reference_values,
                                 const struct group *variant, struct numbers variant_values,
                                 double confidence)
{
    const struct sample a = statistics_sample(reference_values);
    const struct sample b = statistics_sample(variant_values);
    struct estimate estimate = {.reference = a.mean, .variant = b.mean, .steady_half_width = NAN};
    const bool has_ratio = a.mean > 0 && b.mean > 0;
    if (!has_ratio || a.count < 2 || b.count < 2) {
        estimate.interval = estimate.before_drift = statistics_welch(a, b, confidence);
        return estimate;
    }
    struct interval ratio = statistics_welch_ratio(a, b, confidence);
    ratio = bound_by_closest_runs(ratio, reference_values, variant_values);
    estimate.before_drift = as_difference(ratio, a.mean);

    /* The drift may or may not have gone on between the sides, so the interval covers both. */
    const struct drift drift = drift_of(reference, reference_values, variant, variant_values);
    ratio.low = fmin(ratio.low, ratio.low / exp(drift.between_sides));
    ratio.high = fmax(ratio.high, ratio.high / exp(drift.between_sides));
    estimate.interval = as_difference(ratio, a.mean);
    estimate.drift_per_run = drift.per_run;
    return estimate;
}

/* One run has no spread of its own, so it is taken to scatter as the earlier ones did. */
static struct estimate from_history(struct numbers earlier, double newest, double confidence)
{
    const struct sample sample = statistics_sample(earlier);
    struct estimate estimate = {.reference = sample.mean,
                                .variant = newest,
                                .interval = {NAN, NAN},
                                .steady_half_width = NAN};
    if (sample.count >= MIN_SERIES && sample.mean > 0) {
        const double count = (double)sample.count;
        const double spread = sqrt(sample.variance * (1 + 1 / count)) / sample.mean;
        const double factor = exp(statistics_student_t(confidence, count - 1) * spread);
        const double ratio = newest / sample.mean;
        estimate.interval =
            as_difference((struct interval){ratio / factor, ratio * factor}, sample.mean);
    }
    estimate.before_drift = estimate.interval;
    return estimate;
}

static bool has_zero(struct numbers values)
{
    EACH(value, values)
        if (*value <= 0)
            return true;
    return false;
}

/* Storage drifts by factors, which cancel in the logarithm of a pair's ratio. A figure that is ever
 * 0 has no logarithm, and is judged by its plain differences. */
static struct estimate from_rounds(struct numbers reference, struct numbers variant, double trim,
                                   double confidence)
{
    const bool as_ratio = !has_zero(reference) && !has_zero(variant);
    AUTO_FREE struct numbers bases = {0};
    AUTO_FREE struct numbers steps = {0};
    for (size_t i = 0; i < variant.count; i++) {
        const double base = reference.items[i];
        const double value = variant.items[i];
        if (isnan(base) || isnan(value))
            continue;
        *APPEND(bases) = as_ratio ? log(base) : base;
        *APPEND(steps) = as_ratio ? log(value / base) : value - base;
    }
    const double base = statistics_series(bases, trim, NAN).mean;
    const struct centre step = statistics_series(steps, trim, confidence);
    struct estimate estimate = {
        .reference = base,
        .variant = base + step.mean,
        .interval = {step.mean - step.half_width.now, step.mean + step.half_width.now},
        .steady_half_width = step.half_width.steady};
    if (as_ratio) {
        const struct interval ratio = {exp(estimate.interval.low), exp(estimate.interval.high)};
        estimate.reference = exp(estimate.reference);
        estimate.variant = exp(estimate.variant);
        estimate.interval = as_difference(ratio, estimate.reference);
        estimate.steady_half_width *= fmin(estimate.variant, estimate.reference);
    }
    estimate.before_drift = estimate.interval;
    return estimate;
}

static enum reading reading_of(const struct contrast *contrast, enum direction direction)
{
    if (isnan(contrast->difference))
        return READS_NOTHING;
    if (isnan(contrast->low))
        return READS_NOISE_UNKNOWN;
    if (contrast->low <= 0 && contrast->high >= 0)
        return READS_ALIKE;
    const bool is_higher = contrast->difference > 0;
    if (direction == NEITHER_IS_BETTER)
        return is_higher ? READS_HIGHER : READS_LOWER;
    return is_higher == (direction == HIGHER_IS_BETTER) ? READS_BETTER : READS_WORSE;
}

struct contrast contrast_of(const struct group *reference, const struct group *variant,
                            const struct figure *figure, double confidence)
{
    const struct figure_spec *spec = &figure_specs[figure->kind];
    AUTO_FREE struct numbers reference_values = figure_values(reference, figure);
    AUTO_FREE struct numbers values = figure_values(variant, figure);
    struct estimate estimate;
    if (variant->rounds.count)
        estimate =
            from_rounds(reference_values, values, spec->is_per_op ? TRIMMED_SHARE : 0, confidence);
    else if (reference->is_history && values.count == 1)
        estimate = from_history(reference_values, values.items[0], confidence);
    else
        estimate = from_runs(reference, reference_values, variant, values, confidence);
    if (variant == reference) {
        estimate.reference = NAN;
        estimate.interval = (struct interval){NAN, NAN};
    }
    /* No figure can fall by more than it was. */
    if (estimate.interval.low < -estimate.reference)
        estimate.interval.low = 0 - estimate.reference;

    const double to_percent = 100 / estimate.reference;
    struct contrast contrast = {.mean = estimate.variant,
                                .deviation = sqrt(statistics_sample(values).variance),
                                .difference = estimate.variant - estimate.reference,
                                .low = estimate.interval.low,
                                .high = estimate.interval.high,
                                .percent = 100 * (estimate.variant / estimate.reference - 1),
                                .percent_low = 100 * (estimate.interval.low / estimate.reference),
                                .percent_high = 100 * (estimate.interval.high / estimate.reference),
                                .drift_percent = 100 * expm1(estimate.drift_per_run),
                                .before_drift = {to_percent * estimate.before_drift.low,
                                                 to_percent * estimate.before_drift.high},
                                .steady_half_width = 100 * estimate.steady_half_width /
                                                     fmax(estimate.reference, estimate.variant)};
    contrast.verdict = reading_of(&contrast, spec->direction);
    return contrast;
}

struct contrast contrast_of_ratio(double ratio, struct interval interval, enum figure_kind kind)
{
    struct contrast contrast = {.mean = ratio,
                                .deviation = NAN,
                                .difference = ratio - 1,
                                .low = interval.low - 1,
                                .high = interval.high - 1,
                                .percent = 100 * (ratio - 1),
                                .percent_low = 100 * (interval.low - 1),
                                .percent_high = 100 * (interval.high - 1),
                                .before_drift = {NAN, NAN},
                                .steady_half_width = NAN};
    contrast.verdict = reading_of(&contrast, figure_specs[kind].direction);
    return contrast;
}

void contrast_drop_interval(struct contrast *contrast)
{
    contrast->low = contrast->high = contrast->percent_low = contrast->percent_high = NAN;
    contrast->before_drift = (struct interval){NAN, NAN};
    if (contrast->verdict != READS_NOTHING)
        contrast->verdict = READS_NOISE_UNKNOWN;
}

double contrast_half_width(const struct contrast *contrast)
{
    const double low = 1 + contrast->percent_low / 100;
    const double high = 1 + contrast->percent_high / 100;
    if (contrast->percent > 0 && low > 0)
        return 100 * (1 / low - 1 / high) / 2;
    return 100 * (high - low) / 2;
}
