#include "engine/plan/preflight.h"

#include "config/limits.h"
#include "engine/cluster/cluster.h"
#include "engine/plan/budget.h"

/* An allowance for each inode, its name and its last, part-filled block. */
#define OVERHEAD_BYTES_PER_INODE 4096

/* What the jobs on one file system still lack. */
struct demand {
    double jobs, bytes, inodes;
    double side_bytes, missing_bytes; /* of those bytes; the second are the data set's */
    uint32_t highest_fitting_load;
    bool is_shut_out; /* some of it would have to go into a set that is read-only */
};

const struct resource_spec resource_specs[] = {[NEED_SPACE] = {"space", true},
                                               [NEED_INODES] = {"inodes", false},
                                               [NEED_DESCRIPTORS] = {"descriptors", false},
                                               [NEED_THREADS] = {"threads", false},
                                               [NEED_MEMORY] = {"memory", true},
                                               [NEED_ADDRESSES] = {"address space", true},
                                               [NEED_FILE_SIZE] = {"file size", true},
                                               {0}};

static DEFINE_FIELDS(need, CHOICE(need, resource, resource_specs), FIELD(need, where),
                     WHOLE(need, needed), WHOLE(need, available), FIELDS(need, unit, fits, refusal),
                     FIELD(need, filesystem, .optional = true),
                     FIELD(need, missing_bytes, .optional = true));

DEFINE_LIST_FIELDS(needs, need);

/* Where the needs of one place go. */
struct place {
    struct needs *needs;
    uint32_t load;
    const char *where;
};

PRINTF_LIKE(5)
static void add_need(const struct place *place, enum resource resource, double needed,
                     double available, const char *remedy_format, ...)
{
    FORMATTED(remedy, remedy_format);
    const bool in_bytes = resource_specs[resource].in_bytes;
    struct need *need = APPEND(*place->needs);
    *need = (struct need){resource,
                          needed,
                          available,
                          xstrdup(place->where),
                          xstrdup(in_bytes ? "bytes" : "count"),
                          .fits = !(needed > available)};
    if (!need->fits)
        need->refusal = xasprintf(
            "not enough %s on %s: a load of %u needs %s, and there is room for %s; %s",
            resource_specs[resource].name, place->where, place->load,
            (in_bytes ? format_size(needed) : format_number(needed, 0)).text,
            (in_bytes ? format_size(available) : format_number(available, 0)).text, remedy);
}

bool preflight_check_direct(const struct plan *plan, const char *folder, struct direct_io direct,
                            struct error *error)
{
    const uint32_t alignment = workload_alignment(&plan->workload);
    if (plan->options.io != IO_DIRECT || !plan_io_name(plan))
        return true;
    if (direct.support == DIRECT_NO)
        return refuse(error, "no-direct-io",
                      "the file system of %s does not support direct I/O; %s", folder,
                      plan->options.command & (COMMAND_BASELINE | COMMAND_PRECONDITION)
                          ? "this command needs it"
                          : "use --io buffered");
    direct.alignment_bytes = MAX(direct.alignment_bytes, SECTOR_BYTES);
    if (direct.alignment_bytes > alignment)
        return refuse(
            error, "misaligned",
            "direct I/O on %s needs multiples of %u bytes, but the workload has a transfer size "
            "that is not such a multiple; change that size, or use --io buffered",
            folder, direct.alignment_bytes);
    return true;
}

static bool check_site(const struct plan *plan, const struct site *site, struct dataset *set,
                       struct error *error)
{
    return plan->store->find_set(set, site, &plan->workload, error) &&
           preflight_check_direct(plan, site->path, set->direct, error);
}

static void add_job(struct demand *demand, const struct workload *workload, uint32_t side_batches,
                    const struct dataset *set, struct holdings held)
{
    const double inodes = fmax(0, (double)layout_job_files(workload) - (double)held.files) +
                          (held.jobs ? 0 : (double)layout_job_folders(workload) + 1) +
                          (double)layout_scratch_files(workload) +
                          (side_batches ? side_batches + 1 : 0);
    const double missing_bytes = fmax(0, (double)layout_job_bytes(workload) - (double)held.bytes);
    demand->jobs++;
    demand->missing_bytes += missing_bytes;
    demand->is_shut_out = demand->is_shut_out || (inodes > 0 && set->read_only);
    demand->inodes += inodes;
    demand->bytes +=
        missing_bytes + (double)layout_scratch_bytes(workload) + inodes * OVERHEAD_BYTES_PER_INODE;
}

/* At a lower load fewer jobs share the side files, so one file system may have to hold more of
 * them. */
static struct demand demand_on(const struct plan *plan, const struct dataset *sets,
                               struct census census, const struct site *site, uint32_t load,
                               double free_bytes)
{
    const struct side_files side = workload_demands(&plan->workload).side;
    const uint32_t jobs = workload_jobs(&plan->workload, load);
    struct demand demand = {0};
    for (uint32_t job = 0; job < jobs; job++) {
        const struct site *holder = plan_site_holding(plan, job);
        if (holder && holder->filesystem_id == site->filesystem_id)
            add_job(&demand, &plan->workload, side.batches, &sets[holder - plan->sites],
                    census_of(census, job));
        if (job + 1 >= MIN(load, plan->options.loads.items[0]))
            demand.side_bytes =
                fmax(demand.side_bytes, side_files_bytes(side) * demand.jobs / (job + 1));
        if (!demand.is_shut_out && demand.bytes + demand.side_bytes <= free_bytes &&
            demand.inodes <= site->filesystem.free_inodes)
            demand.highest_fitting_load = job + 1;
    }
    demand.bytes += demand.side_bytes;
    return demand;
}

/* What a killed run left is removed before anything is written. */
static double leftover_bytes(const struct plan *plan, const struct dataset *sets,
                             const struct site *site)
{
    double bytes = 0;
    if (!workload_demands(&plan->workload).side.bytes && !layout_scratch_files(&plan->workload))
        return 0;
    for (size_t i = 0; i < plan->site_count; i++)
        if (plan->sites[i].filesystem_id == site->filesystem_id)
            bytes += (double)plan->store->leftover_bytes(&sets[i]);
    return bytes;
}

static char *suggest_fit(const struct plan *plan, const struct demand *demand,
                         double share_that_fits)
{
    const double per_job = 0.95 * share_that_fits * (double)layout_job_bytes(&plan->workload);
    const uint64_t mebibytes = (uint64_t)fmax(0, per_job / (double)MIB);
    AUTO(strings) ways = {0};
    if (plan->options.command == COMMAND_BASELINE)
        return xasprintf("use --size %" PRIu64 "M, or free some space", mebibytes);
    if (plan->options.command == COMMAND_SEARCH || workload_demands(&plan->workload).load_is_a_rate)
        return xstrdup(
            "use --max-space or --dataset-per-job for a smaller data set, or free some space");
    if (mebibytes * MIB >= layout_min_bytes(&plan->workload))
        strings_addf(&ways, "use --dataset-per-job %" PRIu64 "M", mebibytes);
    if (demand->highest_fitting_load)
        strings_addf(&ways, "end the ladder at --load %u", demand->highest_fitting_load);
    strings_add(&ways,
                ways.count
                    ? "free some space"
                    : "use a lower --load with a smaller --dataset-per-job, or free some space");
    return strings_join(&ways, ", or ");
}

static void add_storage_needs(struct needs *needs, const struct plan *plan,
                              const struct dataset *sets, struct census census,
                              const struct site *site, uint32_t load)
{
    const struct filesystem *filesystem = &site->filesystem;
    const double room_bytes = plan_free_bytes(plan, site) + leftover_bytes(plan, sets, site);
    const struct demand demand = demand_on(plan, sets, census, site, load, room_bytes);
    const double free_bytes = demand.is_shut_out ? 0 : room_bytes;
    /* A set of another size is a new set, so nothing that exists counts towards it. */
    const double inodes = demand.jobs * (double)(layout_job_files(&plan->workload) +
                                                 layout_job_folders(&plan->workload) + 1);
    const double bytes =
        demand.jobs * (double)layout_job_bytes(&plan->workload) + inodes * OVERHEAD_BYTES_PER_INODE;
    AUTO_FREE char *where = cluster_has_several()
                                ? xasprintf("%s of %s", site->path, cluster_client_name().text)
                                : xstrdup(site->path);
    AUTO_FREE char *remedy = suggest_fit(plan, &demand,
                                         fmin(1, fmin((free_bytes - demand.side_bytes) / bytes,
                                                      0.5 * filesystem->free_inodes / inodes)));
    const struct side_files side = workload_demands(&plan->workload).side;
    const struct place place = {needs, load, where};
    if (demand.is_shut_out)
        add_need(&place, NEED_SPACE, demand.bytes, free_bytes,
                 "the data set there cannot be written, and is complete only up to a load of %u",
                 demand.highest_fitting_load);
    else if (demand.side_bytes > free_bytes)
        add_need(&place, NEED_SPACE, demand.bytes, free_bytes,
                 "the %s alone take %s, since %u of %s exist at once; use a smaller %s, or free "
                 "some space",
                 side.noun, format_size(demand.side_bytes).text, side.batches,
                 format_size((double)side.bytes).text, side.option);
    else if (plan->options.command != COMMAND_PRECONDITION &&
             site->mount->preconditioned.started_utc && !site->mount->preconditioned.finished_utc)
        add_need(&place, NEED_SPACE, demand.bytes, free_bytes,
                 "its preconditioning is unfinished; finish that with aiload precondition "
                 "--execute, or give it up with aiload clean");
    else
        add_need(&place, NEED_SPACE, demand.bytes, free_bytes,
                 "%s (aiload clean removes old data sets)", remedy);
    struct need *space = &needs->items[needs->count - 1];
    space->filesystem = site->filesystem_id >> 12; /* exact in any JSON reader */
    space->missing_bytes = (uint64_t)demand.missing_bytes;
    add_need(&place, NEED_INODES, demand.inodes, filesystem->free_inodes, "%s", remedy);
}

static void add_generator_needs(struct needs *needs, const struct plan *plan, uint32_t load)
{
    const struct resources *resources = &plan->resources;
    const struct budget budget = budget_for(plan, &plan->workload, plan_own_jobs(plan, load));
    const struct label client = cluster_client_name();
    const struct place place = {needs, load, cluster_has_several() ? client.text : "this host"};
    add_need(&place, NEED_DESCRIPTORS, budget.descriptors, resources->descriptors,
             "raise the hard limit of ulimit -n, or lower --load");
    add_need(&place, NEED_THREADS, budget.min_threads + budget.other_threads + HELPER_THREADS,
             resources->threads, "raise %s, or lower --load", resources->thread_limit);
    add_need(&place, NEED_MEMORY, budget.memory_bytes, resources->free_memory_bytes,
             "lower --load");
    if (isfinite(resources->free_address_bytes))
        add_need(&place, NEED_ADDRESSES, budget.address_bytes, resources->free_address_bytes,
                 "raise %s, or lower --load", resources->address_limit);
    double largest_bytes = ceil((double)workload_demands(&plan->workload).side.bytes /
                                MIN(load, plan->options.loads.items[0]));
    EACH_COMPONENT(component, &plan->workload)
        largest_bytes = fmax(largest_bytes, (double)file_set_largest(&component->files));
    if (isfinite(resources->largest_file_bytes))
        add_need(&place, NEED_FILE_SIZE, largest_bytes, resources->largest_file_bytes,
                 "raise ulimit -f, or lower --dataset-per-job");
}

bool preflight_own_needs(const struct plan *plan, struct census census, uint32_t load,
                         struct needs *needs, struct error *error)
{
    const uint64_t streams =
        (uint64_t)workload_streams(&plan->workload) * plan_own_jobs(plan, load);
    if (streams > MAX_STREAMS)
        return refuse(error, "too-large",
                      "a load of %u makes %" PRIu64 " streams, above the limit of %d; lower --load",
                      load, streams, MAX_STREAMS);
    EACH_COMPONENT(component, &plan->workload)
        if (component->files.sharing == SHARED_BY_ALL &&
            (uint64_t)component->files.count * load > UINT32_MAX)
            return refuse(
                error, "too-large",
                "a load of %u would share over %u files of %s; lower --load or --dataset-per-job",
                load, UINT32_MAX, component->name);
    bool good = true;
    AUTO_FREE struct dataset *sets = xcalloc(plan->site_count, sizeof *sets);
    for (size_t i = 0; good && i < plan->site_count; i++)
        good = check_site(plan, &plan->sites[i], &sets[i], error);

    for (size_t i = 0; good && i < plan->site_count; i++)
        if (plan_is_first_on_device(plan, i))
            add_storage_needs(needs, plan, sets, census, &plan->sites[i], load);
    if (good)
        add_generator_needs(needs, plan, load);
    for (size_t i = 0; i < plan->site_count; i++)
        plan->store->close_set(&sets[i]);
    return good;
}

bool all_ranks_find_needs(const struct plan *plan, uint32_t load, struct needs *needs,
                          struct error *error)
{
    AUTO_FREE struct census census = all_ranks_take_census(plan, load);
    if (!all_ranks_agree(preflight_own_needs(plan, census, load, needs, error), error))
        return false;
    all_ranks_join(&needs_fields, needs);
    return true;
}

bool preflight_verdict(struct needs needs, struct error *error)
{
    EACH(need, needs)
        if (!need->fits)
            return refuse(error, "does-not-fit", "%s", need->refusal);
    return true;
}

bool all_ranks_preflight(const struct plan *plan, uint32_t load, struct error *error)
{
    AUTO(needs) needs = {0};
    return all_ranks_find_needs(plan, load, &needs, error) && preflight_verdict(needs, error);
}

double preflight_missing_bytes(struct needs needs)
{
    double bytes = 0;
    EACH(need, needs) {
        bool counts = need->resource == NEED_SPACE;
        for (const struct need *earlier = needs.items; earlier < need; earlier++)
            counts = counts && earlier->filesystem != need->filesystem;
        bytes += counts ? (double)need->missing_bytes : 0;
    }
    return bytes;
}
