#include "reports/compare/figure.h"

#include "config/base/json.h"

const struct metric_spec metric_specs[] = {
    [METRIC_RESPONSE_TIME] = {"Response time (ms)", "response time", "faster", "slower",
                              LOWER_IS_BETTER},
    [METRIC_P99] = {"p99 (ms)", "99th-percentile latency", "faster", "slower", LOWER_IS_BETTER},
    [METRIC_P999] = {"p99.9 (ms)", "99.9th-percentile latency", "faster", "slower",
                     LOWER_IS_BETTER},
    [METRIC_FROM_SCHEDULE] = {"From schedule (ms)", "time from schedule", "faster", "slower",
                              LOWER_IS_BETTER},
    [METRIC_CPU] = {"CPU an op (us)", "CPU for an op", "lighter", "heavier", LOWER_IS_BETTER},
    [METRIC_SCORE] = {"Mean score", "highest valid load", "faster", "slower", HIGHER_IS_BETTER},
    [METRIC_UTILISATION] = {"Utilisation (%)", "utilisation", "faster", "slower",
                            HIGHER_IS_BETTER}};

#define OF_DRIVES(point, member)                                                                   \
    ((point)->devices.count ? SUM(double, EACH(drive, (point)->devices), drive->member) : NAN)

static double of_point(const struct point *point, const struct figure *figure)
{
    const struct op_figures *op = point && figure->op ? point_op(point, figure->op) : NULL;
    if (!point || (figure->op && !op) || figure->what == METRIC_SCORE ||
        figure->what >= OVERALL_RESPONSE)
        return NAN;
    const struct latencies *latency = op ? &op->latency_ms : &point->latency_ms;
    const double values[] = {[METRIC_RESPONSE_TIME] = latency->mean,
                             [METRIC_P99] = latency->p99,
                             [METRIC_P999] = latency->p999,
                             [METRIC_FROM_SCHEDULE] = point->from_schedule_ms.mean,
                             [METRIC_CPU] =
                                 1e6 * point->cpu_seconds / point->ops_per_s / point->seconds,
                             [METRIC_UTILISATION] = point->training.utilisation,
                             [CACHE_SHARE] = point->cache_share,
                             [CHECKPOINT] = point->checkpoint.seconds,
                             [RESTORE] = point->checkpoint.restore_seconds,
                             [GOODPUT] = point->checkpoint.goodput,
                             [OPS] = op ? op->ops_per_s : point->ops_per_s,
                             [DRIVE_IOPS] = OF_DRIVES(point, iops),
                             [DRIVE_READ_IOPS] = OF_DRIVES(point, read_iops),
                             [DRIVE_WRITE_IOPS] = OF_DRIVES(point, write_iops),
                             [DRIVE_READ_BYTES] = OF_DRIVES(point, read_bytes_per_s),
                             [DRIVE_WRITE_BYTES] = OF_DRIVES(point, write_bytes_per_s)};
    return values[figure->what];
}

/* To the digits that a result stores. */
static double rounded(double value)
{
    AUTO_JSON json_object *number = js_new_number(value);
    return js_number(number, "");
}

/* Every metric is averaged over the loads as the overall response time is. */
static double over_loads(const struct record *run, const struct figure *figure)
{
    AUTO_FREE struct points curve = {0};
    EACH(load, *figure->loads) {
        const struct point *point = points_at_load(run->points, *load);
        if (!point || (!point->valid && figure->what != METRIC_UTILISATION))
            return NAN;
        *APPEND(curve) = (struct point){.ops_per_s = point->ops_per_s,
                                        .latency_ms.mean = rounded(of_point(point, figure))};
    }
    return score_overall_response_ms(curve);
}

static double of_run(const struct record *run, const struct figure *figure)
{
    if (figure->what == METRIC_SCORE)
        return (double)run->score.load;
    if (figure->what == OVERALL_RESPONSE)
        return run->score.overall_response_time_ms;
    if (figure->loads)
        return over_loads(run, figure);
    return of_point(points_at_load(run->points, figure->load ? figure->load : run->score.load),
                    figure);
}

static double of_slice(const struct slice *slice, const struct figure *figure)
{
    switch (figure->what) {
    case ACHIEVED:
        return slice->achieved;
    case FLUSH_SECONDS:
        return slice->flush.seconds;
    case FLUSH_BYTES:
        return slice->flush.bytes;
    default:
        return of_point(&slice->point, figure);
    }
}

static double mean_of_known(struct numbers values)
{
    return SUM(double, EACH(value, values), isnan(*value) ? 0 : *value) /
           SUM(double, EACH(value, values), !isnan(*value));
}

static double of_round(const struct round *round, uint64_t variant, const struct figure *figure)
{
    double sum = 0, known = 0;
    EACH(slice, round->slices) {
        const double value = slice->variant == variant ? of_slice(slice, figure) : NAN;
        sum += isnan(value) ? 0 : value;
        known += !isnan(value);
    }
    return sum / known;
}

struct numbers figure_values(const struct group *group, const struct figure *figure)
{
    struct numbers values = {0};
    EACH(round, group->rounds)
        *APPEND(values) = of_round(round, group->variant, figure);
    for (size_t i = 0; !group->rounds.count && i < group->runs.count; i++)
        *APPEND(values) = of_run(group->runs.items[i], figure);
    return values;
}

double figure_mean(const struct group *group, const struct figure *figure)
{
    AUTO_FREE struct numbers values = figure_values(group, figure);
    return group->rounds.count ? mean_of_known(values)
                               : statistics_sample(values.items, values.count).mean;
}
