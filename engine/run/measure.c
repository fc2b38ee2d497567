#include "engine/run/measure.h"

#include "engine/cluster/cluster.h"
#include "engine/cluster/merge.h"
#include "engine/host/drive_counters.h"
#include "engine/host/metadata_cache.h"
#include "engine/plan/budget.h"
#include "engine/run/files.h"
#include "engine/run/window_loop.h"
#include "workloads/random.h"

static void try_counters(struct testbed *testbed, struct job_sets jobs)
{
    const struct plan *plan = testbed->plan;
    EACH(job, jobs) {
        const struct site *site = &plan->sites[plan_site_of(plan, job->job)];
        if (testbed->why_no_cache_share || strings_contain(&testbed->tried_sites, site->path))
            continue;
        char file[LAYOUT_PATH_SIZE];
        layout_file_path(&plan->workload, (struct stream_id){.job = job->job}, 0, file);
        strings_add(&testbed->tried_sites, site->path);
        testbed->why_no_cache_share = plan->store->why_no_cache_share(site, job->set, file);
    }
}

/* What this client saw of a point. */
struct observation {
    struct populate_outcome populated;
    uint64_t discarded_errors; /* of an attempt before this one, on all clients */
    struct tally *tally;
    struct window_outcome time;
    struct storage_work work;
    struct measurement measurement; /* it points into the members above */
};

/* Each point walks the files its own way, or caches below would hold what it is about to read. */
static struct op_forecast forecast_of(const struct testbed *testbed,
                                      const struct point_order *order)
{
    const uint64_t turn = order->slicing ? order->slicing->turn : testbed->points_begun;
    return (struct op_forecast){order->workload, testbed->plan->options.seed ^ random_mix(turn),
                                order->slicing ? order->slicing->variant : 0,
                                MAX(order->warmup_ns, order->max_warmup_ns) + order->runtime_ns};
}

static struct point_setup setup_of(const struct testbed *testbed, const struct point_order *order,
                                   const struct budget *budget, struct job_sets sharing)
{
    const struct plan *plan = testbed->plan;
    const struct op_forecast forecast = forecast_of(testbed, order);
    return (struct point_setup){.workload = order->workload,
                                .backend = plan->path_choice.backend,
                                .clock = &real_clock,
                                .placement = &plan->placement,
                                .pools = budget->pools,
                                .max_threads = budget->max_threads,
                                .dedicated_pools = budget->dedicated_pools,
                                .has_lanes = budget->lanes > 0,
                                .lane_bytes = budget->lane_bytes,
                                .sharing = sharing,
                                .footprints = *testbed->footprints,
                                .seed = forecast.seed,
                                .walk = forecast.walk,
                                .load = order->load,
                                .warmup_ns = order->warmup_ns,
                                .runtime_ns = order->runtime_ns,
                                .is_slice = order->slicing && !order->is_probe,
                                .verify = plan->options.verify,
                                .is_direct = plan->options.io == IO_DIRECT,
                                .is_probe = order->is_probe};
}

static void note_measurement(const struct testbed *testbed, const struct point_order *order,
                             const struct generator *generator, struct observation *seen)
{
    const struct window *window = &seen->time.window;
    seen->measurement =
        (struct measurement){.workload = order->workload,
                             .tally = seen->tally,
                             .seconds = seen->time.seconds.items,
                             .why_no_cache_share = testbed->why_no_cache_share,
                             .placed = testbed->plan->placement.count > 0,
                             .load = order->load,
                             .warmup_s = seconds_of(window->start_ns - window->warmup_ns),
                             .window_s = seconds_of(window_measured_ns(window)),
                             .started = seen->time.started};
    EACH(load, generator->loads)
        if (load->kind->fill)
            load->kind->fill(load, window, seen->time.seconds, &seen->measurement);
}

static bool run_generator(struct testbed *testbed, const struct point_order *order,
                          struct job_sets jobs, struct observation *seen, struct error *error)
{
    const struct plan *plan = testbed->plan;
    const struct budget budget = budget_for(plan, order->workload, (uint32_t)jobs.count);
    AUTO_FREE struct job_sets sharing = files_find_sharing_jobs(testbed, order);
    const struct point_setup setup = setup_of(testbed, order, &budget, sharing);
    resources_reserve_descriptors(
        (uint64_t)fmin(budget.descriptors + budget.max_threads, plan->resources.descriptors));
    const struct huge_pages pages_before = buffer_huge_pages();

    AUTO(generator) generator = {0};
    struct sampler *sampler = sampler_start(plan->mounts, error);
    bool good = sampler && generator_launch(&generator, &setup, jobs, seen->tally, error);
    if (good && plan->options.cold_metadata)
        good = metadata_cache_drop(error);
    good = all_ranks_agree(good, error) &&
           window_loop_run(testbed, &generator, sampler, order, &seen->time, error);
    if (good) {
        struct usage *usage = &seen->measurement.usage;
        note_measurement(testbed, order, &generator, seen);
        seen->work = sampler_finish(sampler, &plan->resources, usage);
        generator_collect(&generator, seen->tally);
        usage->huge_pages_wanted = buffer_huge_pages().wanted - pages_before.wanted;
        usage->huge_pages_granted = buffer_huge_pages().granted - pages_before.granted;
    }
    sampler_free(sampler);
    return good;
}

static void sum_up(const struct point_order *order, struct job_sets jobs,
                   const struct observation *seen, struct point *point)
{
    all_ranks_merge_point(&seen->measurement, (uint32_t)jobs.count, seen->work, point);
    const char *monitor_error = seen->time.monitor_error.message;
    point->monitor_error = *monitor_error ? xstrdup(monitor_error) : NULL;
    point->populating.bytes = (uint64_t)all_ranks_sum((double)seen->populated.written_bytes);
    point->populating.rebuilt_files =
        (uint64_t)all_ranks_sum((double)seen->populated.damaged_files);
    point->populating.discarded_errors = seen->discarded_errors;
    point->populating.seconds = all_ranks_max(seen->populated.seconds);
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
        if (!testbed->plan->store->flush(&testbed->sets[i], error))
            return false;
    if (cost) {
        cost->seconds = seconds_of(clock_now_ns() - started_ns);
        cost->bytes = drives_written_bytes(testbed->plan->mounts) - before_bytes;
    }
    return true;
}

static bool prepare_scratch(const struct store *store, const struct workload *workload,
                            struct job_sets jobs, struct error *error)
{
    EACH(job, jobs)
        if (!store->prepare_scratch(job->set, workload, job->job, error))
            return false;
    return true;
}

static bool run_and_audit(struct testbed *testbed, const struct point_order *order,
                          struct job_sets jobs, struct observation *seen, struct error *error)
{
    if (!all_ranks_agree(prepare_scratch(testbed->plan->store, order->workload, jobs, error),
                         error))
        return false;
    if (order->slicing && !flush(testbed, NULL, error))
        return false;
    if (!run_generator(testbed, order, jobs, seen, error))
        return false;
    if (order->slicing && !flush(testbed, &order->slicing->flush, error))
        return false;
    return files_audit(testbed, order, jobs, seen->tally, error);
}

static bool observe(struct testbed *testbed, const struct point_order *order, struct job_sets jobs,
                    struct observation *seen, struct error *error)
{
    seen->tally = tally_new(order->workload->component_count);
    try_counters(testbed, jobs);
    const bool good = run_and_audit(testbed, order, jobs, seen, error);
    if (workload_demands(order->workload).side.bytes || layout_scratch_files(order->workload))
        EACH(job, jobs)
            testbed->plan->store->clear_scratch(job->set, job->job, testbed->observer);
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
                                struct job_sets jobs, struct observation *seen, struct error *error)
{
    const bool trusts = files_are_trusted(testbed, jobs);
    const struct testbed_mark mark = testbed_mark(testbed);
    const struct op_forecast forecast = forecast_of(testbed, order);
    EACH(job, jobs)
        footprints_foresee(*testbed->footprints, &forecast, job->job);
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
        observer_say(
            testbed->observer,
            "%s found damaged files in the data set, so it is measured again [point-repeated]",
            order->title);
    const double errors = all_ranks_sum((double)seen->tally->errors);
    observation_free(seen);
    seen->discarded_errors = (uint64_t)errors;
    return all_ranks_agree(testbed_rewind(testbed, mark, error), error) &&
           files_make_ready(testbed, order, jobs, &seen->populated, error) &&
           observe(testbed, order, jobs, seen, error);
}

static struct bucket_traffic traffic_so_far(const struct store *store)
{
    return store->count_traffic ? store->count_traffic() : (struct bucket_traffic){0};
}

static uint64_t all_ranks_since(uint64_t before, uint64_t now)
{
    return (uint64_t)all_ranks_sum((double)(now - before));
}

static struct bucket_traffic all_ranks_traffic_since(const struct store *store,
                                                     struct bucket_traffic before)
{
    struct bucket_traffic sum = traffic_so_far(store);
    if (!store->count_traffic)
        return sum;
    struct requests *requests = &sum.requests;
    for (enum request_kind kind = 0; kind < REQUEST_KIND_COUNT; kind++)
        requests->of_kind[kind] =
            all_ranks_since(before.requests.of_kind[kind], requests->of_kind[kind]);
    requests->retries = all_ranks_since(before.requests.retries, requests->retries);
    requests->throttled = all_ranks_since(before.requests.throttled, requests->throttled);
    sum.read_bytes = all_ranks_since(before.read_bytes, sum.read_bytes);
    sum.write_bytes = all_ranks_since(before.write_bytes, sum.write_bytes);
    return sum;
}

bool measure_point(struct testbed *testbed, const struct point_order *given, struct point *point,
                   struct error *error)
{
    struct point_order fitted = *given;
    const struct point_order *order = &fitted;
    fitted.runtime_ns =
        plan_runtime_at(testbed->plan, given->load, given->warmup_ns, given->runtime_ns,
                        given->slicing ? given->is_probe : plan_may_lengthen(testbed->plan));
    AUTO_FREE struct job_sets jobs = files_own_jobs(testbed, order->load);
    AUTO(observation) seen = {0};
    const struct bucket_traffic before = traffic_so_far(testbed->plan->store);
    const bool observed = order->follows_at_once
                              ? observe(testbed, order, jobs, &seen, error)
                              : observe_whole_files(testbed, order, jobs, &seen, error);
    if (!observed)
        return false;
    sum_up(order, jobs, &seen, point);
    point->all_requests = all_ranks_traffic_since(testbed->plan->store, before);
    /* The next slice may be another variant's, which reaches the same files and knows nothing of
     * this one. */
    return !order->slicing || point->errors ||
           (files_make_ready(testbed, order, jobs, &seen.populated, error) &&
            flush(testbed, NULL, error));
}
