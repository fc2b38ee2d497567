#include "engine/plan/set_size.h"

#include "engine/cluster/cluster.h"
#include "workloads/load_kind.h"
#include "workloads/stored.h"

/* For each second of a time limit. Storage of 150 MB/s writes that in a third of the time, and can
 * then read it so many times. */
#define SET_BYTES_PER_SECOND 50e6
#define PASSES_IN_TIME 1.8

struct set_bounds {
    uint32_t jobs;
    uint64_t time_limit_ns, max_space_bytes;
};

/* For one job, where that has so much room. A power of two makes it likely that the next run finds
 * its set there already. */
static double bytes_within(const struct plan *plan, struct set_bounds bounds, double room_bytes)
{
    const uint64_t usual_bytes = workload_demands(&plan->workload).usual_space_bytes;
    double bytes = room_bytes;
    if (bounds.time_limit_ns)
        bytes = fmin(bytes, SET_BYTES_PER_SECOND * seconds_of(bounds.time_limit_ns) / bounds.jobs);
    if (isfinite(bytes) && (usual_bytes || bytes < (double)plan->workload.full_bytes))
        bytes = exp2(floor(log2(fmax(bytes, 1))));
    if (bounds.max_space_bytes)
        bytes = fmin(bytes, (double)bounds.max_space_bytes / bounds.jobs);
    if (usual_bytes && !(bounds.max_space_bytes && plan->options.types_a_limit))
        bytes = fmin(bytes, (double)usual_bytes);
    return bytes;
}

static bool would_use(const struct plan *plan, double bytes, const struct set_listing *set)
{
    struct workload workload = plan->workload;
    return workload_resize(&workload, (uint64_t)fmin(bytes, 0x1p62), IGNORED) &&
           text_equal(layout_set_name(&workload).text, set->name);
}

/* The space of an earlier set counts as free if that very set is then chosen again. Otherwise each
 * run would choose a smaller size than the last. */
static double bytes_on_site(const struct plan *plan, const struct site *site,
                            struct set_bounds bounds)
{
    double jobs_here = 0;
    for (uint32_t job = 0; job < bounds.jobs; job++) {
        const struct site *holder = plan_site_holding(plan, job);
        jobs_here += holder && holder->filesystem_id == site->filesystem_id;
    }
    const double share = (bounds.max_space_bytes ? MAX_SPACE_SHARE : USUAL_SPACE_SHARE) / jobs_here;
    const double free_bytes = plan_free_bytes(plan, site);
    double bytes = bytes_within(plan, bounds, share * free_bytes);
    AUTO(set_listings) sets = {0};
    plan->store->list_sets(site->path, &plan->options.store, &sets, IGNORED);
    EACH(set, sets) {
        const double with_it =
            bytes_within(plan, bounds, share * (free_bytes + (double)set->holdings.bytes));
        if (with_it > bytes && would_use(plan, with_it, set))
            bytes = with_it;
    }
    return bytes;
}

bool all_ranks_size_set(struct plan *plan, uint32_t top_load, uint64_t time_limit_ns,
                        uint64_t max_space_bytes, struct error *error)
{
    struct workload *workload = &plan->workload;
    const bool has_full_size = !workload_demands(workload).usual_space_bytes;
    const struct set_bounds bounds = {workload_jobs(workload, top_load), time_limit_ns,
                                      max_space_bytes};
    double bytes = bytes_within(plan, bounds, INFINITY);
    for (size_t i = 0; i < plan->site_count; i++)
        bytes = fmin(bytes, bytes_on_site(plan, &plan->sites[i], bounds));
    bytes = all_ranks_min(bytes);
    const bool is_whole = has_full_size && bytes >= (double)workload->full_bytes;
    if (has_full_size && !is_whole && bytes < (double)layout_min_bytes(workload))
        return refuse(error, "does-not-fit",
                      "%s needs at least %s for each job, but there is room for only %s; free some "
                      "space, raise --max-space, or lower --load",
                      workload->name, format_size((double)layout_min_bytes(workload)).text,
                      format_size(bytes).text);
    /* A sweep sizes a set again, once it knows the room on its devices. */
    plan->options.dataset_per_job_bytes = is_whole ? 0 : (uint64_t)bytes;
    const bool is_resized =
        workload_resize(workload, is_whole ? workload->full_bytes : (uint64_t)bytes, error);
    plan_choose_eviction(plan);
    return is_resized;
}

uint64_t set_size_time_ns(const struct plan *plan)
{
    const struct loads loads = plan->options.loads;
    double passes = 0;
    EACH(load, loads)
        passes += (double)*load / loads.items[loads.count - 1];
    if (!workload_demands(&plan->workload).is_a_task || passes <= PASSES_IN_TIME)
        return plan->options.time_limit_ns;
    return (uint64_t)((double)plan->options.time_limit_ns * PASSES_IN_TIME / passes);
}
