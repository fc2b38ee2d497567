#include "engine/plan/plan.h"

#include "config/mounts.h"
#include "engine/cluster/cluster.h"
#include "engine/host/metadata_cache.h"
#include "engine/host/mount_identity.h"
#include "workloads/loader.h"

static char *resolve(const char *entry, struct error *error)
{
    const char *location = mount_entry_path(entry);
    return store_for(location)->resolve(location, error);
}

bool plan_local_folders(struct run_options options, struct strings *folders, struct error *error)
{
    struct job_map job_map;
    bool good = all_ranks_map_jobs(&job_map, &options, error);
    for (size_t i = 0; good && i < options.mounts.count; i++) {
        if (!job_map_client_has(&job_map, transport_rank(), i))
            continue;
        AUTO_FREE char *folder = resolve(options.mounts.items[i], error);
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
    AUTO_FREE char *folder = resolve(plan->options.mounts.items[entry], error);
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
    site->options = &plan->options.store;
    if (!plan->store->survey(site, &plan->mounts.items[plan->mounts.count], error))
        return false;
    site->mount = &plan->mounts.items[plan->mounts.count++];
    site->folder_id = mount_folder_id(site->mount, folder);
    site->filesystem_id = identify_space(plan, site);
    return true;
}

static bool find_sites(struct plan *plan, struct error *error)
{
    const size_t count = plan->options.mounts.count;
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
    for (size_t entry = 0; entry < plan->options.mounts.count; entry++)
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
    const uint32_t jobs = workload_jobs(&plan->workload, load);
    uint32_t count = 0;
    for (uint32_t job = 0; job < jobs; job++)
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

const char *plan_io_name(const struct plan *plan)
{
    return plan->path_choice.backend->exchanger ? NULL : io_mode_names[plan->options.io];
}

bool plan_stays_buffered(const struct plan *plan)
{
    return plan->options.cache == CACHE_DROP || workload_demands(&plan->workload).prefers_buffered;
}

/* A shrunken set stands for one that outgrows memory, as a corpus does. */
void plan_choose_eviction(struct plan *plan)
{
    const struct run_options *options = &plan->options;
    const bool is_shrunken = layout_job_bytes(&plan->workload) < plan->workload.full_bytes;
    const bool evicts_all =
        is_shrunken && options->io == IO_BUFFERED && !options->auto_keeps_shrunken;
    EACH_COMPONENT(component, &plan->workload) {
        if (!plan_io_name(plan))
            component->drops_cache = false;
        else if (component->is_always_cold)
            component->drops_cache = true;
        else if (options->cache == CACHE_AUTO)
            component->drops_cache = component->files.is_corpus || evicts_all;
        else
            component->drops_cache = options->cache == CACHE_DROP;
    }
}

/* The defaults and --quick give way to what the workload needs. */
static void adapt_defaults(struct plan *plan)
{
    struct run_options *options = &plan->options;
    const struct workload *workload = &plan->workload;
    if (options->io_origin == FROM_QUICK && plan_stays_buffered(plan))
        options->io = IO_BUFFERED;
    if (options->io_origin == FROM_DEFAULT && workload_demands(workload).prefers_direct)
        options->io = IO_DIRECT;
    if (options->dataset_origin == FROM_QUICK && workload_demands(workload).usual_space_bytes)
        options->dataset_per_job_bytes = workload_demands(workload).usual_space_bytes / 8;
    if (options->dataset_origin == FROM_QUICK && workload_has_corpus(workload))
        options->dataset_per_job_bytes =
            MIN(MAX(options->dataset_per_job_bytes, layout_min_apt_bytes(workload)),
                workload->full_bytes);
}

/* A window that lies inside one step looks perfect, however slow the storage is. */
static bool fit_window_to_step(struct plan *plan, bool resumes, struct error *error)
{
    struct run_options *options = &plan->options;
    const struct demands demands = workload_demands(&plan->workload);
    if (options->runtime_ns >= demands.step_ns)
        return true;
    const struct label window = format_duration(seconds_of(options->runtime_ns));
    const struct label step = format_duration(seconds_of(demands.step_ns));
    const double enough_s = seconds_of(demands.min_window_ns);
    if (options->runtime_origin == FROM_OPTION)
        return refuse(error, "window-too-short",
                      "--runtime is %s, but one step of %s takes %s, so the measurement would be "
                      "too short to show whether the storage keeps up; %s --runtime %.0f or more",
                      window.text, plan->workload.name, step.text,
                      resumes ? "start a new run with" : "use", enough_s);
    options->runtime_ns = demands.min_window_ns;
    strings_addf(&plan->notices, "one step of %s takes %s, so each point measures for %s, not %s",
                 plan->workload.name, step.text, format_duration(enough_s).text, window.text);
    return true;
}

static bool check_suits(const struct run_options *options, const struct workload *workload,
                        struct error *error)
{
    if (options->io == IO_DIRECT && workload_uses(workload, OP_MMAP_READ))
        return refuse(error, "conflicting-options",
                      "%s reads through mmap, which always uses the page cache; use --io buffered, "
                      "with --cache drop to reach the storage",
                      workload->name);
    if (!options->verify)
        return true;
    if (workload_set_alignment(workload) < BLOCK_BYTES)
        return refuse(error, "cannot-verify",
                      "--verify checks blocks of 4 KiB, but %s has a transfer size that is not a "
                      "multiple of 4 KiB; change the size, or leave --verify out",
                      workload->name);
    EACH_COMPONENT(component, workload)
        if (component->files.sharing && component_calls(component, IO_READ) &&
            component_calls(component, IO_WRITE))
            return refuse(error, "cannot-verify",
                          "--verify cannot check %s, which reads and writes the same files: a "
                          "block that is being written would look damaged; leave --verify out",
                          component->name);
    return true;
}

static bool load_workload(struct plan *plan, const struct record *resumed, struct error *error)
{
    if (plan->workload.component_count)
        return true;
    if (resumed)
        return workload_load_stored(&plan->workload, resumed->workload.source,
                                    resumed->workload.built_in, error);
    if (!workload_load(&plan->workload, plan->options.workload, error))
        return false;
    strings_extend(&plan->notices, &plan->workload.remarks);
    return true;
}

static bool shape_workload(struct plan *plan, bool resumes, struct error *error)
{
    const struct run_options *options = &plan->options;
    struct workload *workload = &plan->workload;
    if (!workload_apply(workload, &options->load, error))
        return false;
    adapt_defaults(plan);
    if (!fit_window_to_step(plan, resumes, error) || !check_suits(options, workload, error))
        return false;
    if (options->dataset_per_job_bytes > workload->full_bytes && !workload_has_corpus(workload) &&
        options->dataset_origin != FROM_QUICK && !workload_demands(workload).load_is_a_rate)
        strings_addf(&plan->notices,
                     "--dataset-per-job cannot make this workload's data set larger; using its "
                     "full %s per job",
                     format_size((double)workload->full_bytes).text);
    if (options->cold_metadata && !metadata_cache_check(error))
        return false;
    if (!options->dataset_per_job_bytes)
        return true;
    return workload_resize(workload, options->dataset_per_job_bytes, error);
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

static bool check_same_input(const struct plan *plan, const struct record *resumed,
                             struct error *error)
{
    if (!resumed->lead->input_text)
        return true;
    AUTO(stored_workload) now = stored_workload_of(&plan->workload);
    const struct label was = resumed->lead->input_text(&resumed->workload);
    const struct label is = resumed->lead->input_text(&now);
    if (text_equal(was.text, is.text))
        return true;
    return refuse(
        error, "resume-differs",
        "the run's requests were %s, but would now be %s; put the file back as it was, or "
        "start a new run",
        was.text, is.text);
}

static bool choose_store(struct plan *plan, struct error *error)
{
    const struct strings entries = plan->options.mounts;
    plan->store = store_for(mount_entry_path(entries.items[0]));
    EACH(entry, entries)
        if (store_for(mount_entry_path(*entry)) != plan->store)
            return refuse(error, "mixed-stores",
                          "%s and %s are a folder and a bucket, and one run measures one kind; to "
                          "compare them, use aiload sweep with a --dir for each",
                          entries.items[0], *entry);
    return true;
}

static bool plan_own_part(struct plan *plan, const struct record *resumed, struct error *error)
{
    const struct run_options *options = &plan->options;
    if (!choose_store(plan, error) || !load_workload(plan, resumed, error) ||
        !shape_workload(plan, resumed != NULL, error))
        return false;
    if (plan->store->check_workload && !plan->store->check_workload(&plan->workload, error))
        return false;
    if (!find_sites(plan, error))
        return false;
    if (resumed &&
        (!check_same_mounts(plan, resumed, error) || !check_same_input(plan, resumed, error)))
        return false;
    if (!placement_choose(&plan->placement, options->numa, &plan->notices, error))
        return false;
    plan->allowed_cpus = plan->resources.cpus;
    if (plan->placement.count)
        plan->resources.cpus = fmin(plan->resources.cpus, plan->placement.cpus);
    plan->path_choice =
        (struct path_choice){.limit = resumed ? paths_limit_of(resumed) : options->path_limit,
                             .verifies = options->verify};
    return plan->store->choose_backend(&plan->path_choice, options->engine, &plan->notices, error);
}

void all_ranks_set_io(struct plan *plan, enum io_mode io)
{
    const struct path_choice *choice = &plan->path_choice;
    AUTO(strings) pairs = {0};
    plan->options.io = io;
    strings_free(&plan->unshared);
    for (struct site *site = plan->sites; site < plan->sites + plan->site_count; site++) {
        site->io = io;
        const char *why_unshared = plan->store->choose_paths(site, choice);
        if (workload_demands(&plan->workload).shares_no_ring) {
            site->capabilities.shares_ring = false;
            why_unshared = NULL;
        }
        paths_list(&plan->workload, site->capabilities, &pairs);
        if (why_unshared)
            strings_addf(&plan->unshared, "%s, since %s", site->path, why_unshared);
    }
    kind_paths_free(&plan->paths);
    plan->paths = all_ranks_name_paths(&pairs);
    plan->engine =
        paths_use(plan->paths, PATH_SHARED_RING) ? "io_uring" : plan->path_choice.backend->name;
}

static bool check_same_engine(const struct plan *plan, const struct record *resumed,
                              struct error *error)
{
    if (!text_equal(resumed->engine, plan->engine))
        return refuse(
            error, "resume-differs",
            "the run was made with the %s engine, but would continue with %s; start a new run",
            text_or(resumed->engine, "?"), plan->engine);
    if (!resumed->paths.count || fields_equal(&kind_paths_fields, &resumed->paths, &plan->paths))
        return true;
    return refuse(error, "resume-differs",
                  "I/O would now be submitted differently (io_uring or system calls) than in the "
                  "stored run, so the load points would not be comparable; start a new run");
}

bool plan_make(struct plan *plan, const struct workload *own_workload, const struct record *resumed,
               struct error *error)
{
    plan->resources = resources_survey();
    if (own_workload)
        plan->workload = *own_workload;
    if (!all_ranks_map_jobs(&plan->job_map, &plan->options, error) ||
        !all_ranks_agree(plan_own_part(plan, resumed, error), error))
        return false;
    share_filesystems(plan);
    plan_choose_eviction(plan);
    all_ranks_set_io(plan, plan->options.io);
    return !resumed || check_same_engine(plan, resumed, error);
}

double plan_free_bytes(const struct plan *plan, const struct site *site)
{
    const struct filesystem *filesystem = &site->filesystem;
    return filesystem->in_memory ? fmin(filesystem->free_bytes, plan->resources.free_memory_bytes)
                                 : filesystem->free_bytes;
}

uint64_t plan_runtime_at(const struct plan *plan, uint32_t load, uint64_t warmup_ns,
                         uint64_t wanted_ns, bool may_lengthen)
{
    const struct window_bounds bounds = workload_window_at(&plan->workload, load, warmup_ns);
    return MIN(MAX(wanted_ns, may_lengthen ? bounds.min_ns : 0), MAX(bounds.max_ns, NS_PER_S));
}

bool plan_is_first_on_device(const struct plan *plan, size_t site)
{
    for (size_t i = 0; i < site; i++)
        if (plan->sites[i].filesystem_id == plan->sites[site].filesystem_id)
            return false;
    return true;
}

/* Five rounds are as long as the window, so the warm-up passes the test that the window will get.
 */
struct warmup plan_warmup(const struct plan *plan)
{
    const struct run_options *options = &plan->options;
    if (options->warmup_ns != TIME_AUTO)
        return (struct warmup){.min_ns = options->warmup_ns, .max_ns = options->warmup_ns};
    const uint64_t round_ns = divide_up(options->runtime_ns, STEADY_ROUNDS * NS_PER_S) * NS_PER_S;
    /* The clients agree on the window's start a second before it. */
    return (struct warmup){.min_ns = STEADY_ROUNDS * round_ns + NS_PER_S,
                           .max_ns = MAX_SETTLING_ROUNDS * round_ns + NS_PER_S,
                           .round_ns = round_ns};
}

double plan_side_seconds(const struct plan *plan, double bytes_per_s)
{
    const struct side_files side = workload_demands(&plan->workload).side;
    if (!side.every_ns)
        return 0;
    const uint64_t halts = side_files_writes(side, plan->options.runtime_ns);
    return (double)(halts + 1) * (double)side.bytes / bytes_per_s;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->site_count; i++)
        free(plan->sites[i].path);
    mounts_free(&plan->mounts);
    kind_paths_free(&plan->paths);
    strings_free(&plan->unshared);
    strings_free(&plan->notices);
    free(plan->sites);
    free(plan->placement.nodes);
    free(plan->placement.node_cpus);
    free(plan->entry_sites);
    counts_free(&plan->filesystem_ids);
    job_map_free(&plan->job_map);
    workload_free(&plan->workload);
}
