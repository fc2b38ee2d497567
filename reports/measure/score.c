#include "reports/measure/score.h"

#include "reports/measure/verdict.h"

size_t score_valid_prefix(json_object *points)
{
    size_t count = 0;
    while (js_flag(js_at(points, count), "valid"))
        count++;
    return count;
}

double score_overall_response_ms(json_object *points, size_t count)
{
    if (count == 0)
        return NAN;
    double area = 0;
    double sum_ms = js_number(js_at(points, 0), "latency_ms.mean");
    bool rises = count > 1;
    for (size_t i = 1; i < count; i++) {
        json_object *left = js_at(points, i - 1);
        json_object *right = js_at(points, i);
        const double width = js_number(right, "ops_per_s") - js_number(left, "ops_per_s");
        area +=
            width * (js_number(left, "latency_ms.mean") + js_number(right, "latency_ms.mean")) / 2;
        sum_ms += js_number(right, "latency_ms.mean");
        rises = rises && width >= 0;
    }
    const double span =
        js_number(js_at(points, count - 1), "ops_per_s") - js_number(js_at(points, 0), "ops_per_s");
    const double area_ms = area / span;
    double lowest_ms = INFINITY;
    double highest_ms = 0;
    for (size_t i = 0; i < count; i++) {
        lowest_ms = fmin(lowest_ms, js_number(js_at(points, i), "latency_ms.mean"));
        highest_ms = fmax(highest_ms, js_number(js_at(points, i), "latency_ms.mean"));
    }
    /* A rate that falls back makes a negative strip, which can push the area beyond every point. */
    const bool within = area_ms >= lowest_ms && area_ms <= highest_ms;
    return span > 0 && (rises || within) ? area_ms : sum_ms / (double)count;
}

bool score_any_failed(json_object *points)
{
    JS_EACH(point, points)
        if (verdict_storage_failed(point))
            return true;
    return false;
}

json_object *score_of_ladder(json_object *points, const char *status)
{
    const size_t valid = score_valid_prefix(points);
    if (valid == 0)
        return NULL;
    const bool met_limit = valid < js_length(points);
    const char *why_it_ended = text_equal(status, "complete") ? "ladder-end" : status;
    json_object *score = js_new_object();
    js_set_count(score, "load", js_count(js_at(points, valid - 1), "load"));
    js_set_number(score, "overall_response_time_ms", score_overall_response_ms(points, valid));
    js_set_text(score, "stopped_by", met_limit ? "invalid-point" : why_it_ended);
    const bool failed = text_equal(status, "failed") || score_any_failed(points);
    js_set_flag(score, "at_least",
                !failed && (!met_limit || verdict_clears_storage(js_at(points, valid))));
    return score;
}

bool score_lacks_points(json_object *record)
{
    json_object *points = js_get(record, "points");
    const bool stopped = js_flag(record, "settings.stop_on_invalid") &&
                         score_valid_prefix(points) < js_length(points);
    return js_text_is(record, "status", "complete") && !stopped &&
           js_length(points) < js_length(js_get(record, "settings.loads"));
}
