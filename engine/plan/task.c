#include "engine/plan/task.h"

#include "engine/cluster/cluster.h"
#include "engine/plan/set_size.h"
#include "workloads/load_kind.h"

/* Of a time limit. The rest is for starting and ending each point. */
#define WORKING_SHARE 0.9
/* Likewise, where a data set is written first. */
#define WORKING_SHARE_WITH_SET 0.6

/* The jobs share the side files equally, so at some load one file system has the largest share. */
static double room_for_side_files(const struct plan *plan, const struct site *site)
{
    const struct loads loads = plan->options.loads;
    const double free_bytes = plan_free_bytes(plan, site);
    const double share = plan->options.max_space_bytes ? MAX_SPACE_SHARE : USUAL_SPACE_SHARE;
    double room_bytes = INFINITY;
    double jobs_here = 0;
    for (uint32_t job = 0; job < loads.items[loads.count - 1]; job++) {
        const struct site *holder = plan_site_holding(plan, job);
        jobs_here += holder && holder->filesystem_id == site->filesystem_id;
        if (job + 1 >= loads.items[0] && jobs_here > 0)
            room_bytes = fmin(room_bytes, share * free_bytes * (job + 1) / jobs_here);
    }
    return room_bytes;
}

static bool check_max_space(const struct plan *plan, double needed_bytes, struct error *error)
{
    const uint64_t max_bytes = plan->options.max_space_bytes;
    if (!max_bytes || needed_bytes <= (double)max_bytes)
        return true;
    return refuse(
        error, "does-not-fit", "--max-space is %s, but %s needs at least %s; raise --max-space",
        format_size((double)max_bytes).text, plan->workload.name, format_size(needed_bytes).text);
}

static bool fit_side_files(struct plan *plan, struct error *error)
{
    const uint64_t max_bytes = plan->options.max_space_bytes;
    double room_bytes = max_bytes ? (double)max_bytes : INFINITY;
    for (size_t i = 0; i < plan->site_count; i++)
        room_bytes = fmin(room_bytes, room_for_side_files(plan, &plan->sites[i]));
    workload_fit_to_space(&plan->workload, all_ranks_min(room_bytes));
    return check_max_space(plan, side_files_bytes(workload_demands(&plan->workload).side), error);
}

/* A search sizes the data set of a job by itself, since it does not know its load. */
static bool fit_set(struct plan *plan, bool resumes, struct error *error)
{
    const struct run_options *options = &plan->options;
    const struct workload *workload = &plan->workload;
    const uint32_t top = options->loads.items[options->loads.count - 1];
    if (options->command == COMMAND_SEARCH)
        return true;
    const double needed_bytes =
        (double)(layout_job_bytes(workload) + layout_scratch_bytes(workload)) *
        workload_jobs(workload, top);
    const bool quick_is_too_large = options->dataset_origin == FROM_QUICK &&
                                    options->max_space_bytes &&
                                    needed_bytes > (double)options->max_space_bytes;
    if ((options->dataset_origin == FROM_DEFAULT || quick_is_too_large) && !resumes)
        return all_ranks_size_set(plan, top, set_size_time_ns(plan), options->max_space_bytes,
                                  error);
    return check_max_space(plan, needed_bytes, error);
}

static void choose_load_and_times(struct plan *plan, struct demands demands)
{
    struct run_options *options = &plan->options;
    plan->usual_load = demands.usual_load;
    if (options->has_no_load && demands.usual_load)
        options->loads = (struct loads){&plan->usual_load, 1};
    if (demands.is_a_task)
        options->warmup_ns = 0;
    else if (options->warmup_origin == FROM_DEFAULT)
        options->warmup_ns = demands.usual_warmup_ns;
    if (demands.usual_runtime_ns && options->runtime_origin == FROM_DEFAULT)
        options->runtime_ns = demands.usual_runtime_ns;
    if (!options->time_limit_ns || options->command == COMMAND_SEARCH)
        return;
    const double share = demands.sizes_its_set ? WORKING_SHARE_WITH_SET : WORKING_SHARE;
    const uint64_t point_ns =
        (uint64_t)(share * (double)options->time_limit_ns) / options->loads.count;
    if (options->warmup_origin == FROM_DEFAULT)
        options->warmup_ns = MIN(options->warmup_ns, point_ns / 5);
    const uint64_t left_ns = point_ns - MIN(point_ns, plan_warmup(plan).min_ns);
    const bool fills_the_time = options->runtime_origin != FROM_OPTION && !demands.sizes_its_set;
    options->runtime_ns =
        MAX(NS_PER_S, fills_the_time ? left_ns : MIN(options->runtime_ns, left_ns));
}

/* At the highest load, a trace is over soonest. */
static bool check_has_window(const struct plan *plan, struct error *error)
{
    const struct run_options *options = &plan->options;
    const uint32_t top =
        options->command == COMMAND_SEARCH ? 1 : options->loads.items[options->loads.count - 1];
    if (workload_window_at(&plan->workload, top, plan_warmup(plan).min_ns).max_ns)
        return true;
    return refuse(error, "window-too-short",
                  "at %s, the requests end before the warm-up of %s does, so nothing would be "
                  "measured; give a shorter --warmup",
                  load_text(top, plan->workload.metric).text,
                  format_duration(seconds_of(plan_warmup(plan).min_ns)).text);
}

/* A low rate needs long windows. Searches and sweeps check their own. */
static bool check_time_limit(const struct plan *plan, struct error *error)
{
    const struct run_options *options = &plan->options;
    if (!options->time_limit_ns || options->command == COMMAND_SEARCH ||
        options->load.is_for_slices)
        return true;
    uint64_t needed_ns = 0;
    EACH(load, options->loads)
        needed_ns += options->warmup_ns +
                     plan_runtime_at(plan, *load, options->warmup_ns, 0, plan_may_lengthen(plan));
    if (needed_ns <= options->time_limit_ns)
        return true;
    return refuse(error, "time-limit-too-short",
                  "--time-limit is %s, but at so low a load the points need %s to hold enough "
                  "requests; raise it, or --load",
                  format_duration(seconds_of(options->time_limit_ns)).text,
                  format_duration(seconds_of(needed_ns)).text);
}

bool all_ranks_fit_task(struct plan *plan, bool resumes, struct error *error)
{
    const struct demands demands = workload_demands(&plan->workload);
    if (!demands.is_a_task && !demands.sizes_its_set)
        return true;
    if (plan->options.command == COMMAND_SEARCH && demands.has_no_highest_load)
        return refuse(
            error, "no-effect",
            "%s measures how long its work takes, so it has no highest load to search for; use "
            "aiload run, with several loads if you want, as in --load \"1 2 4 8\"",
            plan->workload.name);
    if (demands.load_is_a_rate && (cluster_has_several() || plan->options.mounts.count > 1))
        return refuse(error, "conflicting-options",
                      "%s emulates one server with one cache; give it one folder, on one host",
                      plan->workload.name);
    if (demands.load_is_a_rate && plan->options.warmup_ns == TIME_AUTO)
        return refuse(error, "no-effect",
                      "--warmup auto does not suit %s, whose requests differ too much for its "
                      "latency to settle; give a time, or leave it out",
                      plan->workload.name);
    if (!resumes || !demands.sizes_its_set)
        choose_load_and_times(plan, demands);
    if (demands.sizes_its_set)
        return check_has_window(plan, error) && (resumes || check_time_limit(plan, error)) &&
               fit_set(plan, resumes, error);
    return fit_side_files(plan, error);
}

bool task_check_limits_apply(struct plan *plan, struct error *error)
{
    const struct demands demands = workload_demands(&plan->workload);
    if (demands.is_a_task || demands.sizes_its_set || plan->options.command == COMMAND_SEARCH)
        return true;
    if (!plan->options.types_a_limit) {
        if (plan->options.time_limit_ns)
            strings_addf(&plan->notices,
                         "TIME_LIMIT is ignored, since it does not apply to a run of %s",
                         plan->workload.name);
        return true;
    }
    return refuse(
        error, "no-effect",
        "--time-limit and --max-space do not apply to a run of %s; set its time with --warmup and "
        "--runtime, and its space with --dataset-per-job, or %s",
        plan->workload.name,
        plan->options.command == COMMAND_PLAN ? "add --search to plan a search" : "use search");
}
