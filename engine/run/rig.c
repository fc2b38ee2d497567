#include "engine/run/rig.h"

#include <inttypes.h>

#include "engine/cluster/cluster.h"
#include "engine/dataset/home.h"
#include "engine/dataset/populate.h"
#include "engine/run/preflight.h"
#include "engine/run/timekeeper.h"

/* Only now is there sure to be a file to ask. */
static bool confirm_direct_io(const struct plan *plan, const struct site *site,
                              const struct dataset *set, struct error *error)
{
    AUTO_CLOSE const int fd = home_open_file(set->dir_fd, LOCK_FILE, O_RDONLY);
    return site->filesystem.direct.support != DIRECT_UNKNOWN ||
           preflight_check_direct(plan, site->path, filesystem_direct_io(fd), error);
}

static bool open_sets(struct rig *rig, uint32_t team, struct error *error)
{
    const struct plan *plan = rig->plan;
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct site *site = &plan->sites[i];
        if (!dataset_open(&rig->sets[i], site->path, &plan->workload, team, error) ||
            !confirm_direct_io(plan, site, &rig->sets[i], error))
            return false;
        const int flags = (plan->settings->io == IO_DIRECT ? O_DIRECT : 0) |
                          (site->filesystem.in_memory ? plan->backend->memory_open_flags : 0);
        rig->targets[i] = (struct target){rig->sets[i].dir_fd, flags, rig->sets[i].path,
                                          plan_reads_plainly(plan, site)};
    }
    return true;
}

bool rig_open(struct rig *rig, const struct plan *plan, const struct observer *observer,
              struct error *error)
{
    *rig = (struct rig){.plan = plan,
                        .observer = observer,
                        .host = plan_take_inventory(plan),
                        .sets = xcalloc(plan->site_count, sizeof *rig->sets),
                        .targets = xcalloc(plan->site_count, sizeof *rig->targets)};
    const uint32_t team = cluster_has_several()
                              ? (uint32_t)cluster_least((double)(1 + clock_utc_ns() % INT32_MAX))
                              : 0;
    /* In turn, since clients that share a mount would race to create its set. */
    for (uint32_t turn = 0; turn < transport_size(); turn++)
        if (!cluster_agree(turn != transport_rank() || open_sets(rig, team, error), error))
            return false;
    return true;
}

void rig_close(struct rig *rig)
{
    for (size_t i = 0; rig->sets && i < rig->plan->site_count; i++)
        dataset_close(&rig->sets[i]);
    timeline_close(&rig->timeline);
    json_object_put(rig->host);
    free(rig->sets);
    free(rig->targets);
    strings_free(&rig->tried_sites);
    free(rig->why_no_cache_share);
    *rig = (struct rig){0};
}

static void try_counters(struct rig *rig, const struct job_site *jobs, size_t job_count)
{
    const struct plan *plan = rig->plan;
    for (size_t i = 0; i < job_count && !rig->why_no_cache_share; i++) {
        const struct site *site = &plan->sites[plan_site_of(plan, jobs[i].job)];
        char path[LAYOUT_PATH_SIZE];
        if (strings_contain(&rig->tried_sites, site->path))
            continue;
        strings_add(&rig->tried_sites, site->path);
        layout_file_path(&plan->workload, (struct stream_id){.job = jobs[i].job}, 0, path);
        if (site->filesystem.in_memory)
            rig->why_no_cache_share =
                xasprintf("the file system of %s is memory-backed", site->path);
        else if (!filesystem_counts_reads(jobs[i].set->dir_fd, path))
            rig->why_no_cache_share = xasprintf(
                "an uncached trial read on %s did not move the kernel's I/O counters", site->path);
    }
}

/* Populating can take hours, so the clients compare notes throughout and one failure ends it for
 * all. */
enum standing { STANDING_FAILED, STANDING_BUSY, STANDING_DONE };

static bool called_off;

static bool failed_elsewhere(void)
{
    called_off = cluster_least(STANDING_BUSY) == STANDING_FAILED;
    return called_off;
}

static void wait_for_other_clients(bool good)
{
    while (!called_off && cluster_least(good ? STANDING_DONE : STANDING_FAILED) == STANDING_BUSY)
        ;
    called_off = false;
}

struct own_jobs {
    struct job_site *sites;
    struct crew_job *targets;
    uint32_t count;
};

static bool ready_files(struct rig *rig, const struct point_order *order,
                        const struct own_jobs *jobs, struct populate_outcome *outcome,
                        struct error *error)
{
    const struct plan *plan = rig->plan;
    const struct populate_order files = {
        .workload = &plan->workload,
        .jobs = jobs->sites,
        .job_count = jobs->count,
        .threads = budget_for(plan, &plan->workload, jobs->count).populating_threads,
        .observer = rig->observer,
        .failed_elsewhere = failed_elsewhere,
        .point = order->title,
    };
    const bool good = populate(&files, outcome, error);
    wait_for_other_clients(good);
    if (!cluster_agree(good, error))
        return false;
    if (outcome->rebuilt_files)
        rig->observer->notice(label_of("rebuilt %" PRIu64
                                       " missing or damaged file%s of the data set",
                                       outcome->rebuilt_files, plural(outcome->rebuilt_files))
                                  .text);
    try_counters(rig, jobs->sites, jobs->count);
    return true;
}

static json_object *run_crew(struct rig *rig, const struct point_order *order,
                             const struct own_jobs *jobs, struct error *error)
{
    const struct plan *plan = rig->plan;
    const struct assignment assignment = {order->workload,      plan->backend,
                                          &real_clock,          &plan->placement,
                                          plan->settings->seed, plan->settings->verify};
    const struct budget budget = budget_for(plan, order->workload, jobs->count);
    resources_reserve_descriptors(
        (uint64_t)fmin(budget.descriptors + budget.most_threads, plan->resources.descriptors));
    struct crew crew;
    const bool launched = cluster_agree(
        crew_launch(&crew, &assignment, jobs->targets, jobs->count, &budget, error), error);
    json_object *point = launched ? timekeeper_run(rig, &crew, order, error) : NULL;
    crew_free(&crew);
    return point;
}

static json_object *populating_to_json(const struct populate_outcome *outcome)
{
    json_object *populating = js_new_object();
    js_set_whole(populating, "bytes", cluster_sum((double)outcome->written_bytes));
    js_set_whole(populating, "rebuilt_files", cluster_sum((double)outcome->rebuilt_files));
    js_set_number(populating, "seconds", -cluster_least(-outcome->seconds));
    return populating;
}

json_object *rig_measure(struct rig *rig, const struct point_order *order, struct error *error)
{
    struct own_jobs jobs = {xcalloc(order->load, sizeof *jobs.sites),
                            xcalloc(order->load, sizeof *jobs.targets), 0};
    for (uint32_t job = 0; job < order->load; job++) {
        if (!plan_runs_job(rig->plan, job))
            continue;
        const size_t site = plan_site_of(rig->plan, job);
        jobs.sites[jobs.count] = (struct job_site){job, &rig->sets[site]};
        jobs.targets[jobs.count++] = (struct crew_job){job, &rig->targets[site]};
    }
    struct populate_outcome populated = {0};
    json_object *point = ready_files(rig, order, &jobs, &populated, error)
                             ? run_crew(rig, order, &jobs, error)
                             : NULL;
    if (point)
        js_set(point, "populating", populating_to_json(&populated));
    free(jobs.sites);
    free(jobs.targets);
    return point;
}
