#include "reports/measure/steadiness.h"

/* Two pixels each in a timeline. */
#define MAX_SAMPLES 150
/* With fewer than ten ops in a round, its mean latency is mostly chance. */
#define MIN_OPS_TO_JUDGE (10 * STEADY_ROUNDS)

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

DEFINE_FIELDS(steadiness, FIELDS(steadiness, reached, range_percent, slope_percent));

static const struct steadiness unknown = {.range_percent = NAN, .slope_percent = NAN};

struct steadiness steadiness_of_rounds(struct numbers rounds)
{
    if (rounds.count < STEADY_ROUNDS)
        return unknown;
    const double *last = rounds.items + rounds.count - STEADY_ROUNDS;
    double mean = 0;
    double low = INFINITY;
    double high = -INFINITY;
    double covariance = 0;
    double variance = 0;
    for (int i = 0; i < STEADY_ROUNDS; i++) {
        const double from_middle = i - (STEADY_ROUNDS - 1) / 2.0;
        mean += last[i] / STEADY_ROUNDS;
        low = fmin(low, last[i]);
        high = fmax(high, last[i]);
        covariance += from_middle * last[i];
        variance += from_middle * from_middle;
    }
    if (!(mean > 0))
        return unknown;
    const double range_percent = 100 * (high - low) / mean;
    const double slope_percent = 100 * covariance / variance * (STEADY_ROUNDS - 1) / mean;
    return (struct steadiness){.reached = range_percent <= STEADY_RANGE_PERCENT &&
                                          fabs(slope_percent) <= STEADY_SLOPE_PERCENT,
                               .range_percent = range_percent,
                               .slope_percent = slope_percent};
}

static bool is_halted(const struct series *timeline, size_t sample)
{
    return sample < timeline->halted_percent.count && timeline->halted_percent.items[sample] > 0;
}

struct steadiness steadiness_of_window(const struct series *timeline, double slowest_ms)
{
    AUTO(counts) samples = {0};
    for (size_t i = 0; i < MIN(timeline->ops_per_s.count, timeline->mean_ms.count); i++)
        if (!is_halted(timeline, i))
            *APPEND(samples) = i;
    if (samples.count < STEADY_ROUNDS)
        return unknown;

    double ops[STEADY_ROUNDS] = {0};
    double sum_ms[STEADY_ROUNDS] = {0};
    double all_ops = 0;
    for (size_t i = 0; i < samples.count; i++) {
        const size_t round = i * STEADY_ROUNDS / samples.count;
        const double count = timeline->ops_per_s.items[samples.items[i]] * (double)timeline->step_s;
        if (!(count > 0))
            continue;
        ops[round] += count;
        sum_ms[round] += count * timeline->mean_ms.items[samples.items[i]];
        all_ops += count;
    }
    if (all_ops < MIN_OPS_TO_JUDGE)
        return unknown;

    /* A round without an op was either idle, which says nothing, or spent in one long stall. */
    const uint64_t shortest_round_s = samples.count / STEADY_ROUNDS * timeline->step_s;
    const double empty_round_ms = slowest_ms >= 1000 * (double)shortest_round_s ? slowest_ms : NAN;
    double mean_ms[STEADY_ROUNDS];
    for (int round = 0; round < STEADY_ROUNDS; round++)
        mean_ms[round] = ops[round] > 0 ? sum_ms[round] / ops[round] : empty_round_ms;
    return steadiness_of_rounds((struct numbers){mean_ms, STEADY_ROUNDS});
}
