#include "engine/run/ladder.h"

#include "reports/measure/score.h"

bool ladder_all_valid(json_object *record)
{
    json_object *points = js_get(record, "points");
    return score_valid_prefix(points) == js_length(points);
}

size_t ladder_points_left(const struct session *session)
{
    const struct settings *settings = session->plan.settings;
    if (settings->stop_on_invalid && !ladder_all_valid(session->record))
        return 0;
    return settings->loads.count -
           MIN(js_length(js_get(session->record, "points")), settings->loads.count);
}

double ladder_seconds_left(const struct session *session)
{
    const struct settings *settings = session->plan.settings;
    return (double)ladder_points_left(session) *
           seconds_of(settings->warmup_ns + settings->runtime_ns);
}

uint32_t ladder_top(const struct session *session)
{
    const struct loads *loads = &session->plan.settings->loads;
    return loads->items[loads->count - 1];
}

bool ladder_climb(struct session *session, struct error *error)
{
    const struct settings *settings = session->plan.settings;
    const struct workload *workload = &session->plan.workload;
    for (size_t left; (left = ladder_points_left(session));) {
        const size_t index = settings->loads.count - left;
        const uint32_t load = settings->loads.items[index];
        const struct label title = label_of("point %zu/%zu, %u %s", index + 1,
                                            settings->loads.count, load, workload->metric);
        const struct point_order order = {
            .workload = workload,
            .load = load,
            .warmup_ns = settings->warmup_ns,
            .runtime_ns = settings->runtime_ns,
            .title = title.text,
            .seconds_after =
                (double)(left - 1) * seconds_of(settings->warmup_ns + settings->runtime_ns),
        };
        if (!session_measure(session, "points", &order, error))
            return false;
    }
    return true;
}
