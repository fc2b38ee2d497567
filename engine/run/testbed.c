#include "engine/run/testbed.h"

#include <inttypes.h>

#include "engine/cluster/cluster.h"
#include "engine/cluster/merge.h"
#include "engine/dataset/data_root.h"
#include "engine/dataset/populate.h"
#include "engine/plan/preflight.h"
#include "engine/run/window_loop.h"
#include "workloads/random.h"

/* Only now is there sure to be a file to ask. */
static bool confirm_direct_io(struct testbed *testbed, size_t index, struct error *error)
{
    const struct site *site = &testbed->plan->sites[index];
    const struct direct_io direct = preflight_direct_io(testbed->plan, site, &testbed->sets[index]);
    testbed->direct_alignment_bytes = MAX(testbed->direct_alignment_bytes, direct.alignment_bytes);
    return preflight_check_direct(testbed->plan, site->path, direct, error);
}

static bool open_sets(struct testbed *testbed, uint32_t team, struct error *error)
{
    const struct plan *plan = testbed->plan;
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct site *site = &plan->sites[i];
        if (!dataset_open(&testbed->sets[i], site->path, &plan->workload, team, error) ||
            !confirm_direct_io(testbed, i, error))
            return false;
        const int flags = (plan->settings->io == IO_DIRECT ? O_DIRECT : 0) |
                          (site->filesystem.in_memory ? plan->backend->memory_open_flags : 0);
        testbed->targets[i] = (struct target){testbed->sets[i].dir_fd, flags, testbed->sets[i].path,
                                              plan_reads_plainly(plan, site)};
    }
    return true;
}

bool testbed_open(struct testbed *testbed, const struct plan *plan, const struct observer *observer,
                  struct error *error)
{
    *testbed = (struct testbed){.plan = plan,
                                .observer = observer,
                                .host = plan_take_inventory(plan),
                                .sets = xcalloc(plan->site_count, sizeof *testbed->sets),
                                .targets = xcalloc(plan->site_count, sizeof *testbed->targets)};
    const uint32_t team = (uint32_t)all_ranks_least((double)(1 + clock_utc_ns() % INT32_MAX));
    /* In turn, since clients that share a mount would race to create its set. */
    for (uint32_t turn = 0; turn < transport_size(); turn++)
        if (!all_ranks_agree(turn != transport_rank() || open_sets(testbed, team, error), error))
            return false;
    return true;
}

void testbed_close(struct testbed *testbed)
{
    for (size_t i = 0; testbed->sets && i < testbed->plan->site_count; i++)
        dataset_close(&testbed->sets[i]);
    timeline_close(&testbed->timeline);
    json_object_put(testbed->host);
    free(testbed->sets);
    free(testbed->targets);
    strings_free(&testbed->tried_sites);
    free(testbed->why_no_cache_share);
    *testbed = (struct testbed){0};
}

static char *why_no_cache_share(const struct plan *plan, const struct site *site,
                                const struct job_site *job)
{
    char path[LAYOUT_PATH_SIZE];
    layout_file_path(&plan->workload, (struct stream_id){.job = job->job}, 0, path);
    if (site->filesystem.in_memory)
        return xasprintf("the file system of %s is memory-backed", site->path);
    if (js_flag(site->mount, "dax"))
        return xasprintf("%s is on a DAX mount, which has no page cache", site->path);
    const enum read_counting counting =
        js_text_is(site->mount, "type", "zfs")
            ? CACHE_HITS_COUNTED_TOO
            : filesystem_try_counting(job->set->dir_fd, path, plan->settings->io == IO_DIRECT);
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

/* Populating can take hours, so the clients compare notes throughout and one failure ends it for
 * all. */
enum standing { STANDING_FAILED, STANDING_BUSY, STANDING_DONE };

static bool called_off;

static bool failed_elsewhere(void)
{
    called_off = all_ranks_least(STANDING_BUSY) == STANDING_FAILED;
    return called_off;
}

static void wait_for_other_clients(bool good)
{
    while (!called_off && all_ranks_least(good ? STANDING_DONE : STANDING_FAILED) == STANDING_BUSY)
        ;
    called_off = false;
}

struct own_jobs {
    struct job_site *sites;
    struct generator_job *targets;
    uint32_t count;
};

static bool go_through_files(struct testbed *testbed, const struct point_order *order,
                             const struct own_jobs *jobs, bool only_audits,
                             struct populate_outcome *outcome, struct error *error)
{
    const struct plan *plan = testbed->plan;
    const struct populate_order files = {
        .workload = &plan->workload,
        .jobs = jobs->sites,
        .job_count = jobs->count,
        .threads = budget_for(plan, &plan->workload, jobs->count).populating_threads,
        .only_audits = only_audits,
        .observer = testbed->observer,
        .failed_elsewhere = failed_elsewhere,
        .point = order->title,
    };
    const bool good = populate(&files, outcome, error);
    wait_for_other_clients(good);
    return all_ranks_agree(good, error);
}

static bool ready_files(struct testbed *testbed, const struct point_order *order,
                        const struct own_jobs *jobs, struct populate_outcome *outcome,
                        struct error *error)
{
    if (!go_through_files(testbed, order, jobs, false, outcome, error))
        return false;
    if (outcome->damaged_files)
        testbed->observer->notice(label_of("rebuilt %" PRIu64
                                           " missing or damaged file%s of the data set",
                                           outcome->damaged_files, plural(outcome->damaged_files))
                                      .text);
    try_counters(testbed, jobs->sites, jobs->count);
    return true;
}

/* A hole reads fast and without error, so only a look afterwards can vouch for the point. */
static bool audit_files(struct testbed *testbed, const struct point_order *order,
                        const struct own_jobs *jobs, struct tally *tally, struct error *error)
{
    struct populate_outcome outcome;
    if (!go_through_files(testbed, order, jobs, true, &outcome, error))
        return false;
    tally->damaged_files = outcome.damaged_files;
    text_copy(tally->first_damaged, sizeof tally->first_damaged, outcome.first_damaged);
    return true;
}

/* What this client saw of a point. */
struct observation {
    struct tally *tally;
    struct window_outcome time;
    struct usage usage;
    json_object *drives;
};

static bool run_generator(struct testbed *testbed, const struct point_order *order,
                          const struct own_jobs *jobs, struct observation *seen,
                          struct error *error)
{
    const struct plan *plan = testbed->plan;
    /* Each point walks the files its own way, or caches below would hold what it is about to read.
     */
    const uint64_t seed = plan->settings->seed ^ random_mix(testbed->points_begun);
    const struct point_setup setup = {order->workload,  plan->backend, &real_clock,
                                      &plan->placement, seed,          plan->settings->verify};
    const struct budget budget = budget_for(plan, order->workload, jobs->count);
    resources_reserve_descriptors(
        (uint64_t)fmin(budget.descriptors + budget.most_threads, plan->resources.descriptors));
    struct generator generator = {0};
    struct sampler *sampler = sampler_start(testbed->host, error);
    const bool good = all_ranks_agree(sampler && generator_launch(&generator, &setup, jobs->targets,
                                                                  jobs->count, &budget, error),
                                      error) &&
                      window_loop_run(testbed, &generator, sampler, order, &seen->time, error);
    if (good) {
        seen->drives = sampler_finish(sampler, &plan->resources, &seen->usage);
        generator_collect(&generator, seen->tally);
    }
    sampler_free(sampler);
    generator_free(&generator);
    return good;
}

static json_object *sum_up(const struct testbed *testbed, const struct point_order *order,
                           const struct own_jobs *jobs, const struct observation *seen)
{
    json_object *notes = js_new_object();
    js_set_text(notes, "name", cluster_host_name().text);
    js_set_count(notes, "jobs", jobs->count);
    js_set(notes, "devices", json_object_get(seen->drives));
    const struct measurement own = {
        .workload = order->workload,
        .tally = seen->tally,
        .seconds = seen->time.seconds,
        .usage = seen->usage,
        .why_no_cache_share = testbed->why_no_cache_share,
        .placed = testbed->plan->placement.count > 0,
        .load = order->load,
        .warmup_s = seconds_of(order->warmup_ns),
        .window_s = seen->time.window_s,
        .started = seen->time.started,
    };
    json_object *point = merge_point(&own, notes);
    const char *monitor_error = seen->time.monitor_error.message;
    js_set_text(point, "monitor_error", *monitor_error ? monitor_error : NULL);
    return point;
}

static json_object *populating_to_json(const struct populate_outcome *outcome)
{
    json_object *populating = js_new_object();
    js_set_whole(populating, "bytes", all_ranks_sum((double)outcome->written_bytes));
    js_set_whole(populating, "rebuilt_files", all_ranks_sum((double)outcome->damaged_files));
    js_set_number(populating, "seconds", -all_ranks_least(-outcome->seconds));
    return populating;
}

json_object *testbed_measure(struct testbed *testbed, const struct point_order *order,
                             struct error *error)
{
    struct own_jobs jobs = {xcalloc(order->load, sizeof *jobs.sites),
                            xcalloc(order->load, sizeof *jobs.targets), 0};
    for (uint32_t job = 0; job < order->load; job++) {
        if (!plan_runs_job(testbed->plan, job))
            continue;
        const size_t site = plan_site_of(testbed->plan, job);
        jobs.sites[jobs.count] = (struct job_site){job, &testbed->sets[site]};
        jobs.targets[jobs.count++] = (struct generator_job){job, &testbed->targets[site]};
    }
    struct populate_outcome populated = {0};
    struct observation seen = {.tally = tally_new(order->workload->component_count)};
    const bool good = ready_files(testbed, order, &jobs, &populated, error) &&
                      run_generator(testbed, order, &jobs, &seen, error) &&
                      audit_files(testbed, order, &jobs, seen.tally, error);
    json_object *point = good ? sum_up(testbed, order, &jobs, &seen) : NULL;
    if (point)
        js_set(point, "populating", populating_to_json(&populated));
    free(seen.tally);
    free(seen.time.seconds);
    json_object_put(seen.drives);
    free(jobs.sites);
    free(jobs.targets);
    return point;
}
