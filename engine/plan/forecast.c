#include "engine/plan/forecast.h"

#include "config/stored_settings.h"
#include "engine/cluster/cluster.h"
#include "engine/dataset/dataset.h"
#include "engine/plan/budget.h"
#include "engine/plan/preflight.h"

#define ASSUMED_WRITE_BYTES_PER_S 1e9

/* Clients that share a mount see the same sets. */
static json_object *list_sets(const struct plan *plan)
{
    struct error ignored;
    json_object *own = js_new_array();
    for (size_t i = 0; i < plan->site_count; i++)
        dataset_list(plan->sites[i].path, own, &ignored);
    AUTO_JSON json_object *all = all_ranks_share(own);
    json_object *sets = js_new_array();
    JS_EACH(client, all)
        if (client_index == 0 || !json_object_equal(client, js_at(all, client_index - 1)))
            JS_EACH(set, client)
                js_append(sets, json_object_get(set));
    return sets;
}

json_object *forecast_make(const struct plan *plan, uint32_t highest_load, double running_s,
                           struct error *error)
{
    json_object *needs = preflight_needs(plan, highest_load, error);
    if (!needs)
        return NULL;
    const double populating_s = ceil(preflight_missing_bytes(needs) / ASSUMED_WRITE_BYTES_PER_S);
    struct error ignored;
    json_object *forecast = js_new_object();
    js_set_text(forecast, "kind", "plan");
    js_set_flag(forecast, "fits", preflight_verdict(needs, &ignored));
    js_set_text(forecast, "engine", plan->backend->name);
    js_set_text(forecast, "io", io_mode_names[plan->settings->io]);
    js_set_count(forecast, "highest_load", highest_load);
    js_set_count(forecast, "dataset_bytes", layout_job_bytes(&plan->workload) * highest_load);
    js_set_whole(forecast, "memory_bytes", plan->resources.memory_bytes);
    js_set_whole(forecast, "most_threads",
                 budget_for(plan, &plan->workload, plan_own_jobs(plan, highest_load)).most_threads);
    js_set_number(forecast, "running_seconds", running_s);
    js_set_number(forecast, "populating_seconds", populating_s);
    js_set_number(forecast, "expected_seconds",
                  fmin(running_s + populating_s, plan->settings->time_limit_ns
                                                     ? seconds_of(plan->settings->time_limit_ns)
                                                     : INFINITY));
    js_set(forecast, "needs", needs);
    js_set(forecast, "sets", list_sets(plan));
    js_set(forecast, "settings", settings_to_json(plan->settings));
    js_set(forecast, "workload", workload_to_json(&plan->workload));
    return forecast;
}
