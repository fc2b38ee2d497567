#include "engine/run/measure.h"

#include "engine/cluster/cluster.h"
#include "engine/cluster/merge.h"
#include "engine/dataset/scratch.h"
#include "engine/host/drive_counters.h"
#include "engine/host/metadata_cache.h"
#include "engine/io/buffer.h"
#include "engine/io/clock.h"
#include "engine/plan/budget.h"
#include "engine/run/files.h"
#include "engine/run/window_loop.h"
#include "workloads/random.h"

static char *why_no_cache_share(const struct plan *plan, const struct site *site,
                                const struct job_site *job)
{
    char path[LAYOUT_PATH_SIZE];
    layout_file_path(&plan->workload, (struct stream_id){.job = job->job}, 0, path);
    if (site->filesystem.in_memory)
        return xasprintf("the file system of %s is memory-backed", site->path);
    if (site->mount->dax)
        return xasprintf("%s is on a DAX mount, which has no page cache", site->path);
    const enum read_counting counting =
        text_equal(site->mount->type, "zfs")
            ? CACHE_HITS_COUNTED_TOO
            : filesystem_try_counting(job->set->dir_fd, path, plan->spec.io == IO_DIRECT);
    if (counting == CACHE_HITS_COUNTED_TOO)
        return xasprintf(
            "the file system of %s counts reads from a cache of its own as reads from storage",
            site->path);
    return counting == READS_COUNTED
               ? NULL
               : xasprintf("an uncached trial read on %s did not move the kernel's I/O counters",
                           site->path);
}

static void try_counters(struct testbed *testbed, const struct job_site *jobs, size_t job_count)
{
    for (size_t i = 0; i < job_count && !testbed->why_no_cache_share; i++) {
        const struct site *site = &testbed->plan->sites[plan_site_of(testbed->plan, jobs[i].job)];
        if (strings_contain(&testbed->tried_sites, site->path))
            continue;
        strings_add(&testbed->tried_sites, site->path);
        testbed->why_no_cache_share = why_no_cache_share(testbed->plan, site, &jobs[i]);
    }
}

/* What this client saw of a point. */
struct observation {
    struct populate_outcome populated;
    uint64_t discarded_errors; /* of an attempt before this one, on all clients */
    struct tally *tally;
    struct window_outcome time;
    struct usage usage;
    struct storage_work work;
    struct checkpoints checkpoints;
};

static bool launch(const struct testbed *testbed, const struct point_order *order,
                   const struct point_setup *setup, struct job_targets jobs,
                   struct generator *generator, struct checkpoints *checkpoints,
                   struct error *error)
{
    if (order->workload->checkpoint.size_bytes && !order->is_probe) {
        checkpoints->own = checkpointer_new(setup, jobs, order->load, error);
        if (!checkpoints->own)
            return false;
    }
    return generator_launch(generator, setup, jobs, error) &&
           (!testbed->plan->spec.settings->cold_metadata || metadata_cache_drop(error));
}

/* Each point walks the files its own way, or caches below would hold what it is about to read. */
static struct op_forecast forecast_of(const struct testbed *testbed,
                                      const struct point_order *order)
{
    const uint64_t turn = order->slicing ? order->slicing->turn : testbed->points_begun;
    return (struct op_forecast){
        order->workload, testbed->plan->spec.settings->seed ^ random_mix(turn),
        order->slicing ? order->slicing->variant : 0, order->warmup_ns + order->runtime_ns};
}

static bool run_generator(struct testbed *testbed, const struct point_order *order,
                          const struct own_jobs *jobs, struct observation *seen,
                          struct error *error)
{
    const struct plan *plan = testbed->plan;
    const struct op_forecast forecast = forecast_of(testbed, order);
    const struct budget budget = budget_for(plan, order->workload, jobs->count);
    AUTO_FREE struct job_targets sharing = files_find_sharing_jobs(testbed, order);
    const struct point_setup setup = {order->workload,
                                      plan->backend,
                                      &real_clock,
                                      &plan->placement,
                                      budget.pools,
                                      budget.most_threads,
                                      budget.training_pools,
                                      budget.lanes > 0,
                                      budget.lane_bytes,
                                      sharing,
                                      *testbed->footprints,
                                      forecast.seed,
                                      forecast.walk,
                                      plan->spec.settings->verify,
                                      .is_direct = plan->spec.io == IO_DIRECT};
    resources_reserve_descriptors(
        (uint64_t)fmin(budget.descriptors + budget.most_threads, plan->resources.descriptors));
    const struct huge_pages pages_before = buffer_huge_pages();
    AUTO(generator) generator = {0};
    seen->checkpoints.tally = seen->tally;
    seen->checkpoints.figures = (struct checkpoint_figures){
        .bytes = order->workload->checkpoint.size_bytes, .restore_seconds = NAN};
    struct sampler *sampler = sampler_start(plan->mounts, error);
    const bool good =
        all_ranks_agree(sampler && launch(testbed, order, &setup,
                                          (struct job_targets){jobs->targets, jobs->count},
                                          &generator, &seen->checkpoints, error),
                        error) &&
        window_loop_run(testbed, (struct machinery){&generator, sampler, &seen->checkpoints}, order,
                        &seen->time, error);
    if (good) {
        seen->work = sampler_finish(sampler, &plan->resources, &seen->usage);
        generator_collect(&generator, seen->tally);
        const struct huge_pages pages = buffer_huge_pages();
        seen->usage.huge_pages_wanted = pages.wanted - pages_before.wanted;
        seen->usage.huge_pages_granted = pages.granted - pages_before.granted;
    }
    sampler_free(sampler);
    checkpointer_free(seen->checkpoints.own);
    return good;
}

static void sum_up(const struct testbed *testbed, const struct point_order *order,
                   const struct own_jobs *jobs, const struct observation *seen, struct point *point)
{
    const struct measurement own = {.workload = order->workload,
                                    .tally = seen->tally,
                                    .seconds = seen->time.seconds.items,
                                    .checkpoint = seen->checkpoints.figures,
                                    .usage = seen->usage,
                                    .why_no_cache_share = testbed->why_no_cache_share,
                                    .placed = testbed->plan->placement.count > 0,
                                    .load = order->load,
                                    .warmup_s = seen->time.warmup_s,
                                    .window_s = seen->time.window_s,
                                    .started = seen->time.started};
    all_ranks_merge_point(&own, jobs->count, seen->work, point);
    const char *monitor_error = seen->time.monitor_error.message;
    point->monitor_error = *monitor_error ? xstrdup(monitor_error) : NULL;
    point->populating.bytes = (uint64_t)all_ranks_sum((double)seen->populated.written_bytes);
    point->populating.rebuilt_files =
        (uint64_t)all_ranks_sum((double)seen->populated.damaged_files);
    point->populating.discarded_errors = seen->discarded_errors;
    point->populating.seconds = all_ranks_most(seen->populated.seconds);
    if (order->test)
        fields_copy(&baseline_test_fields, &point->test, order->test);
}

/* Around a slice, so that it pays for all that it wrote and for nothing else. `cost` may be NULL.
 */
static bool flush(const struct testbed *testbed, struct flush *cost, struct error *error)
{
    const double before_bytes = drives_written_bytes(testbed->plan->mounts);
    const uint64_t started_ns = clock_now_ns();
    for (size_t i = 0; i < testbed->plan->site_count; i++)
        if (syncfs(testbed->sets[i].dir_fd) < 0)
            return fail(error, "cannot sync %s: %s", testbed->sets[i].path, strerror(errno));
    if (cost) {
        cost->seconds = seconds_of(clock_now_ns() - started_ns);
        cost->bytes = drives_written_bytes(testbed->plan->mounts) - before_bytes;
    }
    return true;
}

static bool observe(struct testbed *testbed, const struct point_order *order,
                    const struct own_jobs *jobs, struct observation *seen, struct error *error)
{
    const struct job_site *end = jobs->sites + jobs->count;
    seen->tally = tally_new(order->workload->component_count);
    try_counters(testbed, jobs->sites, jobs->count);
    const bool good =
        all_ranks_agree(ALL(for (const struct job_site *job = jobs->sites; job < end; job++),
                            scratch_prepare(job->set, order->workload, job->job, error)),
                        error) &&
        (!order->slicing || flush(testbed, NULL, error)) &&
        run_generator(testbed, order, jobs, seen, error) &&
        (!order->slicing || flush(testbed, &order->slicing->flush, error)) &&
        files_audit(testbed, order, jobs, seen->tally, error);
    if (order->workload->checkpoint.size_bytes || layout_scratch_files(order->workload))
        for (const struct job_site *job = jobs->sites; job < end; job++)
            scratch_clear_job(job->set, job->job);
    return good;
}

/* Leaves what was populated. */
static void observation_free(struct observation *seen)
{
    free(seen->tally);
    free(seen->time.seconds.items);
    drives_free(&seen->work.drives);
    nfs_traffics_free(&seen->work.nfs);
    *seen = (struct observation){.populated = seen->populated};
}

/* A file that was taken on trust may have been spoiled before the point began, which is no finding
 * about that point. It is then rebuilt, and the point is measured anew. */
static bool observe_whole_files(struct testbed *testbed, const struct point_order *order,
                                const struct own_jobs *jobs, struct observation *seen,
                                struct error *error)
{
    const bool trusts = files_are_trusted(testbed, jobs);
    const struct testbed_mark mark = testbed_mark(testbed);
    const struct op_forecast forecast = forecast_of(testbed, order);
    for (uint32_t i = 0; i < jobs->count; i++)
        footprints_foresee(*testbed->footprints, &forecast, jobs->sites[i].job);
    if (!files_make_ready(testbed, order, jobs, &seen->populated, error))
        return false;
    const uint64_t began_utc_ns = clock_utc_ns();
    if (!observe(testbed, order, jobs, seen, error))
        return false;
    if (!all_ranks_any(seen->tally->damaged_files || seen->tally->errors))
        return true;
    bool were_spoiled = false;
    if (trusts &&
        !files_were_spoiled_before(testbed, order, jobs, began_utc_ns, &were_spoiled, error))
        return false;
    footprints_free(testbed->footprints);
    if (!were_spoiled)
        return true;
    if (cluster_leads())
        observer_say(testbed->observer,
                     "%s met files that had been spoiled before it, and is measured again",
                     order->title);
    const double errors = all_ranks_sum((double)seen->tally->errors);
    observation_free(seen);
    seen->discarded_errors = (uint64_t)errors;
    return all_ranks_agree(testbed_rewind(testbed, mark, error), error) &&
           files_make_ready(testbed, order, jobs, &seen->populated, error) &&
           observe(testbed, order, jobs, seen, error);
}

bool measure_point(struct testbed *testbed, const struct point_order *order, struct point *point,
                   struct error *error)
{
    AUTO(own_jobs) jobs = own_jobs_of(testbed, order->load);
    AUTO(observation) seen = {0};
    if (!observe_whole_files(testbed, order, &jobs, &seen, error))
        return false;
    sum_up(testbed, order, &jobs, &seen, point);
    /* The next slice may be another variant's, which reaches the same files and knows nothing of
     * this one. */
    return !order->slicing || point->errors ||
           (files_make_ready(testbed, order, &jobs, &seen.populated, error) &&
            flush(testbed, NULL, error));
}
