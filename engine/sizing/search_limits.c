#include "engine/sizing/search_limits.h"

#include "config/limits.h"
#include "engine/cluster/cluster.h"
#include "engine/plan/preflight.h"
#include "engine/plan/set_size.h"

/* Shares of a time limit: some 18 probes, two confirmations, and the rest for populating. */
#define PROBE_SHARE 0.02
#define CONFIRMATION_SHARE 0.15
/* A search populates up to twice the load that it finds. Storage that reads 100 MB/s a job is
 * taken to write a third of that, in 30% of the time. */
#define BYTES_PER_JOB_AND_SECOND 5e6
/* A file system slows down as it fills. */
#define RESERVE_SHARE 0.05
/* A shrunken set leaves room for more jobs than the CPUs are likely to drive, so that space does
 * not end the search. */
#define MIN_JOBS_OF_ROOM 128
#define JOBS_OF_ROOM_PER_CPU 16
#define JOB_BYTES_PER_S 1e8
/* A trace that is over sooner could pass on what its queues hold. */
#define MIN_TRACE_WINDOW_NS (5 * NS_PER_S)
/* Where even a probe that fails must read all of its files. */
#define MAX_TASK_WEIGHT 4
#define MAX_WEIGHT 16 /* so that there is room for eight of any accelerator */

static uint64_t whole_seconds_ns(double seconds, double min, double max)
{
    return (uint64_t)fmax(min, fmin(max, floor(seconds))) * NS_PER_S;
}

static bool fit_windows(struct search_limits *limits, struct plan *plan,
                        const struct search_bounds *bounds, struct error *error)
{
    struct run_options *options = &plan->options;
    const struct demands demands = workload_demands(&plan->workload);
    const double limit_s = seconds_of(bounds->time_limit_ns);
    if (limit_s > 0 && options->warmup_origin != FROM_OPTION)
        options->warmup_ns = MIN(options->warmup_ns,
                                 whole_seconds_ns(limit_s * CONFIRMATION_SHARE / 4, 1, INFINITY));
    if (limit_s > 0 && options->runtime_origin != FROM_OPTION)
        options->runtime_ns =
            MIN(options->runtime_ns,
                whole_seconds_ns(limit_s * CONFIRMATION_SHARE * 3 / 4, 2, INFINITY));
    const double probe_s = limit_s > 0 ? limit_s * PROBE_SHARE
                                       : seconds_of(options->warmup_ns + options->runtime_ns) / 15;
    limits->probe_warmup_ns =
        MIN(options->warmup_ns, whole_seconds_ns(probe_s / 4, limit_s > 0 ? 0 : 1, 10));
    limits->probe_runtime_ns =
        MIN(options->runtime_ns, whole_seconds_ns(probe_s - seconds_of(limits->probe_warmup_ns),
                                                  limit_s > 0 ? 1 : 4, 30));
    limits->probe_runtime_ns = MAX(limits->probe_runtime_ns, demands.min_window_ns);
    if (options->runtime_origin != FROM_OPTION)
        options->runtime_ns = MAX(options->runtime_ns, demands.min_window_ns);
    const double side_s = plan_side_seconds(plan, ASSUMED_BYTES_PER_S);
    const double min_s = side_s + seconds_of(limits->probe_warmup_ns + limits->probe_runtime_ns +
                                             options->warmup_ns + options->runtime_ns);
    if (limit_s == 0 || min_s < limit_s)
        return true;
    return refuse(error, "time-limit-too-short",
                  "--time-limit is %s, but one probe and the confirming point take %s%s; raise it, "
                  "or lower --warmup and --runtime",
                  format_duration(limit_s).text, format_duration(min_s).text,
                  side_s > 0 ? label_of(" with %s at 1 GB/s", demands.side.noun).text : "");
}

/* Keeps a reserve, and returns the room that is left on all the file systems. */
static double set_reserve_aside(struct plan *plan)
{
    double room_bytes = 0;
    for (size_t i = 0; i < plan->site_count; i++) {
        struct filesystem *filesystem = &plan->sites[i].filesystem;
        filesystem->free_bytes -=
            fmin(RESERVE_SHARE * filesystem->total_bytes, filesystem->free_bytes / 2);
        if (filesystem->in_memory)
            filesystem->free_bytes =
                fmin(filesystem->free_bytes, plan->resources.free_memory_bytes / 2);
        room_bytes += plan_is_first_on_device(plan, i) ? filesystem->free_bytes : 0;
    }
    return plan->site_count ? room_bytes : INFINITY;
}

/* The most that a job may have, for the search to fit its limits. The constants are for a job of
 * AI_IMAGE, so an accelerator counts as several. */
static double bytes_for_a_job(const struct plan *plan, const struct search_bounds *bounds,
                              double room_bytes)
{
    const struct demands demands = workload_demands(&plan->workload);
    const double weight = fmax(1, demands.unpaced_bytes_per_s / JOB_BYTES_PER_S);
    const double time_weight = demands.min_job_read_bytes ? fmin(weight, MAX_TASK_WEIGHT) : weight;
    const double jobs =
        bounds->max_load
            ? (double)bounds->max_load
            : fmax(MIN_JOBS_OF_ROOM, JOBS_OF_ROOM_PER_CPU * all_ranks_sum(plan->resources.cpus)) /
                  fmin(weight, MAX_WEIGHT);
    const double space_bytes =
        fmin(room_bytes, bounds->max_space_bytes ? (double)bounds->max_space_bytes : INFINITY) -
        side_files_bytes(demands.side);
    const double bytes = all_ranks_min(
        fmin(space_bytes / jobs, bounds->time_limit_ns ? time_weight * BYTES_PER_JOB_AND_SECOND *
                                                             seconds_of(bounds->time_limit_ns)
                                                       : INFINITY));
    const double apt_bytes =
        fmin((double)layout_min_apt_bytes(&plan->workload), all_ranks_min(space_bytes));
    /* A power of two, so that the next search is likely to find its set already there. */
    return bytes >= (double)plan->workload.full_bytes
               ? bytes
               : fmax(exp2(floor(log2(fmax(bytes, 1)))), apt_bytes);
}

bool search_limits_fit_dataset(struct plan *plan, const struct search_bounds *bounds,
                               struct error *error)
{
    const double room_bytes = set_reserve_aside(plan);
    const struct run_options *options = &plan->options;
    struct workload *workload = &plan->workload;
    const struct demands demands = workload_demands(workload);
    if (demands.load_is_a_rate || (demands.sizes_its_set && options->command != COMMAND_SEARCH))
        return options->dataset_origin != FROM_DEFAULT ||
               all_ranks_size_set(plan, (uint32_t)bounds->max_load, bounds->time_limit_ns,
                                  bounds->max_space_bytes, error);
    if ((bounds->time_limit_ns || bounds->max_space_bytes || demands.sizes_its_set) &&
        options->dataset_origin == FROM_DEFAULT) {
        const double bytes = bytes_for_a_job(plan, bounds, room_bytes);
        if (bytes < (double)workload->full_bytes)
            plan->options.dataset_per_job_bytes = MAX((uint64_t)bytes, layout_min_bytes(workload));
        if (plan->options.dataset_per_job_bytes &&
            !workload_resize(workload, plan->options.dataset_per_job_bytes, error))
            return false;
    }
    if (layout_job_bytes(workload) < workload->full_bytes && options->io_origin == FROM_DEFAULT &&
        !plan_stays_buffered(plan))
        all_ranks_set_io(plan, IO_DIRECT);
    plan_choose_eviction(plan);
    return true;
}

static double space_for(const struct workload *workload, uint32_t load)
{
    return (double)(layout_job_bytes(workload) + layout_scratch_bytes(workload)) *
               workload_jobs(workload, load) +
           side_files_bytes(workload_demands(workload).side);
}

static enum limit obstacle_at(const struct plan *plan, const struct search_bounds *bounds,
                              struct census census, uint32_t load)
{
    if (load > (bounds->max_load ? bounds->max_load : MAX_JOBS))
        return LIMIT_MAX_LOAD;
    if (workload_demands(&plan->workload).can_run_out &&
        workload_window_at(&plan->workload, load, plan->options.warmup_ns).max_ns <
            MIN_TRACE_WINDOW_NS)
        return LIMIT_TRACE_END;
    if (bounds->max_space_bytes &&
        space_for(&plan->workload, load) > (double)bounds->max_space_bytes)
        return LIMIT_CAPACITY;
    AUTO(needs) needs = {0};
    if (!preflight_own_needs(plan, census, load, &needs, IGNORED))
        return LIMIT_GENERATOR;
    EACH(need, needs)
        if (!need->fits)
            return need->resource == NEED_SPACE || need->resource == NEED_INODES ? LIMIT_CAPACITY
                                                                                 : LIMIT_GENERATOR;
    return LIMIT_NONE;
}

void search_limits_find_cap(struct search_limits *limits, const struct plan *plan,
                            const struct search_bounds *bounds)
{
    AUTO_FREE struct census census = all_ranks_take_census(plan, MAX_JOBS);
    uint32_t too_high = 2;
    for (limits->cap = 1; obstacle_at(plan, bounds, census, too_high) == LIMIT_NONE; too_high *= 2)
        limits->cap = too_high;
    while (limits->cap + 1 < too_high) {
        const uint32_t middle = (limits->cap + too_high) / 2;
        if (obstacle_at(plan, bounds, census, middle) == LIMIT_NONE)
            limits->cap = middle;
        else
            too_high = middle;
    }
    /* The client with the least room decides. */
    limits->cap = (uint32_t)all_ranks_min(limits->cap);
    const enum limit obstacle = obstacle_at(plan, bounds, census, limits->cap + 1);
    limits->capped_by = (enum limit)all_ranks_min(obstacle ? obstacle : LIMIT_CAPACITY);
}

/* Where the load is a rate, a low one needs long windows. */
static double seconds_of_first_answer(const struct search_limits *limits, const struct plan *plan)
{
    const struct run_options *options = &plan->options;
    const uint32_t load = MAX(1u, MIN(limits->cap, limits->first_load));
    return seconds_of(
        limits->probe_warmup_ns +
        plan_runtime_at(plan, load, limits->probe_warmup_ns, limits->probe_runtime_ns, true) +
        options->warmup_ns +
        plan_runtime_at(plan, load, options->warmup_ns, options->runtime_ns, true));
}

bool search_limits_fit(struct search_limits *limits, struct plan *plan,
                       const struct search_bounds *bounds, struct error *error)
{
    limits->time_limit_ns = bounds->time_limit_ns;
    limits->first_load = bounds->first_load ? bounds->first_load
                                            : workload_demands(&plan->workload).first_probe_load;
    plan->workload.limits.max_latency_ms = bounds->max_latency_ms;
    plan->workload.limits.max_p99_ms = bounds->max_p99_ms;
    if (!fit_windows(limits, plan, bounds, error) ||
        !search_limits_fit_dataset(plan, bounds, error))
        return false;
    const char *side_noun = workload_demands(&plan->workload).side.noun;
    const double job_bytes = space_for(&plan->workload, 1);
    if (bounds->max_space_bytes && (double)bounds->max_space_bytes < job_bytes)
        return refuse(
            error, "does-not-fit", "--max-space is %s, but one job needs %s%s; raise --max-space",
            format_size((double)bounds->max_space_bytes).text, format_size(job_bytes).text,
            side_noun ? label_of(" with its %s", side_noun).text : "");
    search_limits_find_cap(limits, plan, bounds);
    limits->max_seconds = ceil(plan_side_seconds(plan, ASSUMED_BYTES_PER_S)) +
                          (2 * floor(log2(limits->cap)) + 3) *
                              seconds_of(limits->probe_warmup_ns + limits->probe_runtime_ns) +
                          seconds_of(plan->options.warmup_ns + plan->options.runtime_ns);
    const double least_s = seconds_of_first_answer(limits, plan);
    const double limit_s = bounds->time_limit_ns ? seconds_of(bounds->time_limit_ns) : INFINITY;
    limits->max_seconds = fmin(fmax(limits->max_seconds, least_s), limit_s);
    if (least_s > limit_s)
        return refuse(
            error, "time-limit-too-short",
            "--time-limit is %s, but one probe and the confirming point take %s to hold enough "
            "requests; raise it, or %s",
            format_duration(limit_s).text, format_duration(least_s).text,
            workload_demands(&plan->workload).can_run_out
                ? "start at a busier stretch with --from, which aiload plan shows"
                : "--max-load");
    return true;
}

struct search_facts search_limits_facts(const struct search_limits *limits)
{
    return (struct search_facts){.probe_warmup_s = seconds_of(limits->probe_warmup_ns),
                                 .probe_runtime_s = seconds_of(limits->probe_runtime_ns),
                                 .cap = limits->cap,
                                 .capped_by = limits->capped_by,
                                 .seconds = NAN};
}
