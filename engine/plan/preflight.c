#include "engine/plan/preflight.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "config/limits.h"
#include "engine/cluster/cluster.h"
#include "engine/dataset/data_root.h"
#include "engine/dataset/dataset.h"
#include "engine/plan/budget.h"
#include "reports/system/hardware.h"

/* An allowance for each inode, its name and its last, part-filled block. */
#define OVERHEAD_BYTES_PER_INODE 4096

/* What the jobs on one file system still lack. */
struct demand {
    double jobs, bytes, inodes;
    uint32_t highest_fitting_load;
    bool is_shut_out; /* some of it would have to go into a set that is read-only */
};

static struct label amount(double value, const char *unit)
{
    return text_equal(unit, "bytes") ? format_size(value) : format_number(value, 0);
}

struct need {
    const char *resource;
    const char *where;
    double needed, available;
    const char *unit;
};

PRINTF_LIKE(4)
static void add_need(json_object *needs, uint32_t load, struct need need, const char *remedy_format,
                     ...)
{
    AUTO_FREE char *remedy = NULL;
    FORMAT_ARGUMENTS(remedy, remedy_format);
    json_object *object = js_append(needs, js_new_object());
    const bool fits = !(need.needed > need.available);
    js_set_text(object, "resource", need.resource);
    js_set_text(object, "where", need.where);
    js_set_whole(object, "needed", need.needed);
    js_set_whole(object, "available", need.available);
    js_set_text(object, "unit", need.unit);
    js_set_flag(object, "fits", fits);
    js_set_text(object, "refusal", NULL);
    if (!fits)
        js_set_textf(object, "refusal",
                     "not enough %s on %s: a load of %u needs %s, and there is room for %s; %s",
                     need.resource, need.where, load, amount(need.needed, need.unit).text,
                     amount(need.available, need.unit).text, remedy);
}

struct direct_io preflight_direct_io(const struct plan *plan, const struct site *site,
                                     const struct dataset *set)
{
    struct direct_io direct = site->filesystem.direct;
    if (plan->settings->io != IO_DIRECT || direct.alignment_bytes)
        return direct;
    AUTO_CLOSE const int fd = data_root_open_file(set->dir_fd, MANIFEST_FILE, O_RDONLY);
    if (fd >= 0 && direct.support == DIRECT_UNKNOWN)
        direct = filesystem_direct_io(fd);
    if (!direct.alignment_bytes)
        direct.alignment_bytes =
            MAX(hardware_sector_bytes(site->mount),
                fd >= 0 ? filesystem_try_alignment(set->dir_fd, MANIFEST_FILE) : 0);
    return direct;
}

bool preflight_check_direct(const struct plan *plan, const char *folder, struct direct_io direct,
                            struct error *error)
{
    const uint32_t alignment = workload_alignment(&plan->workload);
    if (plan->settings->io != IO_DIRECT)
        return true;
    if (direct.support == DIRECT_NO)
        return refuse(error, "the file system of %s does not support direct I/O; %s", folder,
                      plan->settings->command == COMMAND_BASELINE ? "a baseline needs it"
                                                                  : "use --io buffered");
    if (direct.alignment_bytes > alignment)
        return refuse(error,
                      "direct I/O on %s needs multiples of %u bytes, but the workload's transfers "
                      "are multiples of %u; use --io buffered",
                      folder, direct.alignment_bytes, alignment);
    return true;
}

static bool check_site(const struct plan *plan, const struct site *site, struct dataset *set,
                       struct error *error)
{
    if (!dataset_find(set, site->path, &plan->workload, error))
        return false;
    AUTO_FREE char *root = xasprintf("%s/" DATA_ROOT_NAME, site->path);
    const char *parent = is_folder(root) ? root : site->path;
    const char *folder = set->dir_fd >= 0 ? set->path : parent;
    const bool only_reads = set->read_only && !workload_writes(&plan->workload);
    if (!only_reads && access(folder, W_OK | X_OK) < 0)
        return refuse(error, "cannot write in %s: %s", folder, strerror(errno));
    return preflight_check_direct(plan, site->path, preflight_direct_io(plan, site, set), error);
}

/* Memory, not the mount's nominal size, bounds a file system that lives there. */
static double free_bytes_of(const struct plan *plan, const struct filesystem *filesystem)
{
    return filesystem->in_memory ? fmin(filesystem->free_bytes, plan->resources.free_memory_bytes)
                                 : filesystem->free_bytes;
}

static struct demand demand_on(const struct plan *plan, const struct dataset *sets,
                               const struct site *site, uint32_t load)
{
    const struct filesystem *filesystem = &site->filesystem;
    const double job_bytes = (double)layout_job_bytes(&plan->workload);
    const double job_files = (double)layout_job_files(&plan->workload);
    const double job_folders = (double)layout_job_folders(&plan->workload) + 1;
    struct demand demand = {0};
    for (uint32_t job = 0; job < load; job++) {
        const struct site *holder = plan_site_holding(plan, job);

        if (holder && holder->filesystem_id == site->filesystem_id) {
            const struct holdings held =
                dataset_holdings(&sets[holder - plan->sites], &plan->workload, job);
            const double inodes =
                fmax(0, job_files - (double)held.files) + (held.jobs ? 0 : job_folders);
            demand.jobs++;
            demand.is_shut_out =
                demand.is_shut_out || (inodes > 0 && sets[holder - plan->sites].read_only);
            demand.inodes += inodes;
            demand.bytes +=
                fmax(0, job_bytes - (double)held.bytes) + inodes * OVERHEAD_BYTES_PER_INODE;
        }
        if (!demand.is_shut_out && demand.bytes <= free_bytes_of(plan, filesystem) &&
            demand.inodes <= filesystem->free_inodes)
            demand.highest_fitting_load = job + 1;
    }
    return demand;
}

static char *suggest_fit(const struct plan *plan, const struct demand *demand,
                         double share_that_fits)
{
    const double per_job = 0.95 * share_that_fits * (double)layout_job_bytes(&plan->workload);
    const uint64_t mebibytes = (uint64_t)fmax(0, per_job / (double)MIB);
    AUTO_STRINGS struct strings ways = {0};
    if (plan->settings->command == COMMAND_BASELINE)
        return xasprintf("use --size %" PRIu64 "M, or free some", mebibytes);
    if (plan->settings->command == COMMAND_SEARCH)
        return xstrdup("use --max-space or --dataset-per-job for a smaller data set, or free some");
    if (mebibytes * MIB >= layout_least_bytes(&plan->workload))
        strings_addf(&ways, "use --dataset-per-job %" PRIu64 "M", mebibytes);
    if (demand->highest_fitting_load)
        strings_addf(&ways, "end the ladder at --load %u", demand->highest_fitting_load);
    strings_add(&ways, ways.count
                           ? "free some"
                           : "use a lower --load with a smaller --dataset-per-job, or free some");
    return strings_join(&ways, ", or ");
}

static void add_storage_needs(json_object *needs, const struct plan *plan,
                              const struct dataset *sets, const struct site *site, uint32_t load)
{
    const struct filesystem *filesystem = &site->filesystem;
    const struct demand demand = demand_on(plan, sets, site, load);
    const double free_bytes = demand.is_shut_out ? 0 : free_bytes_of(plan, filesystem);
    /* A set of another size is a new set, so nothing that exists counts towards it. */
    const double inodes = demand.jobs * (double)(layout_job_files(&plan->workload) +
                                                 layout_job_folders(&plan->workload) + 1);
    const double bytes =
        demand.jobs * (double)layout_job_bytes(&plan->workload) + inodes * OVERHEAD_BYTES_PER_INODE;
    AUTO_FREE char *where = cluster_has_several()
                                ? xasprintf("%s of %s", site->path, cluster_client_name().text)
                                : xstrdup(site->path);
    AUTO_FREE char *remedy = suggest_fit(
        plan, &demand, fmin(1, fmin(free_bytes / bytes, 0.5 * filesystem->free_inodes / inodes)));
    const struct need space = {"space", where, demand.bytes, free_bytes, "bytes"};
    if (demand.is_shut_out)
        add_need(needs, load, space,
                 "the data set there cannot be written, and is complete only up to a load of %u",
                 demand.highest_fitting_load);
    else
        add_need(needs, load, space, "%s (aiload clean removes old data sets)", remedy);
    js_set_count(js_last(needs), "filesystem",
                 site->filesystem_id >> 12); /* exact in any JSON reader */
    add_need(needs, load,
             (struct need){"inodes", where, demand.inodes, filesystem->free_inodes, "count"}, "%s",
             remedy);
}

static void add_generator_needs(json_object *needs, const struct plan *plan, uint32_t load)
{
    const struct resources *resources = &plan->resources;
    const struct budget budget = budget_for(plan, &plan->workload, plan_own_jobs(plan, load));
    const struct label client = cluster_client_name();
    const char *here = cluster_has_several() ? client.text : "this host";
    add_need(
        needs, load,
        (struct need){"descriptors", here, budget.descriptors, resources->descriptors, "count"},
        "raise the hard limit of ulimit -n, or lower --load");
    add_need(needs, load,
             (struct need){"threads", here, budget.least_threads + 2, resources->threads, "count"},
             "raise %s, or lower --load", resources->thread_limit);
    add_need(
        needs, load,
        (struct need){"memory", here, budget.memory_bytes, resources->free_memory_bytes, "bytes"},
        "lower --load");
    if (isfinite(resources->free_address_bytes))
        add_need(needs, load,
                 (struct need){"address space", here, budget.address_bytes,
                               resources->free_address_bytes, "bytes"},
                 "raise %s, or lower --load", resources->address_limit);
    double largest_bytes = 0;
    for (uint32_t c = 0; c < plan->workload.component_count; c++)
        largest_bytes = fmax(largest_bytes, (double)plan->workload.components[c].files.max_bytes);
    if (isfinite(resources->largest_file_bytes))
        add_need(
            needs, load,
            (struct need){"file size", here, largest_bytes, resources->largest_file_bytes, "bytes"},
            "raise ulimit -f, or lower --dataset-per-job");
}

json_object *preflight_own_needs(const struct plan *plan, uint32_t load, struct error *error)
{
    const uint64_t streams =
        (uint64_t)workload_streams(&plan->workload) * plan_own_jobs(plan, load);
    bool good =
        streams <= MAX_STREAMS ||
        refuse(error, "a load of %u makes %" PRIu64 " streams, above the limit of %d; lower --load",
               load, streams, MAX_STREAMS);
    AUTO_FREE struct dataset *sets = xcalloc(plan->site_count, sizeof *sets);
    for (size_t i = 0; good && i < plan->site_count; i++)
        good = check_site(plan, &plan->sites[i], &sets[i], error);
    json_object *needs = good ? js_new_array() : NULL;
    for (size_t i = 0; good && i < plan->site_count; i++)
        if (plan_is_first_on_device(plan, i))
            add_storage_needs(needs, plan, sets, &plan->sites[i], load);
    if (good)
        add_generator_needs(needs, plan, load);
    for (size_t i = 0; i < plan->site_count; i++)
        dataset_close(&sets[i]);
    return needs;
}

json_object *preflight_needs(const struct plan *plan, uint32_t load, struct error *error)
{
    AUTO_JSON json_object *own = preflight_own_needs(plan, load, error);
    if (!all_ranks_agree(own != NULL, error))
        return NULL;
    AUTO_JSON json_object *all = all_ranks_share(json_object_get(own));
    json_object *needs = js_new_array();
    JS_EACH(client, all)
        JS_EACH(need, client)
            js_append(needs, json_object_get(need));
    return needs;
}

bool preflight_verdict(json_object *needs, struct error *error)
{
    JS_EACH(need, needs)
        if (!js_flag(need, "fits"))
            return refuse(error, "%s", js_text(need, "refusal"));
    return needs != NULL;
}

double preflight_missing_bytes(json_object *needs)
{
    AUTO_STRINGS struct strings counted = {0};
    double bytes = 0;
    JS_EACH(need, needs) {
        const char *filesystem = json_object_get_string(js_get(need, "filesystem"));
        if (filesystem && !strings_contain(&counted, filesystem)) {
            strings_add(&counted, filesystem);
            bytes += js_number(need, "needed");
        }
    }
    return bytes;
}
