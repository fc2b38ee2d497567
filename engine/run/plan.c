#include "engine/run/plan.h"

#include <errno.h>
#include <unistd.h>

#include "config/mounts.h"
#include "engine/host/inventory.h"
#include "engine/provision/receipt.h"
#include "workloads/loader.h"

static char *local_folder(const char *entry, struct error *error)
{
    char machine[256] = "";
    gethostname(machine, sizeof machine - 1);
    AUTO_FREE char *host = mount_entry_host(entry);
    if (host && !host_names_match(host, machine)) {
        refuse(error, "%s is on the host %s, but this is %s; aiload runs on one machine", entry,
               host, machine);
        return NULL;
    }
    char *folder = realpath(mount_entry_path(entry), NULL);
    if (!folder)
        refuse(error, "cannot use %s: %s", mount_entry_path(entry), strerror(errno));
    return folder;
}

static bool check_mounts_given(const struct settings *settings, struct error *error)
{
    return settings->mounts.count ||
           refuse(error,
                  "name a DIR on the storage under test, or set CLIENT_MOUNTPOINTS in an rc file");
}

bool plan_local_folders(const struct settings *settings, struct strings *folders,
                        struct error *error)
{
    for (size_t i = 0; i < settings->mounts.count; i++) {
        AUTO_FREE char *folder = local_folder(settings->mounts.items[i], error);
        if (!folder)
            return false;
        strings_add_once(folders, folder);
    }
    return check_mounts_given(settings, error);
}

static bool add_entry(struct plan *plan, size_t entry, struct error *error)
{
    AUTO_FREE char *folder = local_folder(plan->settings->mounts.items[entry], error);
    if (!folder)
        return false;
    size_t index = 0;
    while (index < plan->site_count && !text_equal(plan->sites[index].path, folder))
        index++;
    plan->entry_sites[entry] = index;
    if (index < plan->site_count)
        return true;
    plan->sites[plan->site_count++].path = xstrdup(folder);
    return receipt_check_mounted(folder, error) &&
           filesystem_survey(folder, &plan->sites[index].filesystem, error);
}

static bool find_sites(struct plan *plan, struct error *error)
{
    const size_t count = plan->settings->mounts.count;
    plan->sites = xcalloc(count, sizeof *plan->sites);
    plan->entry_sites = xcalloc(count, sizeof *plan->entry_sites);
    for (size_t entry = 0; entry < count; entry++)
        if (!add_entry(plan, entry, error))
            return false;
    return check_mounts_given(plan->settings, error);
}

/* The stored text counts, since the file may have changed or gone. */
static bool load_stored_workload(struct workload *workload, json_object *resumed,
                                 struct error *error)
{
    if (!workload_parse_text(workload, js_text_or(resumed, "workload.source", ""),
                             "the stored workload", error))
        return false;
    workload->built_in = js_flag(resumed, "workload.built_in");
    return true;
}

static bool load_workload(struct plan *plan, json_object *resumed, struct error *error)
{
    struct settings *settings = plan->settings;
    struct workload *workload = &plan->workload;
    if (!(resumed ? load_stored_workload(workload, resumed, error)
                  : workload_load(workload, settings->workload, error)))
        return false;
    if (settings->dataset_per_job_bytes > workload->full_bytes &&
        settings->origins[SETTING_DATASET_PER_JOB] != FROM_QUICK)
        strings_addf(&settings->notices, "--dataset-per-job only shrinks; using the full %s a job",
                     format_size((double)workload->full_bytes).text);
    if (settings->verify && workload_alignment(workload) < BLOCK_BYTES)
        return refuse(
            error,
            "--verify checks blocks of 4 KiB, but %s has a transfer that is not a multiple of that",
            workload->name);
    return !settings->dataset_per_job_bytes ||
           layout_shrink(workload, settings->dataset_per_job_bytes, error);
}

bool plan_make(struct plan *plan, struct settings *settings, const struct workload *own_workload,
               json_object *resumed, struct error *error)
{
    *plan = (struct plan){.settings = settings, .resources = resources_survey("")};
    if (own_workload)
        plan->workload = *own_workload;
    if ((!own_workload && !load_workload(plan, resumed, error)) || !find_sites(plan, error) ||
        !placement_choose(&plan->placement, settings->numa, &settings->notices, error))
        return false;
    if (plan->placement.count)
        plan->resources.cpus = fmin(plan->resources.cpus, plan->placement.cpus);
    plan->backend = backend_choose(settings->engine, &settings->notices, error);
    if (plan->backend && resumed && !js_text_is(resumed, "engine", plan->backend->name))
        return refuse(
            error,
            "the run was made with the %s engine, but would continue with %s; start a new run",
            js_text_or(resumed, "engine", "?"), plan->backend->name);
    return plan->backend != NULL;
}

json_object *plan_take_inventory(const struct plan *plan)
{
    AUTO_STRINGS struct strings folders = {0};
    for (size_t i = 0; i < plan->site_count; i++)
        strings_add(&folders, plan->sites[i].path);
    return inventory_take("", &folders);
}

bool plan_is_first_on_device(const struct plan *plan, size_t site)
{
    for (size_t earlier = 0; earlier < site; earlier++)
        if (plan->sites[earlier].filesystem.device == plan->sites[site].filesystem.device)
            return false;
    return true;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->site_count; i++)
        free(plan->sites[i].path);
    free(plan->sites);
    free(plan->placement.nodes);
    free(plan->entry_sites);
    workload_free(&plan->workload);
}
