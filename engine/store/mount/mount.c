/* The store of a mounted file system. */
#include "engine/host/flash_note.h"
#include "engine/host/mountinfo.h"
#include "engine/host/receipt.h"
#include "engine/io/ring.h"
#include "engine/io/uring.h"
#include "engine/store/mount/calls.h"
#include "engine/store/mount/clean.h"
#include "engine/store/mount/data_root.h"
#include "engine/store/mount/populate.h"
#include "engine/store/mount/scratch.h"
#include "workloads/load_kind.h"

static char *resolve(const char *location, struct error *error)
{
    char *folder = realpath(location, NULL);
    if (!folder)
        refuse(error, "unusable-folder", "cannot use %s: %m%s", location,
               strstr(location, "\uFFFD")
                   ? "; if its name is not UTF-8, give the DIR again beside --resume"
                   : "");
    return folder;
}

static struct mount describe(const char *location, const struct store_options *options)
{
    (void)options;
    return mountinfo_describe(location);
}

static bool survey(struct site *site, struct mount *description, struct error *error)
{
    if (!receipt_check_mounted(site->path, error) ||
        !filesystem_survey(site->path, &site->filesystem, error))
        return false;
    *description = mountinfo_describe(site->path);
    return true;
}

/* A shared ring needs more of the kernel than a thread's own ring does. */
static bool shared_ring_starts(void)
{
    struct ring *ring = ring_new(1);
    if (!ring)
        return false;
    ring_free(ring);
    return true;
}

/* A ring at a depth of one is a slower pread, so `auto` gives no thread its own. */
static bool choose_backend(struct path_choice *choice, enum engine_choice engine,
                           struct strings *notices, struct error *error)
{
    choice->has_rings = engine != ENGINE_POSIX && uring_probe(error);
    if (!choice->has_rings && engine == ENGINE_IO_URING)
        return refuse(error, "no-io-uring", "%s; use --engine posix or auto", error->message);
    if (!choice->has_rings && engine != ENGINE_POSIX)
        strings_addf(notices, "%s; using the posix engine", error->message);
    const bool wants_own_rings = engine == ENGINE_IO_URING || choice->limit == PATHS_OF_FORMAT_1;
    choice->backend = choice->has_rings && wants_own_rings ? &uring_backend : &posix_backend;
    choice->can_share_ring = choice->has_rings && shared_ring_starts();
    return true;
}

/* Checking blocks would keep the ring's other completions waiting. Without a drive to wait for, the
 * submitting thread would do the whole transfer. */
static const char *why_unshared(const struct path_choice *choice, const struct site *site)
{
    const struct mount *mount = site->mount;
    const struct filesystem *filesystem = &site->filesystem;
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(mount->devices, &drives);
    if (!choice->can_share_ring)
        return "this kernel cannot start a shared ring, which needs Linux 5.11 or later";
    if (choice->verifies)
        return "--verify checks each block on the thread that read it";
    bool is_memory = mount->dax || mount_is_in_memory(mount);
    EACH(drive, drives)
        is_memory |= text_starts_with(drive->name, "pmem");
    if (is_memory)
        return "its transfers are copies in memory";
    if (filesystem->is_fuse || !drives.count)
        return "it is not on a local drive";
    if (!filesystem->direct_never_waits)
        return "a trial could not confirm that its direct I/O is submitted without blocking";
    return choice->limit == ANY_PATHS ? NULL
                                      : "I/O is submitted in the same way as for the other "
                                        "variants or earlier load points";
}

static const char *choose_paths(struct site *site, const struct path_choice *choice)
{
    const bool is_direct = site->io == IO_DIRECT;
    site->capabilities = (struct capabilities){0};
    if (choice->backend == &uring_backend)
        site->capabilities =
            capabilities_of_own_rings(is_direct && choice->limit != BUFFERED_PATHS);
    /* When FUSE answers a ring's read short, some kernels fetch the rest from the wrong offset.
     * --verify would blame that on the storage. */
    if (choice->verifies && site->filesystem.is_fuse)
        site->capabilities.own_ring_reads = false;
    if (!is_direct || !choice->has_rings)
        return NULL;
    const char *why = why_unshared(choice, site);
    site->capabilities.shares_ring = !why;
    return why;
}

/* What the site says of direct I/O or, where it is silent, what a trial on the set shows. */
static struct direct_io direct_io_of(const struct site *site, const struct dataset *set)
{
    struct direct_io direct = site->filesystem.direct;
    if (site->io != IO_DIRECT || direct.alignment_bytes)
        return direct;
    AUTO_CLOSE const int fd = data_root_open_file(dataset_fd(set), MANIFEST_FILE, O_RDONLY);
    if (fd >= 0 && direct.support == DIRECT_UNKNOWN)
        direct = filesystem_direct_io(fd);
    if (!direct.alignment_bytes)
        direct.alignment_bytes =
            MAX(mount_sector_bytes(site->mount),
                fd >= 0 ? filesystem_try_alignment(dataset_fd(set), MANIFEST_FILE) : 0);
    return direct;
}

static bool find_set(struct dataset *set, const struct site *site, const struct workload *workload,
                     struct error *error)
{
    if (!dataset_find(set, site->path, workload, error))
        return false;
    AUTO_FREE char *root = xasprintf("%s/" DATA_ROOT_NAME, site->path);
    const char *parent = is_folder(root) ? root : site->path;
    const char *folder = set->exists ? set->path : parent;
    const bool only_reads = set->read_only && !workload_demands(workload).writes;
    if (!only_reads && access(folder, W_OK | X_OK) < 0)
        return refuse(error, "unwritable", "cannot write in %s: %m", folder);
    set->direct = direct_io_of(site, set);
    return true;
}

static bool open_set(struct dataset *set, const struct site *site, const struct workload *workload,
                     const struct path_choice *choice, uint32_t team, struct error *error)
{
    if (!dataset_open(set, site->path, workload, team, error))
        return false;
    flash_note_keep_undoing(site->mount);
    scratch_clear(set);
    set->direct = direct_io_of(site, set);
    set->capabilities = site->capabilities;
    set->open_flags = site->io == IO_DIRECT ? O_DIRECT : 0;
    if (site->filesystem.in_memory)
        set->open_flags |= choice->backend->memory_open_flags;
    return true;
}

static struct counts list_jobs(const struct dataset *set)
{
    AUTO(strings) names = {0};
    struct counts jobs = {0};
    uint64_t job = 0;
    if (set->exists)
        folder_list_at(dataset_fd(set), ".", &names);
    EACH(name, names)
        if (layout_is_job_folder(*name, &job))
            *APPEND(jobs) = job;
    return jobs;
}

static char *why_no_cache_share(const struct site *site, const struct dataset *set,
                                const char *file)
{
    if (site->filesystem.in_memory)
        return xasprintf("the file system of %s is memory-backed", site->path);
    if (site->mount->dax)
        return xasprintf("%s is on a DAX mount, which has no page cache", site->path);
    enum read_counting counting = CACHE_HITS_COUNTED_TOO;
    if (!text_equal(site->mount->type, "zfs"))
        counting = filesystem_try_counting(dataset_fd(set), file, site->io == IO_DIRECT);
    if (counting == CACHE_HITS_COUNTED_TOO)
        return xasprintf(
            "the file system of %s counts reads from a cache of its own as reads from storage",
            site->path);
    if (counting == READS_UNCOUNTED)
        return xasprintf("an uncached trial read on %s did not move the kernel's I/O counters",
                         site->path);
    return NULL;
}

static bool flush(const struct dataset *set, struct error *error)
{
    if (syncfs(dataset_fd(set)) < 0)
        return fail(error, "cannot sync %s: %m", set->path);
    return true;
}

static void clear_scratch(const struct dataset *set, uint32_t job, const struct observer *observer)
{
    (void)observer;
    scratch_clear_job(set, job);
}

static bool list_sets(const char *location, const struct store_options *options,
                      struct set_listings *sets, struct error *error)
{
    (void)options;
    return dataset_list(location, sets, error);
}

static bool clean(const struct clean_order *order, struct clean_outcome *outcome,
                  struct error *error)
{
    return clean_mounts(&order->locations, order->only_set, outcome, error);
}

const struct store mount_store = {
    .scheme = "",
    .resolve = resolve,
    .describe = describe,
    .survey = survey,
    .choose_backend = choose_backend,
    .choose_paths = choose_paths,
    .find_set = find_set,
    .open_set = open_set,
    .close_set = dataset_close,
    .list_jobs = list_jobs,
    .holdings = dataset_holdings,
    .sees_shared_files = dataset_has_shared_files,
    .populate = populate,
    .prepare_scratch = scratch_prepare,
    .clear_scratch = clear_scratch,
    .leftover_bytes = scratch_leftover_bytes,
    .why_no_cache_share = why_no_cache_share,
    .flush = flush,
    .list_sets = list_sets,
    .clean = clean,
};
