#include "engine/sizing/search_limits.h"

#include "config/limits.h"
#include "config/settings.h"
#include "engine/cluster/cluster.h"
#include "engine/plan/preflight.h"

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
#define LEAST_JOBS_OF_ROOM 128
#define JOBS_OF_ROOM_PER_CPU 16
#define JOB_BYTES_PER_S 1e8
#define MOST_WEIGHT 16 /* so that there is room for eight of any accelerator */

static uint64_t whole_seconds_ns(double seconds, double least, double most)
{
    return (uint64_t)fmax(least, fmin(most, floor(seconds))) * NS_PER_S;
}

static bool fit_windows(struct search_limits *limits, struct plan *plan, struct error *error)
{
    struct run_spec *spec = &plan->spec;
    const struct settings *settings = spec->settings;
    const double limit_s = seconds_of(settings->time_limit_ns);
    if (limit_s > 0 && !settings_typed(settings, SETTING(warmup_ns)))
        spec->warmup_ns =
            MIN(spec->warmup_ns, whole_seconds_ns(limit_s * CONFIRMATION_SHARE / 4, 1, INFINITY));
    if (limit_s > 0 && !settings_typed(settings, SETTING(runtime_ns)))
        spec->runtime_ns = MIN(spec->runtime_ns,
                               whole_seconds_ns(limit_s * CONFIRMATION_SHARE * 3 / 4, 2, INFINITY));
    const double probe_s =
        limit_s > 0 ? limit_s * PROBE_SHARE : seconds_of(spec->warmup_ns + spec->runtime_ns) / 15;
    limits->probe_warmup_ns =
        MIN(spec->warmup_ns, whole_seconds_ns(probe_s / 4, limit_s > 0 ? 0 : 1, 10));
    limits->probe_runtime_ns =
        MIN(spec->runtime_ns, whole_seconds_ns(probe_s - seconds_of(limits->probe_warmup_ns),
                                               limit_s > 0 ? 1 : 4, 30));
    limits->probe_runtime_ns = MAX(limits->probe_runtime_ns, least_training_ns(&plan->workload));
    if (!settings_typed(settings, SETTING(runtime_ns)))
        spec->runtime_ns = MAX(spec->runtime_ns, least_training_ns(&plan->workload));
    const double checkpoints_s = plan_checkpoint_seconds(plan, ASSUMED_BYTES_PER_S);
    const double least_s =
        checkpoints_s + seconds_of(limits->probe_warmup_ns + limits->probe_runtime_ns +
                                   spec->warmup_ns + spec->runtime_ns);
    return limit_s == 0 || least_s < limit_s ||
           refuse(error,
                  "--time-limit is %s, but one probe and the confirming point take %s%s; raise it, "
                  "or lower --warmup and --runtime",
                  format_duration(limit_s).text, format_duration(least_s).text,
                  checkpoints_s > 0 ? " with checkpoints at 1 GB/s" : "");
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
static double bytes_for_a_job(const struct plan *plan, double room_bytes)
{
    const struct settings *settings = plan->spec.settings;
    const double weight = fmax(1, workload_demand_bytes_per_s(&plan->workload) / JOB_BYTES_PER_S);
    const double jobs =
        settings->max_load
            ? (double)settings->max_load
            : fmax(LEAST_JOBS_OF_ROOM, JOBS_OF_ROOM_PER_CPU * all_ranks_sum(plan->resources.cpus)) /
                  fmin(weight, MOST_WEIGHT);
    const double space_bytes =
        fmin(room_bytes, settings->max_space_bytes ? (double)settings->max_space_bytes : INFINITY) -
        layout_checkpoint_bytes(&plan->workload);
    const double bytes = all_ranks_least(
        fmin(space_bytes / jobs, settings->time_limit_ns ? weight * BYTES_PER_JOB_AND_SECOND *
                                                               seconds_of(settings->time_limit_ns)
                                                         : INFINITY));
    const double apt_bytes =
        fmin((double)layout_least_apt_bytes(&plan->workload), all_ranks_least(space_bytes));
    /* A power of two, so that the next search is likely to find its set already there. */
    return bytes >= (double)plan->workload.full_bytes
               ? bytes
               : fmax(exp2(floor(log2(fmax(bytes, 1)))), apt_bytes);
}

bool search_limits_fit_dataset(struct plan *plan, struct error *error)
{
    const double room_bytes = set_reserve_aside(plan);
    const struct settings *settings = plan->spec.settings;
    struct workload *workload = &plan->workload;
    if ((settings->time_limit_ns || settings->max_space_bytes) &&
        !settings_given(settings, SETTING(dataset_per_job_bytes))) {
        const double bytes = bytes_for_a_job(plan, room_bytes);
        if (bytes < (double)workload->full_bytes)
            plan->spec.dataset_per_job_bytes = MAX((uint64_t)bytes, layout_least_bytes(workload));
        if (plan->spec.dataset_per_job_bytes &&
            !layout_resize(workload, plan->spec.dataset_per_job_bytes, error))
            return false;
    }
    if (layout_job_bytes(workload) < workload->full_bytes &&
        !settings_given(settings, SETTING(io)) && !plan_stays_buffered(plan))
        all_ranks_set_io(plan, IO_DIRECT);
    plan_choose_eviction(plan);
    return true;
}

static double space_for(const struct workload *workload, uint32_t load)
{
    return (double)(layout_job_bytes(workload) + layout_scratch_bytes(workload)) * load +
           layout_checkpoint_bytes(workload);
}

static enum limit obstacle_at(const struct plan *plan, struct census census, uint32_t load)
{
    const struct settings *settings = plan->spec.settings;
    if (load > (settings->max_load ? settings->max_load : MAX_JOBS))
        return LIMIT_MAX_LOAD;
    if (settings->max_space_bytes &&
        space_for(&plan->workload, load) > (double)settings->max_space_bytes)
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

static void find_cap(struct search_limits *limits, const struct plan *plan)
{
    AUTO_FREE struct census census = all_ranks_take_census(plan, MAX_JOBS);
    uint32_t too_high = 2;
    for (limits->cap = 1; obstacle_at(plan, census, too_high) == LIMIT_NONE; too_high *= 2)
        limits->cap = too_high;
    while (limits->cap + 1 < too_high) {
        const uint32_t middle = (limits->cap + too_high) / 2;
        *(obstacle_at(plan, census, middle) != LIMIT_NONE ? &too_high : &limits->cap) = middle;
    }
    /* The client with the least room decides. */
    limits->cap = (uint32_t)all_ranks_least(limits->cap);
    const enum limit obstacle = obstacle_at(plan, census, limits->cap + 1);
    limits->capped_by = (enum limit)all_ranks_least(obstacle ? obstacle : LIMIT_CAPACITY);
}

bool search_limits_fit(struct search_limits *limits, struct plan *plan, struct error *error)
{
    const struct settings *settings = plan->spec.settings;
    plan->workload.limits.max_latency_ms = settings->max_latency_ms;
    plan->workload.limits.max_p99_ms = settings->max_p99_ms;
    if (!fit_windows(limits, plan, error) || !search_limits_fit_dataset(plan, error))
        return false;
    const double job_bytes = space_for(&plan->workload, 1);
    if (settings->max_space_bytes && (double)settings->max_space_bytes < job_bytes)
        return refuse(error, "--max-space is %s, but one job needs %s%s",
                      format_size((double)settings->max_space_bytes).text,
                      format_size(job_bytes).text,
                      plan->workload.checkpoint.size_bytes ? " with its checkpoints" : "");
    find_cap(limits, plan);
    limits->most_seconds = ceil(plan_checkpoint_seconds(plan, ASSUMED_BYTES_PER_S)) +
                           (2 * floor(log2(limits->cap)) + 3) *
                               seconds_of(limits->probe_warmup_ns + limits->probe_runtime_ns) +
                           seconds_of(plan->spec.warmup_ns + plan->spec.runtime_ns);
    if (settings->time_limit_ns)
        limits->most_seconds = fmin(limits->most_seconds, seconds_of(settings->time_limit_ns));
    return true;
}

struct search_facts search_limits_facts(const struct search_limits *limits)
{
    return (struct search_facts){seconds_of(limits->probe_warmup_ns),
                                 seconds_of(limits->probe_runtime_ns), limits->cap,
                                 limits->capped_by, .seconds = NAN};
}
