#include "reports/judge/figure.h"

static double of_drives(struct drives drives, enum figure_kind kind)
{
    double sum = drives.count ? 0 : NAN;
    EACH(drive, drives) {
        if (kind == FIGURE_DRIVE_IOPS)
            sum += drive->iops;
        else if (kind == FIGURE_DRIVE_READ_IOPS)
            sum += drive->read_iops;
        else if (kind == FIGURE_DRIVE_WRITE_IOPS)
            sum += drive->write_iops;
        else if (kind == FIGURE_DRIVE_READ_BYTES)
            sum += drive->read_bytes_per_s;
        else
            sum += drive->write_bytes_per_s;
    }
    return sum;
}

static double of_op(const struct op_figures *op, enum figure_kind kind)
{
    if (!op)
        return NAN;
    if (kind == FIGURE_OPS)
        return op->ops_per_s;
    return kind == FIGURE_P99 ? op->latency_ms.p99 : op->latency_ms.mean;
}

double figure_of_point(const struct point *point, const struct figure *figure)
{
    if (!point)
        return NAN;
    if (figure->op)
        return of_op(point_op(point, figure->op), figure->kind);
    if (figure->kind == FIGURE_CPU)
        return 1e6 * point->cpu_seconds / point->ops_per_s / point->seconds;
    if (figure->kind >= FIGURE_DRIVE_IOPS && figure->kind <= FIGURE_DRIVE_WRITE_BYTES)
        return of_drives(point->devices, figure->kind);
    return figure_in_point(figure->kind, point);
}

/* The cost of an op is averaged as the overall response time is, by the ops/s that each step adds.
 * That would give a starved point no weight, so the other figures take the plain mean. */
static double over_loads(const struct record *run, const struct figure *figure)
{
    AUTO_FREE struct points curve = {0};
    double sum = 0;
    EACH(load, *figure->loads) {
        const struct point *point = points_at_load(run->points, *load);
        const double value = figure_of_point(point, figure);
        if (!point || isnan(value))
            return NAN;
        *APPEND(curve) = (struct point){.ops_per_s = point->ops_per_s, .latency_ms.mean = value};
        sum += value;
    }
    if (figure_specs[figure->kind].is_per_op)
        return score_overall_response_ms(curve);
    return curve.count ? sum / (double)curve.count : NAN;
}

static double of_run(const struct record *run, const struct figure *figure)
{
    if (figure->kind == FIGURE_SCORE)
        return (double)run->score.load;
    if (figure->kind == FIGURE_OVERALL_RESPONSE)
        return run->score.overall_response_time_ms;
    if (figure->loads)
        return over_loads(run, figure);
    const uint64_t load = figure->load ? figure->load : run->score.load;
    return figure_of_point(points_at_load(run->points, load), figure);
}

static double of_slice(const struct slice *slice, const struct figure *figure)
{
    switch (figure->kind) {
    case FIGURE_RATE:
        return slice->achieved;
    case FIGURE_FLUSH_SECONDS:
        return slice->flush.seconds;
    case FIGURE_FLUSH_BYTES:
        return slice->flush.bytes;
    default:
        return figure_of_point(&slice->point, figure);
    }
}

static double of_round(const struct round *round, uint64_t variant, const struct figure *figure)
{
    double sum = 0;
    size_t known = 0;
    EACH(slice, round->slices) {
        const double value = slice->variant == variant ? of_slice(slice, figure) : NAN;
        if (!isnan(value)) {
            sum += value;
            known++;
        }
    }
    return known ? sum / (double)known : NAN;
}

struct numbers figure_values(const struct group *group, const struct figure *figure)
{
    struct numbers values = {0};
    if (group->rounds.count) {
        EACH(round, group->rounds)
            *APPEND(values) = of_round(round, group->variant, figure);
    } else {
        EACH(run, group->runs)
            *APPEND(values) = of_run(*run, figure);
    }
    return values;
}

double figure_mean(const struct group *group, const struct figure *figure)
{
    AUTO_FREE struct numbers values = figure_values(group, figure);
    AUTO_FREE struct numbers kept = {0};
    EACH(value, values)
        if (!isnan(*value) || !group->rounds.count)
            *APPEND(kept) = *value;
    return statistics_sample(kept).mean;
}

double figure_mean_at(const struct group *group, enum figure_kind kind, uint64_t load)
{
    return figure_mean(group, &(struct figure){.kind = kind, .load = load});
}

bool figure_was_measured(const struct group *group, enum figure_kind kind)
{
    const struct figure figure = {.kind = kind};
    EACH_SLICE(slice, group)
        if (!isnan(of_slice(slice, &figure)))
            return true;
    EACH(run, group->runs)
        EACH(point, (*run)->points)
            if (!isnan(figure_of_point(point, &figure)))
                return true;
    return false;
}

/* Searches end at different loads, where their latencies would differ on the same storage. */
enum figure_kind figure_usual_metric(const struct record *run)
{
    return run->kind == KIND_SEARCH ? FIGURE_SCORE : figure_of_metric(run->lead->metric);
}
