#include "engine/run/ladder.h"

/* A point that is to be measured again does not stop the ladder. */
static bool has_invalid_point(const struct session *session)
{
    const struct points points = session->record->points;
    size_t invalid = 0;
    EACH(point, points)
        invalid += !point->valid;
    EACH(index, session->spoiled)
        invalid -= !points.items[*index].valid;
    return invalid > 0;
}

size_t ladder_points_left(const struct session *session)
{
    const struct run_options *options = &session->plan.options;
    if (!session->record)
        return options->loads.count;
    if (options->stop_on_invalid && has_invalid_point(session))
        return session->spoiled.count;
    return session->spoiled.count + options->loads.count -
           MIN(session->record->points.count, options->loads.count);
}

double ladder_seconds_left(const struct session *session)
{
    const struct run_options *options = &session->plan.options;
    const struct plan *plan = &session->plan;
    const uint64_t warmup_ns = plan_warmup(plan).min_ns;
    double seconds = 0;
    for (size_t left = MIN(ladder_points_left(session), options->loads.count); left; left--) {
        const uint32_t load = options->loads.items[options->loads.count - left];
        const double read_bytes =
            (double)workload_demands(&plan->workload).min_job_read_bytes * load;
        const uint64_t runtime_ns =
            plan_runtime_at(plan, load, warmup_ns, options->runtime_ns, plan_may_lengthen(plan));
        seconds += seconds_of(warmup_ns) +
                   fmax(seconds_of(runtime_ns), floor(read_bytes / ASSUMED_BYTES_PER_S)) +
                   ceil(plan_side_seconds(plan, ASSUMED_BYTES_PER_S));
    }
    return seconds;
}

char *ladder_warmup_text(const struct session *session)
{
    const struct warmup warmup = plan_warmup(&session->plan);
    if (!warmup.round_ns)
        return NULL;
    const double most_s =
        (double)ladder_points_left(session) * seconds_of(warmup.max_ns - warmup.min_ns);
    return xasprintf(
        "each point warms up until its latency is steady, for %s to %s; that can add up to %s",
        format_duration(seconds_of(warmup.min_ns)).text,
        format_duration(seconds_of(warmup.max_ns)).text, format_duration(most_s).text);
}

uint32_t ladder_top(const struct session *session)
{
    const struct loads *loads = &session->plan.options.loads;
    return loads->items[loads->count - 1];
}

bool ladder_climb(struct session *session, struct error *error)
{
    const struct run_options *options = &session->plan.options;
    const struct workload *workload = &session->plan.workload;
    const struct warmup warmup = plan_warmup(&session->plan);
    for (size_t left; (left = ladder_points_left(session));) {
        const bool repeats = session->spoiled.count > 0;
        const size_t index = repeats ? session->spoiled.items[0] : session->record->points.count;
        /* A point's place in the ladder fixes its ops, and names its monitor's log. */
        session->testbed.points_begun = index;
        const uint32_t load = options->loads.items[index];
        const struct label title = label_of("point %zu/%zu, %s%s", index + 1, options->loads.count,
                                            load_text(load, workload->metric).text,
                                            repeats ? ", again after a pause" : "");
        const struct point_order order = {
            .workload = workload,
            .load = load,
            .warmup_ns = warmup.min_ns,
            .settling_round_ns = warmup.round_ns,
            .max_warmup_ns = warmup.max_ns,
            .runtime_ns = options->runtime_ns,
            .title = title.text,
            .seconds_after = (double)(left - 1) * seconds_of(warmup.min_ns + options->runtime_ns)};
        AUTO(point) point = {0};
        if (!session_measure(session, &order, &point, error))
            return false;
    }
    return true;
}
