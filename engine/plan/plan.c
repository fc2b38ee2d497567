#include "engine/plan/plan.h"

#include <errno.h>

#include "config/mounts.h"
#include "config/stored_settings.h"
#include "engine/cluster/cluster.h"
#include "engine/host/inventory.h"
#include "engine/host/mount_identity.h"
#include "engine/host/mountinfo.h"
#include "engine/host/receipt.h"
#include "workloads/loader.h"

static char *resolve(const char *entry, struct error *error)
{
    char *folder = realpath(mount_entry_path(entry), NULL);
    if (!folder)
        refuse(error, "cannot use %s: %s%s", mount_entry_path(entry), strerror(errno),
               strstr(entry, "\uFFFD")
                   ? "; if its name is not UTF-8, give the DIR again beside --resume"
                   : "");
    return folder;
}

bool plan_local_folders(const struct settings *settings, struct strings *folders,
                        struct error *error)
{
    struct job_map job_map;
    bool good = job_map_assign_ranks(&job_map, settings, error);
    for (size_t i = 0; good && i < settings->mounts.count; i++) {
        if (!job_map_client_has(&job_map, transport_rank(), i))
            continue;
        AUTO_FREE char *folder = resolve(settings->mounts.items[i], error);
        good = folder != NULL;
        if (folder)
            strings_add_once(folders, folder);
    }
    job_map_free(&job_map);
    return all_ranks_agree(good, error);
}

static uint64_t identify_space(const struct plan *plan, const struct site *site)
{
    uint64_t id = mount_space_id(site->mount, site->path, cluster_host_name().text);
    for (const struct site *earlier = plan->sites; earlier < site; earlier++) {
        if ((site->folder_id && earlier->folder_id == site->folder_id) ||
            (!mount_source_is_telling(site->mount) &&
             js_text_is(earlier->mount, "mount_point", js_text(site->mount, "mount_point"))))
            return earlier->filesystem_id;
        /* Look-alikes are numbered in order, which other clients will do alike. */
        id += earlier->filesystem_id == id && !mount_source_is_telling(site->mount);
    }
    return id;
}

static bool add_entry(struct plan *plan, size_t entry, struct error *error)
{
    AUTO_FREE char *folder = resolve(plan->settings->mounts.items[entry], error);
    if (!folder)
        return false;
    size_t index = 0;
    while (index < plan->site_count && !text_equal(plan->sites[index].path, folder))
        index++;
    plan->entry_sites[entry] = index;
    if (index < plan->site_count)
        return true;
    struct site *site = &plan->sites[plan->site_count++];
    site->path = xstrdup(folder);
    if (!receipt_check_mounted(folder, error) ||
        !filesystem_survey(folder, &site->filesystem, error))
        return false;
    site->mount = mountinfo_describe("", folder);
    site->folder_id = mount_folder_id(site->mount, folder);
    site->filesystem_id = identify_space(plan, site);
    return true;
}

static bool find_sites(struct plan *plan, struct error *error)
{
    const size_t count = plan->settings->mounts.count;
    plan->sites = xcalloc(count, sizeof *plan->sites);
    plan->entry_sites = xcalloc(count, sizeof *plan->entry_sites);
    for (size_t entry = 0; entry < count; entry++)
        if (job_map_client_has(&plan->job_map, transport_rank(), entry) &&
            !add_entry(plan, entry, error))
            return false;
    return true;
}

static void share_filesystems(struct plan *plan)
{
    const size_t count = plan->settings->mounts.count;
    json_object *own = js_new_array();
    for (size_t entry = 0; entry < count; entry++)
        js_append(own,
                  json_object_new_uint64(job_map_client_has(&plan->job_map, transport_rank(), entry)
                                             ? plan->sites[plan->entry_sites[entry]].filesystem_id
                                             : 0));
    AUTO_JSON json_object *all = all_ranks_share(own);
    plan->filesystem_ids = xcalloc(count * transport_size(), sizeof *plan->filesystem_ids);
    JS_EACH(ids, all)
        JS_EACH(id, ids)
            plan->filesystem_ids[ids_index * count + id_index] = js_count(id, "");
}

bool plan_runs_job(const struct plan *plan, uint32_t job)
{
    return job_map_client_of(&plan->job_map, job) == transport_rank();
}

uint32_t plan_own_jobs(const struct plan *plan, uint32_t load)
{
    uint32_t count = 0;
    for (uint32_t job = 0; job < load; job++)
        count += plan_runs_job(plan, job);
    return count;
}

size_t plan_site_of(const struct plan *plan, uint32_t job)
{
    return plan->entry_sites[job_map_entry_of(&plan->job_map, job)];
}

const struct site *plan_site_holding(const struct plan *plan, uint32_t job)
{
    const size_t entry = job_map_entry_of(&plan->job_map, job);
    const uint64_t id =
        plan->filesystem_ids[job_map_client_of(&plan->job_map, job) * plan->job_map.entry_count +
                             entry];
    if (job_map_client_has(&plan->job_map, transport_rank(), entry) &&
        plan->sites[plan->entry_sites[entry]].filesystem_id == id)
        return &plan->sites[plan->entry_sites[entry]];
    for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++)
        if (site->filesystem_id == id)
            return site;
    return NULL;
}

static bool load_workload(struct plan *plan, json_object *resumed, struct error *error)
{
    struct settings *settings = plan->settings;
    struct workload *workload = &plan->workload;
    if (workload->component_count == 0 &&
        !(resumed ? workload_load_stored(workload, js_get(resumed, "workload"), error)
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

static bool check_same_mounts(const struct plan *plan, json_object *resumed, struct error *error)
{
    json_object *client = js_at(js_get(resumed, "clients"), transport_rank());
    json_object *stored = js_get(client ? client : resumed, "host.mounts");
    for (size_t i = 0; i < plan->site_count; i++)
        if (!mount_check_same(js_at(stored, i), plan->sites[i].mount, error))
            return false;
    return true;
}

static bool plan_own_part(struct plan *plan, json_object *resumed, struct error *error)
{
    struct settings *settings = plan->settings;
    if (!load_workload(plan, resumed, error) || !find_sites(plan, error) ||
        !check_same_mounts(plan, resumed, error) ||
        !placement_choose(&plan->placement, settings->numa, &settings->notices, error))
        return false;
    plan->allowed_cpus = plan->resources.cpus;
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

/* Each client reads its own copy of the rc and workload files. */
static bool check_clients_alike(struct plan *plan, struct error *error)
{
    json_object *own = settings_to_json(plan->settings);
    json_object_object_del(own, SETTINGS_EXACT_KEY);
    js_set_count(own, "mounts", plan->settings->mounts.count);
    js_set_text(own, "workload", plan->workload.source);
    js_set_text(own, "engine", plan->backend->name);
    AUTO_JSON json_object *all = all_ranks_share(own);
    AUTO_STRINGS struct strings keys = {0};
    js_keys(js_at(all, 0), &keys);
    JS_EACH(client, all)
        for (size_t i = 0; i < keys.count; i++)
            if (!json_object_equal(js_get(client, keys.items[i]),
                                   js_get(js_at(all, 0), keys.items[i])))
                return refuse(error,
                              "client %zu and client 0 differ in their %s; give every host the "
                              "same files, and name one --engine",
                              client_index, keys.items[i]);
    return true;
}

bool plan_make(struct plan *plan, struct settings *settings, const struct workload *own_workload,
               json_object *resumed, struct error *error)
{
    *plan = (struct plan){.settings = settings, .resources = resources_survey("")};
    if (own_workload)
        plan->workload = *own_workload;
    if (!job_map_assign_ranks(&plan->job_map, settings, error) ||
        !all_ranks_agree(plan_own_part(plan, resumed, error), error) ||
        !check_clients_alike(plan, error))
        return false;
    share_filesystems(plan);
    return true;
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
        if (plan->sites[earlier].filesystem_id == plan->sites[site].filesystem_id)
            return false;
    return true;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->site_count; i++) {
        free(plan->sites[i].path);
        json_object_put(plan->sites[i].mount);
    }
    free(plan->sites);
    free(plan->placement.nodes);
    free(plan->placement.node_cpus);
    free(plan->entry_sites);
    free(plan->filesystem_ids);
    job_map_free(&plan->job_map);
    workload_free(&plan->workload);
}
