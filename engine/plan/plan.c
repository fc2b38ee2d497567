#include "engine/plan/plan.h"

#include "config/limits.h"
#include "config/mounts.h"
#include "config/settings.h"
#include "config/stored_settings.h"
#include "engine/cluster/cluster.h"
#include "engine/host/metadata_cache.h"
#include "engine/host/mount_identity.h"
#include "engine/host/mountinfo.h"
#include "engine/host/receipt.h"
#include "engine/io/uring.h"
#include "workloads/loader.h"
#include "workloads/training.h"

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
    bool good = all_ranks_map_jobs(
        &job_map, &(struct run_spec){settings, .command = settings->command, settings->mounts},
        error);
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
             text_equal(earlier->mount->mount_point, site->mount->mount_point)))
            return earlier->filesystem_id;
        /* Look-alikes are numbered in order, which other clients will do alike. */
        id += earlier->filesystem_id == id && !mount_source_is_telling(site->mount);
    }
    return id;
}

static bool add_entry(struct plan *plan, size_t entry, struct error *error)
{
    AUTO_FREE char *folder = resolve(plan->spec.mounts.items[entry], error);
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
    plan->mounts.items[plan->mounts.count] = mountinfo_describe("", folder);
    site->mount = &plan->mounts.items[plan->mounts.count++];
    site->folder_id = mount_folder_id(site->mount, folder);
    site->filesystem_id = identify_space(plan, site);
    return true;
}

static bool find_sites(struct plan *plan, struct error *error)
{
    const size_t count = plan->spec.mounts.count;
    plan->sites = xcalloc(count, sizeof *plan->sites);
    plan->mounts.items = xcalloc(count, sizeof *plan->mounts.items); /* so that none moves */
    plan->entry_sites = xcalloc(count, sizeof *plan->entry_sites);
    for (size_t entry = 0; entry < count; entry++)
        if (job_map_client_has(&plan->job_map, transport_rank(), entry) &&
            !add_entry(plan, entry, error))
            return false;
    return true;
}

static void share_filesystems(struct plan *plan)
{
    for (size_t entry = 0; entry < plan->spec.mounts.count; entry++)
        *APPEND(plan->filesystem_ids) = job_map_client_has(&plan->job_map, transport_rank(), entry)
                                            ? plan->sites[plan->entry_sites[entry]].filesystem_id
                                            : 0;
    all_ranks_join(&counts_fields, &plan->filesystem_ids);
}

bool plan_runs_job(const struct plan *plan, uint32_t job)
{
    return job_map_client_of(&plan->job_map, job) == transport_rank();
}

uint32_t plan_own_jobs(const struct plan *plan, uint32_t load)
{
    return SUM(uint32_t, for (uint32_t job = 0; job < load; job++), plan_runs_job(plan, job));
}

size_t plan_site_of(const struct plan *plan, uint32_t job)
{
    return plan->entry_sites[job_map_entry_of(&plan->job_map, job)];
}

const struct site *plan_site_holding(const struct plan *plan, uint32_t job)
{
    const size_t entry = job_map_entry_of(&plan->job_map, job);
    const uint64_t id =
        plan->filesystem_ids
            .items[job_map_client_of(&plan->job_map, job) * plan->job_map.entry_count + entry];
    if (job_map_client_has(&plan->job_map, transport_rank(), entry) &&
        plan->sites[plan->entry_sites[entry]].filesystem_id == id)
        return &plan->sites[plan->entry_sites[entry]];
    for (const struct site *site = plan->sites; site < plan->sites + plan->site_count; site++)
        if (site->filesystem_id == id)
            return site;
    return NULL;
}

bool plan_stays_buffered(const struct plan *plan)
{
    return plan->spec.settings->cache == CACHE_DROP || workload_stays_buffered(&plan->workload);
}

/* A shrunken set stands for one that outgrows memory, and so does a training corpus. */
void plan_choose_eviction(struct plan *plan)
{
    const struct settings *settings = plan->spec.settings;
    const bool is_shrunken = layout_job_bytes(&plan->workload) < plan->workload.full_bytes;
    const bool evicts_all =
        is_shrunken && plan->spec.io == IO_BUFFERED && !settings->auto_keeps_shrunken;
    EACH_COMPONENT(component, &plan->workload) {
        if (settings->cache == CACHE_AUTO)
            component->drops_cache = component->trains || evicts_all;
        else
            component->drops_cache = settings->cache == CACHE_DROP;
    }
}

/* --quick is for a first look, so it gives way to what the workload needs. */
static void adapt_quick(struct plan *plan)
{
    struct run_spec *spec = &plan->spec;
    const struct workload *workload = &plan->workload;
    if (settings_origin(spec->settings, SETTING(io)) == FROM_QUICK && plan_stays_buffered(plan))
        spec->io = IO_BUFFERED;
    if (settings_origin(spec->settings, SETTING(dataset_per_job_bytes)) == FROM_QUICK &&
        workload->training.batch)
        spec->dataset_per_job_bytes =
            MIN(MAX(spec->dataset_per_job_bytes, layout_least_apt_bytes(workload)),
                workload->full_bytes);
}

/* Enough for LEAST_STEPS and LEAST_BURSTS at the lowest utilisation that passes, and one more for
 * the window's edges. */
uint64_t least_training_ns(const struct workload *workload)
{
    const uint32_t burst = workload->training.batch ? MIN(workload_readers(workload)->instances,
                                                          workload->training.prefetch)
                                                    : 0;
    const double seconds = (MAX(LEAST_STEPS, LEAST_BURSTS * burst) + 1) *
                           seconds_of(workload->training.step.compute_ns) * 100 /
                           fmax(50, workload->limits.utilisation);
    return (uint64_t)fmin(ceil(seconds), MAX_PHASE_SECONDS) * NS_PER_S;
}

/* A window that lies inside one step shows 100% utilisation, however slow the storage is. */
static bool fit_window_to_step(struct run_spec *spec, const struct workload *workload,
                               struct error *error)
{
    const uint64_t step_ns = workload->training.step.compute_ns;
    if (spec->runtime_ns >= step_ns)
        return true;
    const struct label window = format_duration(seconds_of(spec->runtime_ns));
    const struct label step = format_duration(seconds_of(step_ns));
    const uint64_t enough_ns = least_training_ns(workload);
    if (settings_typed(spec->settings, SETTING(runtime_ns)))
        return refuse(error,
                      "--runtime is %s, but one step of %s takes %s, so the window could not show "
                      "whether the accelerators are fed; %s --runtime %.0f or more",
                      window.text, workload->name, step.text,
                      spec->resume ? "start a new run with" : "use", seconds_of(enough_ns));
    spec->runtime_ns = enough_ns;
    strings_addf(&spec->notices, "one step of %s takes %s, so each point measures for %s, not %s",
                 workload->name, step.text, format_duration(seconds_of(enough_ns)).text,
                 window.text);
    return true;
}

static bool check_suits(const struct run_spec *spec, const struct workload *workload,
                        struct error *error)
{
    if (spec->io == IO_DIRECT && workload_uses(workload, OP_MMAP_READ))
        return refuse(error,
                      "%s reads through mmap, which always uses the page cache; use --io buffered, "
                      "with --cache drop to reach the storage",
                      workload->name);
    if (!spec->settings->verify)
        return true;
    if (workload_set_alignment(workload) < BLOCK_BYTES)
        return refuse(
            error,
            "--verify checks blocks of 4 KiB, but %s has a transfer that is not a multiple of that",
            workload->name);
    EACH_COMPONENT(component, workload)
        if (component->files.sharing && component_calls(component, IO_READ) &&
            component_calls(component, IO_WRITE))
            return refuse(error,
                          "--verify would take a block that another stream is writing for damage, "
                          "and %s both reads and writes shared files",
                          component->name);
    return true;
}

static bool load_workload(struct plan *plan, const struct record *resumed, struct error *error)
{
    struct run_spec *spec = &plan->spec;
    struct workload *workload = &plan->workload;
    if (workload->component_count == 0 &&
        !(resumed ? workload_load_stored(workload, resumed->workload.source,
                                         resumed->workload.built_in, error)
                  : workload_load(workload, spec->settings->workload, error)))
        return false;
    if (!training_apply(workload, spec->settings, error))
        return false;
    adapt_quick(plan);
    if (!fit_window_to_step(spec, workload, error))
        return false;
    if (spec->dataset_per_job_bytes > workload->full_bytes && !workload->training.batch &&
        settings_origin(spec->settings, SETTING(dataset_per_job_bytes)) != FROM_QUICK)
        strings_addf(&spec->notices, "--dataset-per-job only shrinks; using the full %s a job",
                     format_size((double)workload->full_bytes).text);
    return check_suits(spec, workload, error) &&
           (!spec->settings->cold_metadata || metadata_cache_check(error)) &&
           (!spec->dataset_per_job_bytes ||
            layout_resize(workload, spec->dataset_per_job_bytes, error));
}

static bool check_same_mounts(const struct plan *plan, const struct record *resumed,
                              struct error *error)
{
    const struct mounts stored = transport_rank() < resumed->clients.count
                                     ? resumed->clients.items[transport_rank()].host.mounts
                                     : resumed->host.mounts;
    for (size_t i = 0; i < MIN(plan->site_count, stored.count); i++)
        if (!mount_check_same(&stored.items[i], plan->sites[i].mount, error))
            return false;
    return true;
}

static bool plan_own_part(struct plan *plan, const struct record *resumed, struct error *error)
{
    struct run_spec *spec = &plan->spec;
    if (!load_workload(plan, resumed, error) || !find_sites(plan, error) ||
        (resumed && !check_same_mounts(plan, resumed, error)) ||
        !placement_choose(&plan->placement, spec->numa, &spec->notices, error))
        return false;
    plan->allowed_cpus = plan->resources.cpus;
    if (plan->placement.count)
        plan->resources.cpus = fmin(plan->resources.cpus, plan->placement.cpus);
    if (!paths_choose(&plan->path_choice, spec, resumed, error))
        return false;
    plan->backend = plan->path_choice.backend;
    return true;
}

void all_ranks_set_io(struct plan *plan, enum io_mode io)
{
    const struct path_choice *choice = &plan->path_choice;
    AUTO(strings) pairs = {0};
    plan->spec.io = io;
    strings_free(&plan->unshared);
    for (struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
        site->means = paths_on(choice, io, site->mount, &site->filesystem);
        paths_list(&plan->workload, site->means, &pairs);
        if (io == IO_DIRECT && choice->has_rings && !site->means.shares_ring)
            strings_addf(&plan->unshared, "%s, since %s", site->path,
                         paths_why_unshared(choice, site->mount, &site->filesystem));
    }
    kind_paths_free(&plan->paths);
    plan->paths = all_ranks_name_paths(&pairs);
    plan->engine =
        paths_use(plan->paths, PATH_SHARED_RING) ? uring_backend.name : plan->backend->name;
}

static bool check_same_engine(const struct plan *plan, const struct record *resumed,
                              struct error *error)
{
    if (!text_equal(resumed->engine, plan->engine))
        return refuse(
            error,
            "the run was made with the %s engine, but would continue with %s; start a new run",
            text_or(resumed->engine, "?"), plan->engine);
    return !resumed->paths.count ||
           fields_equal(&kind_paths_fields, &resumed->paths, &plan->paths) ||
           refuse(
               error,
               "the run's ops would no longer take the same paths to the kernel; start a new run");
}

/* Each client reads its own copy of the rc and workload files. */
static bool check_clients_alike(const struct plan *plan, struct error *error)
{
    AUTO(strings) own = {0};
    AUTO(string_lists) all = {0};
    struct settings in_effect = run_spec_as_settings(&plan->spec);
    in_effect.mounts.count = 0; /* each host resolves its own */
    in_effect.workload = plan->workload.source;
    in_effect.engine = plan->backend == &uring_backend ? ENGINE_IO_URING : ENGINE_POSIX;
    strings_addf(&own, "mounts=%zu", plan->spec.mounts.count);
    settings_list(&in_effect, &own);
    all_ranks_share_list(&own, &all);
    for (size_t client = 1; client < all.count; client++)
        for (size_t i = 0; i < MIN(own.count, MIN(all.items[0].count, all.items[client].count));
             i++)
            if (!text_equal(all.items[client].items[i], all.items[0].items[i]))
                return refuse(error,
                              "client %zu and client 0 differ in their %.*s; give every host the "
                              "same files, and name one --engine",
                              client, (int)strcspn(own.items[i], "="), own.items[i]);
    return true;
}

bool plan_make(struct plan *plan, struct run_spec spec, const struct workload *own_workload,
               const struct record *resumed, struct error *error)
{
    *plan = (struct plan){.spec = spec, .resources = resources_survey("")};
    if (own_workload)
        plan->workload = *own_workload;
    if (!all_ranks_map_jobs(&plan->job_map, &plan->spec, error) ||
        !all_ranks_agree(plan_own_part(plan, resumed, error), error) ||
        !check_clients_alike(plan, error))
        return false;
    share_filesystems(plan);
    plan_choose_eviction(plan);
    all_ranks_set_io(plan, plan->spec.io);
    return !resumed || check_same_engine(plan, resumed, error);
}

bool plan_is_first_on_device(const struct plan *plan, size_t site)
{
    return ALL(for (size_t i = 0; i < site; i++),
               plan->sites[i].filesystem_id != plan->sites[site].filesystem_id);
}

double plan_checkpoint_seconds(const struct plan *plan, double bytes_per_s)
{
    const struct checkpointing *checkpoint = &plan->workload.checkpoint;
    const uint64_t saves =
        checkpoint->size_bytes ? MAX((plan->spec.runtime_ns - 1) / checkpoint->every_ns, 1) : 0;
    return (double)(saves + 1) * (double)checkpoint->size_bytes / bytes_per_s;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->site_count; i++)
        free(plan->sites[i].path);
    mounts_free(&plan->mounts);
    kind_paths_free(&plan->paths);
    strings_free(&plan->unshared);
    strings_free(&plan->spec.notices);
    free(plan->sites);
    free(plan->placement.nodes);
    free(plan->placement.node_cpus);
    free(plan->entry_sites);
    counts_free(&plan->filesystem_ids);
    job_map_free(&plan->job_map);
    workload_free(&plan->workload);
}
