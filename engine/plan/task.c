#include "engine/plan/task.h"

#include "engine/cluster/cluster.h"
#include "workloads/load_kind.h"

/* Of a time limit. The rest is for starting and ending each point. */
#define WORKING_SHARE 0.9

/* The jobs share the side files equally, so at some load one file system has the largest share. */
static double room_for_side_files(const struct plan *plan, const struct site *site)
{
    const struct filesystem *filesystem = &site->filesystem;
    const struct loads loads = plan->options.loads;
    const double free_bytes = filesystem->in_memory
                                  ? fmin(filesystem->free_bytes, plan->resources.free_memory_bytes)
                                  : filesystem->free_bytes;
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

bool all_ranks_fit_task(struct plan *plan, struct error *error)
{
    struct run_options *options = &plan->options;
    const struct demands demands = workload_demands(&plan->workload);
    if (!demands.is_a_task)
        return true;
    if (options->command == COMMAND_SEARCH)
        return refuse(
            error, "no-effect",
            "%s measures how long its work takes, so it has no highest load to search for; use "
            "aiload run, with several loads if you want, as in --load \"1 2 4 8\"",
            plan->workload.name);
    plan->usual_load = demands.usual_load;
    if (options->has_no_load && demands.usual_load)
        options->loads = (struct loads){&plan->usual_load, 1};
    options->warmup_ns = 0;
    const uint64_t share_ns =
        (uint64_t)(WORKING_SHARE * (double)options->time_limit_ns) / options->loads.count;
    if (options->time_limit_ns)
        options->runtime_ns = MAX(NS_PER_S, options->runtime_origin == FROM_OPTION
                                                ? MIN(options->runtime_ns, share_ns)
                                                : share_ns);
    double room_bytes = options->max_space_bytes ? (double)options->max_space_bytes : INFINITY;
    for (size_t i = 0; i < plan->site_count; i++)
        room_bytes = fmin(room_bytes, room_for_side_files(plan, &plan->sites[i]));
    workload_fit_to_space(&plan->workload, all_ranks_min(room_bytes));
    const double needed_bytes = side_files_bytes(workload_demands(&plan->workload).side);
    if (options->max_space_bytes && needed_bytes > (double)options->max_space_bytes)
        return refuse(error, "does-not-fit",
                      "--max-space is %s, but %s needs at least %s; raise --max-space",
                      format_size((double)options->max_space_bytes).text, plan->workload.name,
                      format_size(needed_bytes).text);
    return true;
}

bool task_check_limits_apply(struct plan *plan, struct error *error)
{
    if (workload_demands(&plan->workload).is_a_task || plan->options.command == COMMAND_SEARCH)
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
