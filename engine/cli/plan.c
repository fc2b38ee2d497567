#include "reports/sections/plan.h"
#include "config/base/json.h"
#include "config/stored_settings.h"
#include "engine/cli/command.h"
#include "engine/cli/console.h"
#include "engine/cluster/cluster.h"
#include "engine/plan/budget.h"
#include "engine/plan/preflight.h"
#include "engine/run/cautions.h"
#include "engine/run/ladder.h"
#include "engine/sizing/search_limits.h"
#include "workloads/stored.h"

static bool is_first_to_see(const struct string_lists *places, size_t site)
{
    const char *own = places->items[transport_rank()].items[site];
    return !ANY(for (uint32_t rank = 0; rank < transport_rank(); rank++),
                strings_contain(&places->items[rank], own));
}

/* Clients that share a mount see the same sets, so one lists them. */
static json_object *list_sets(const struct plan *plan)
{
    AUTO(set_listings) sets = {0};
    AUTO(strings) own = {0};
    AUTO(string_lists) places = {0};
    for (size_t i = 0; i < plan->site_count; i++)
        strings_addf(&own, "%" PRIu64 " %s", plan->sites[i].filesystem_id, plan->sites[i].path);
    all_ranks_share_list(&own, &places);
    for (size_t i = 0; i < plan->site_count; i++)
        if (is_first_to_see(&places, i))
            plan->store->list_sets(plan->sites[i].path, &sets, IGNORED);
    all_ranks_join(&set_listings_fields, &sets);
    return fields_store(&set_listings_fields, &sets);
}

static json_object *forecast_of(const struct session *session, uint32_t highest_load,
                                double running_s, struct needs needs)
{
    const struct plan *plan = &session->plan;
    const struct settings settings = session_settings(session);
    const double populating_s = ceil(preflight_missing_bytes(needs) / ASSUMED_BYTES_PER_S);
    json_object *forecast = js_new_object();
    js_set_text(forecast, "kind", "plan");
    js_set_flag(forecast, "fits", preflight_verdict(needs, IGNORED));
    js_set_text(forecast, "engine", plan->engine);
    js_set(forecast, "paths", fields_store(&kind_paths_fields, &plan->paths));
    js_set(forecast, "unshared", js_new_strings(&plan->unshared));
    js_set_text(forecast, "io", io_mode_names[plan->options.io]);
    js_set_count(forecast, "highest_load", highest_load);
    js_set_count(forecast, "dataset_bytes", layout_job_bytes(&plan->workload) * highest_load);
    js_set_whole(forecast, "memory_bytes", plan->resources.memory_bytes);
    const struct budget budget =
        budget_for(plan, &plan->workload, plan_own_jobs(plan, highest_load));
    const double fixed_threads = budget.other_threads + HELPER_THREADS;
    js_set_whole(forecast, "least_threads", budget.least_threads + fixed_threads);
    js_set_whole(forecast, "most_threads", budget.most_threads + fixed_threads);
    js_set_number(forecast, "running_seconds", running_s);
    js_set_number(forecast, "populating_seconds", populating_s);
    js_set_number(forecast, "expected_seconds",
                  fmin(running_s + populating_s, settings.search && settings.bounds.time_limit_ns
                                                     ? seconds_of(settings.bounds.time_limit_ns)
                                                     : INFINITY));
    js_set(forecast, "needs", fields_store(&needs_fields, &needs));
    js_set(forecast, "sets", list_sets(plan));
    js_set(forecast, "settings", settings_to_json(&settings));
    js_set(forecast, "workload", workload_to_json(&plan->workload));
    return forecast;
}

static bool show(struct session *session, struct error *error)
{
    const struct settings *settings = session->settings;
    struct search_limits limits = {0};
    if (settings->search &&
        !search_limits_fit(&limits, &session->plan, &session->settings->bounds, error))
        return false;
    const uint32_t top = settings->search ? limits.cap : ladder_top(session);
    const struct search_facts facts = search_limits_facts(&limits);
    AUTO(needs) needs = {0};
    if (!all_ranks_find_needs(&session->plan, top, &needs, error))
        return false;
    AUTO_JSON json_object *forecast = forecast_of(
        session, top, settings->search ? limits.most_seconds : ladder_seconds_left(session), needs);
    if (settings->search)
        js_set(forecast, "search", fields_store(&search_facts_fields, &facts));
    AUTO(warning_list) cautions = {0};
    all_ranks_gather_cautions(&session->plan, NULL, &cautions);
    for (size_t i = 0; i < cautions.codes.count; i++)
        strings_addf(&session->plan.notices, "warning: %s [%s]", cautions.sentences.items[i],
                     cautions.codes.items[i]);
    console_flush_notices(&session->plan.notices);
    return console_emit(settings->json ? js_format(forecast) : plan_report_text(forecast), error) &&
           preflight_verdict(needs, error);
}

static bool plan(const struct settings *settings, struct error *error)
{
    AUTO(session) session;
    return session_plan(&session, settings, NULL, error) && show(&session, error);
}

const struct command_spec plan_command = {
    "plan",
    COMMAND_PLAN,
    "DIR...",
    0,
    SIZE_MAX,
    "Say what a run or search needs and whether it fits, and list the data sets; write nothing",
    "  aiload plan --load 5 --num-runs 15 /mnt/test\n"
    "  aiload plan --search --time-limit 15m /mnt/test\n"
    "  aiload plan -r sfs_rc --json",
    plan};
