#include "reports/measure/score.h"

#include "reports/measure/blame.h"

DEFINE_FIELDS(score, FIELDS(score, load, overall_response_time_ms),
              CHOICE(score, stopped_by, limit_specs), FIELD(score, at_least));

size_t score_valid_prefix(struct points points)
{
    size_t count = 0;
    while (count < points.count && points.items[count].valid)
        count++;
    return count;
}

double score_overall_response_ms(struct points points)
{
    if (points.count == 0)
        return NAN;
    double area = 0;
    double sum_ms = 0;
    double lowest_ms = INFINITY;
    double highest_ms = 0;
    bool rises = true;
    EACH(point, points) {
        const struct point *left = point > points.items ? point - 1 : point;
        const double width = point->ops_per_s - left->ops_per_s;
        area += width * (left->latency_ms.mean + point->latency_ms.mean) / 2;
        sum_ms += point->latency_ms.mean;
        rises = rises && width >= 0;
        lowest_ms = fmin(lowest_ms, point->latency_ms.mean);
        highest_ms = fmax(highest_ms, point->latency_ms.mean);
    }
    const double span = points.items[points.count - 1].ops_per_s - points.items[0].ops_per_s;
    const double area_ms = area / span;
    /* A rate that falls back makes a negative strip, which can push the area beyond every point. */
    const bool within = area_ms >= lowest_ms && area_ms <= highest_ms;
    return span > 0 && (rises || within) ? area_ms : sum_ms / (double)points.count;
}
bool score_any_failed(struct points points)
{
    EACH(point, points)
        if (point_met_errors(point))
            return true;
    return false;
}

struct score score_of_ladder(struct points points, enum limit ending)
{
    const size_t valid = score_valid_prefix(points);
    if (valid == 0)
        return (struct score){.overall_response_time_ms = NAN};
    const bool met_limit = valid < points.count;
    return (struct score){
        .load = points.items[valid - 1].load,
        .overall_response_time_ms = score_overall_response_ms((struct points){points.items, valid}),
        .stopped_by = met_limit ? LIMIT_INVALID_POINT : ending,
        .at_least = limit_specs[ending].at_least && !score_any_failed(points) &&
                    (!met_limit || limit_specs[points.items[valid].limited_by].at_least)};
}
