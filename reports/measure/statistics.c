#include "reports/measure/statistics.h"

/* With fewer batches, their spread is itself too uncertain to go by. */
#define MIN_BATCHES 10
/* A shorter series has no values to spare. */
#define MIN_TRIMMED 10
/* The allowance for correlation grows without bound as that nears 1. */
#define MAX_CORRELATION 0.8
/* Of a logarithm, so that no bound overflows. Two runs can make an interval wider still. */
#define MAX_LOG_HALF_WIDTH 20

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double statistics_quantile(struct numbers values, double fraction)
{
    size_t count = 0;
    AUTO_FREE double *sorted = xcalloc(values.count, sizeof *sorted);
    EACH(value, values)
        if (!isnan(*value))
            sorted[count++] = *value;
    if (count == 0)
        return NAN;
    qsort(sorted, count, sizeof *sorted, compare_doubles);
    const double position = fraction * (double)(count - 1);
    const size_t below = (size_t)position;
    return sorted[below] +
           (sorted[MIN(below + 1, count - 1)] - sorted[below]) * (position - (double)below);
}

struct sample statistics_sample(struct numbers values)
{
    /* Measured from the first, so that equal values give exactly that value and no variance. */
    const double count = (double)values.count;
    double offset = 0;
    double squares = 0;
    EACH(value, values)
        offset += (*value - values.items[0]) / count;
    const double mean = values.count ? values.items[0] + offset : NAN;
    EACH(value, values)
        squares += (*value - mean) * (*value - mean);
    return (struct sample){
        .count = values.count, .mean = mean, .variance = count > 1 ? squares / (count - 1) : NAN};
}

/* Simpson's rule on cos^power from 0 to `angle`. */
static double cosine_power_area(double power, double angle)
{
    enum { STEPS = 128 };
    double sum = 1 + pow(cos(angle), power);
    for (int i = 1; i < STEPS; i++)
        sum += (i % 2 ? 4 : 2) * pow(cos(angle * i / STEPS), power);
    return sum * angle / STEPS / 3;
}

/* With t = sqrt(degrees) * tan(angle), the density is a power of cos(angle). Its area is concave
 * in the angle, so Newton's method climbs to the answer from 0 without overshooting. */
static double solve_student_t(double confidence, double degrees)
{
    const double wanted =
        confidence * sqrt(M_PI) / 2 * exp(lgamma(degrees / 2) - lgamma((degrees + 1) / 2));
    double angle = 0;
    for (int round = 0; round < 60; round++) {
        const double step =
            (wanted - cosine_power_area(degrees - 1, angle)) / pow(cos(angle), degrees - 1);
        angle = fmin(angle + step, M_PI_2 - 1e-9);
        if (fabs(step) < 1e-10)
            break;
    }
    return sqrt(degrees) * tan(angle);
}

/* A sweep asks for the same few after every round. */
double statistics_student_t(double confidence, double degrees)
{
    static _Thread_local struct solved {
        double confidence, degrees, t;
    } recent[509];
    struct solved *slot =
        &recent[(uint64_t)fmax(0, 7919 * confidence + degrees) % COUNT_OF(recent)];
    if (slot->confidence != confidence || slot->degrees != degrees)
        *slot = (struct solved){confidence, degrees, solve_student_t(confidence, degrees)};
    return slot->t;
}

struct interval statistics_welch(struct sample a, struct sample b, double confidence)
{
    const double a_part = a.variance / (double)a.count;
    const double b_part = b.variance / (double)b.count;
    const double variance = a_part + b_part;
    double half_width = variance; /* right for 0 and for NAN */
    if (variance > 0) {
        const double degrees =
            variance * variance /
            (a_part * a_part / (double)(a.count - 1) + b_part * b_part / (double)(b.count - 1));
        half_width = statistics_student_t(confidence, fmax(degrees, 1)) * sqrt(variance);
    }
    return (struct interval){b.mean - a.mean - half_width, b.mean - a.mean + half_width};
}

/* The variance of a mean's logarithm is close to that of the mean, over the mean's square. */
static struct sample in_logarithms(struct sample sample)
{
    return (struct sample){sample.count, log(sample.mean),
                           sample.variance / (sample.mean * sample.mean)};
}

struct interval statistics_welch_ratio(struct sample a, struct sample b, double confidence)
{
    const struct interval logs = statistics_welch(in_logarithms(a), in_logarithms(b), confidence);
    const double half_width = (logs.high - logs.low) / 2;
    const double factor = exp(half_width > MAX_LOG_HALF_WIDTH ? MAX_LOG_HALF_WIDTH : half_width);
    return (struct interval){b.mean / a.mean / factor, b.mean / a.mean * factor};
}

/* Of each value with the next, on the high side: the plain estimate runs low by (1 + 3r) / n, and a
 * standard error is added to that, so that a short series cannot pass for independent by luck. */
static double cautious_correlation(const double *values, struct sample sample)
{
    const double count = (double)sample.count;
    double products = 0;
    for (size_t i = 1; i < sample.count; i++)
        products += (values[i] - sample.mean) * (values[i - 1] - sample.mean);
    const double plain = products / (sample.variance * (count - 1));
    return fmin(MAX_CORRELATION, fmax(0, plain + (1 + 3 * plain) / count + 1 / sqrt(count)));
}

/* Half of Student's interval over the means of so many batches. Correlated ones count as fewer,
 * both in the standard error and in the degrees of freedom. */
static struct half_width half_width_of_batches(struct numbers series, size_t batches,
                                               size_t max_degrees, double confidence)
{
    AUTO_FREE double *means = xcalloc(batches, sizeof *means);
    for (size_t i = 0; i < batches; i++) {
        const size_t first = i * series.count / batches;
        means[i] = statistics_sample((struct numbers){series.items + first,
                                                      (i + 1) * series.count / batches - first})
                       .mean;
    }
    const struct sample sample = statistics_sample((struct numbers){means, batches});
    const double correlation = cautious_correlation(means, sample);
    const double worth = (1 - correlation) / (1 + correlation);
    const double degrees = fmax(2, floor(worth * (double)MIN(batches - 1, max_degrees)));
    const double error = sqrt(sample.variance / (worth * (double)batches));
    return (struct half_width){error * statistics_student_t(confidence, degrees),
                               error *
                                   statistics_student_t(confidence, fmax(degrees, MIN_BATCHES))};
}

/* Nobody knows how long the storage's moods last, so each length of batch is tried, and the widest
 * interval stands. */
static struct half_width half_width_of_series(struct numbers series, size_t max_degrees,
                                              double confidence)
{
    if (series.count < MIN_SERIES || isnan(confidence))
        return (struct half_width){NAN, NAN};
    struct half_width widest = half_width_of_batches(series, series.count, max_degrees, confidence);
    for (size_t batches = series.count / 2; batches >= MIN_BATCHES; batches /= 2) {
        const struct half_width half_width =
            half_width_of_batches(series, batches, max_degrees, confidence);
        widest = half_width.now > widest.now ? half_width : widest;
    }
    return widest;
}

/* Tukey and McLaughlin's interval: the spread is that of the series with its ends drawn in to the
 * values that are kept, over the share that is kept. */
struct centre statistics_series(struct numbers series, double trim, double confidence)
{
    const size_t cut = series.count < MIN_TRIMMED ? 0 : (size_t)(trim * (double)series.count);
    const size_t kept = series.count - 2 * cut;
    AUTO_FREE struct numbers sorted = {0};
    AUTO_FREE struct numbers drawn_in = {0};
    EACH(value, series)
        *APPEND(sorted) = *value;
    if (!sorted.count)
        return (struct centre){NAN, {NAN, NAN}};
    qsort(sorted.items, sorted.count, sizeof *sorted.items, compare_doubles);
    EACH(value, series)
        *APPEND(drawn_in) = fmin(fmax(*value, sorted.items[cut]), sorted.items[cut + kept - 1]);
    const struct half_width half_width = half_width_of_series(drawn_in, kept - 1, confidence);
    const double widening = (double)series.count / (double)kept;
    return (struct centre){statistics_sample((struct numbers){sorted.items + cut, kept}).mean,
                           {widening * half_width.now, widening * half_width.steady}};
}

/* The logarithm of the number of ways to choose `chosen` among `count`. */
static double log_ways(size_t count, size_t chosen)
{
    return lgamma((double)count + 1) - lgamma((double)chosen + 1) -
           lgamma((double)(count - chosen) + 1);
}

double statistics_sign_test(size_t a, size_t b)
{
    double chance = 0;
    for (size_t i = 0; i <= MIN(a, b); i++)
        chance += exp(log_ways(a + b, i) - (double)(a + b) * M_LN2);
    return fmin(1, 2 * chance);
}

double statistics_fisher_test(size_t a_failed, size_t a_passed, size_t b_failed, size_t b_passed)
{
    const size_t a_count = a_failed + a_passed;
    const size_t b_count = b_failed + b_passed;
    const size_t failures = a_failed + b_failed;
    double chance = 0;
    for (size_t i = a_failed; i <= MIN(failures, a_count); i++)
        chance += exp(log_ways(a_count, i) + log_ways(b_count, failures - i) -
                      log_ways(a_count + b_count, failures));
    return fmin(1, chance);
}
