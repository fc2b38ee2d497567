#include "reports/measure/steadiness.h"

#include "reports/measure/statistics.h"

/* Two pixels each in a timeline. */
#define MAX_SAMPLES 150
/* Two seconds in each third, so that it has quartiles. */
#define MIN_SECONDS_FOR_DRIFT 6
/* A steady system's latency wanders by tens of percent, and a cached op's by more; a paced rate
 * hardly at all. */
#define LATENCY_DRIFT_RATIO 1.5
#define LATENCY_DRIFT_MIN_MS 0.1
#define RATE_DRIFT_RATIO 1.1

DEFINE_FIELDS(series, FIELD(series, step_s), LIST(series, ops_per_s, number),
              LIST(series, mean_ms, number), LIST(series, max_ms, number),
              LIST(series, stepping_percent, number, .optional = true),
              {"checkpoint_percent", offsetof(struct series, halted_percent), FIELD_LIST,
               &number_fields, .optional = true});

struct series steadiness_series(const struct second_tally *seconds, double window_s,
                                bool with_shares)
{
    const uint64_t count = (uint64_t)ceil(window_s);
    const uint64_t step = MAX(divide_up(count, MAX_SAMPLES), 1);
    struct series series = {.step_s = step};
    for (uint64_t first = 0; first < count; first += step) {
        struct second_tally sum = {0};
        for (uint64_t s = first; s < MIN(first + step, count); s++)
            second_tally_merge(&sum, &seconds[s]);
        const double length_s = fmin((double)step, window_s - (double)first);
        if (with_shares && first && length_s < 0.5) /* a sliver after halts would draw a spike */
            break;
        *APPEND(series.ops_per_s) = (double)sum.ops / length_s;
        *APPEND(series.mean_ms) = second_tally_mean_ms(&sum);
        *APPEND(series.max_ms) = second_tally_max_ms(&sum);
        if (with_shares) {
            *APPEND(series.stepping_percent) = 100 * sum.stepping_s / length_s;
            *APPEND(series.halted_percent) = 100 * sum.halted_s / length_s;
        }
    }
    return series;
}

/* Quartiles, so that a single stall is not taken for a trend. */
struct spread {
    double low, median, high;
};

static double ops_of(const struct second_tally *second)
{
    return (double)second->ops;
}

static struct spread spread_of(const struct second_tally *seconds, size_t count,
                               double (*figure)(const struct second_tally *))
{
    AUTO_FREE double *figures = xcalloc(count, sizeof *figures);
    for (size_t s = 0; s < count; s++)
        figures[s] = seconds[s].halted_s > 0 ? NAN : figure(&seconds[s]);
    const struct numbers values = {figures, count};
    return (struct spread){statistics_quantile(values, 0.25), statistics_quantile(values, 0.5),
                           statistics_quantile(values, 0.75)};
}

static bool clearly_above(struct spread a, struct spread b, double ratio, double min_gap)
{
    return a.median > b.median * ratio && a.low - b.high > min_gap;
}

static bool clearly_apart(struct spread a, struct spread b, double ratio, double min_gap)
{
    return clearly_above(a, b, ratio, min_gap) || clearly_above(b, a, ratio, min_gap);
}

char *steadiness_drift(const struct second_tally *seconds, double window_s, uint64_t streams)
{
    const size_t count = (size_t)window_s;
    if (count < MIN_SECONDS_FOR_DRIFT)
        return NULL;
    const size_t third = count / 3;
    struct spread first = spread_of(seconds, third, second_tally_mean_ms);
    struct spread last = spread_of(seconds + count - third, third, second_tally_mean_ms);
    if (clearly_apart(first, last, LATENCY_DRIFT_RATIO, LATENCY_DRIFT_MIN_MS))
        return xasprintf(
            "latency went from %.3f ms in the first third of the window to %.3f ms in the last",
            first.median, last.median);
    first = spread_of(seconds, third, ops_of);
    last = spread_of(seconds + count - third, third, ops_of);
    if (clearly_apart(first, last, RATE_DRIFT_RATIO, (double)streams))
        return xasprintf(
            "the rate went from %.0f ops/s in the first third of the window to %.0f in the last",
            first.median, last.median);
    return NULL;
}
