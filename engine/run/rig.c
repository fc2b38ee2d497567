#include "engine/run/rig.h"

#include <inttypes.h>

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

bool rig_open(struct rig *rig, const struct plan *plan, const struct observer *observer,
              struct error *error)
{
    *rig = (struct rig){.plan = plan,
                        .observer = observer,
                        .host = plan_take_inventory(plan),
                        .sets = xcalloc(plan->site_count, sizeof *rig->sets),
                        .targets = xcalloc(plan->site_count, sizeof *rig->targets)};
    for (size_t i = 0; i < plan->site_count; i++) {
        const struct site *site = &plan->sites[i];
        if (!dataset_open(&rig->sets[i], site->path, &plan->workload, error) ||
            !confirm_direct_io(plan, site, &rig->sets[i], error))
            return false;
        const int flags = (plan->settings->io == IO_DIRECT ? O_DIRECT : 0) |
                          (site->filesystem.in_memory ? plan->backend->memory_open_flags : 0);
        rig->targets[i] = (struct target){rig->sets[i].dir_fd, flags, rig->sets[i].path,
                                          plan_reads_plainly(plan, site)};
    }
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
    free(rig->why_no_cache_share);
    *rig = (struct rig){0};
}

static void try_counters(struct rig *rig, const struct job_site *jobs, size_t job_count)
{
    const struct plan *plan = rig->plan;
    for (size_t i = 0; i < MIN(job_count, plan->settings->mounts.count) && !rig->why_no_cache_share;
         i++) {
        const struct site *site = &plan->sites[plan_site_of(plan, jobs[i].job)];
        char path[LAYOUT_PATH_SIZE];
        layout_file_path(&plan->workload, (struct stream_id){.job = jobs[i].job}, 0, path);
        if (site->filesystem.in_memory)
            rig->why_no_cache_share =
                xasprintf("the file system of %s is memory-backed", site->path);
        else if (!filesystem_counts_reads(jobs[i].set->dir_fd, path))
            rig->why_no_cache_share = xasprintf(
                "an uncached trial read on %s did not move the kernel's I/O counters", site->path);
    }
    rig->tried_counters = job_count >= plan->settings->mounts.count;
}

static bool ready_files(struct rig *rig, const struct point_order *order,
                        struct populate_outcome *outcome, struct error *error)
{
    const struct plan *plan = rig->plan;
    AUTO_FREE struct job_site *jobs = xcalloc(order->load, sizeof *jobs);
    for (uint32_t job = 0; job < order->load; job++)
        jobs[job] = (struct job_site){job, &rig->sets[plan_site_of(plan, job)]};
    const struct populate_order files = {
        &plan->workload, jobs,
        order->load,     budget_for(plan, &plan->workload, order->load).populating_threads,
        rig->observer,   order->title};
    if (!populate(&files, outcome, error))
        return false;
    if (outcome->rebuilt_files)
        rig->observer->notice(label_of("rebuilt %" PRIu64
                                       " missing or damaged file%s of the data set",
                                       outcome->rebuilt_files, plural(outcome->rebuilt_files))
                                  .text);
    if (!rig->tried_counters)
        try_counters(rig, jobs, order->load);
    return true;
}

static json_object *run_crew(struct rig *rig, const struct point_order *order, struct error *error)
{
    const struct plan *plan = rig->plan;
    AUTO_FREE struct crew_job *jobs = xcalloc(order->load, sizeof *jobs);
    for (uint32_t job = 0; job < order->load; job++)
        jobs[job] = (struct crew_job){job, &rig->targets[plan_site_of(plan, job)]};
    const struct assignment assignment = {order->workload,      plan->backend,
                                          &real_clock,          &plan->placement,
                                          plan->settings->seed, plan->settings->verify};
    const struct budget budget = budget_for(plan, order->workload, order->load);
    resources_reserve_descriptors(
        (uint64_t)fmin(budget.descriptors + budget.most_threads, plan->resources.descriptors));
    struct crew crew;
    json_object *point = crew_launch(&crew, &assignment, jobs, order->load, &budget, error)
                             ? timekeeper_run(rig, &crew, order, error)
                             : NULL;
    crew_free(&crew);
    return point;
}

json_object *rig_measure(struct rig *rig, const struct point_order *order, struct error *error)
{
    struct populate_outcome populated;
    json_object *point =
        ready_files(rig, order, &populated, error) ? run_crew(rig, order, error) : NULL;
    if (!point)
        return NULL;
    json_object *populating = js_set(point, "populating", js_new_object());
    js_set_count(populating, "bytes", populated.written_bytes);
    js_set_count(populating, "rebuilt_files", populated.rebuilt_files);
    js_set_number(populating, "seconds", populated.seconds);
    return point;
}
