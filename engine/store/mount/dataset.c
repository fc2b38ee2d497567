#include "engine/store/mount/dataset.h"

#include "config/base/files.h"
#include "engine/store/mount/data_root.h"
#include "workloads/stored.h"

/* Whether a folder without a manifest holds only what comes before one. */
static bool is_still_empty(int set_fd)
{
    AUTO(strings) names = {0};
    return folder_list_at(set_fd, ".", &names) &&
           names.count == (size_t)strings_contain(&names, LOCK_FILE) +
                              strings_contain(&names, MANIFEST_FILE FILE_UNFINISHED_SUFFIX);
}

static bool check_manifest(const struct dataset *set, const struct workload *workload, bool *exists,
                           struct error *error)
{
    AUTO(manifest) found = {0};
    const enum manifest_state state = manifest_read(dataset_fd(set), set->path, &found, error);
    *exists = state == MANIFEST_GOOD;
    if (manifest_describes(&found, workload) ||
        (state == MANIFEST_MISSING && is_still_empty(dataset_fd(set))))
        return true;
    if (state == MANIFEST_CLOSED)
        return refuse(error, "unusable-set", "%s; move the set's folder away", error->message);
    if (state == MANIFEST_GOOD)
        refuse(error, "unusable-set",
               "%s was made with other parameters; remove that data set with aiload clean",
               set->path);
    return refuse(error, "unusable-set", "%s; remove the set with aiload clean --set %s",
                  error->message, layout_set_name(workload).text);
}

struct dataset dataset_at(const char *mount, const char *name, int folder_fd)
{
    struct set_descriptors *descriptors = xcalloc(1, sizeof *descriptors);
    *descriptors = (struct set_descriptors){.folder = folder_fd, .lock = -1};
    return (struct dataset){.path = xasprintf("%s/" DATA_ROOT_NAME "/%s", mount, name),
                            .handle = descriptors,
                            .exists = folder_fd >= 0};
}

static bool locate(struct dataset *set, const char *mount, const struct workload *workload,
                   bool create, struct error *error)
{
    const struct label name = layout_set_name(workload);
    *set = (struct dataset){0};
    AUTO_CLOSE int root_fd = -1;
    if (!data_root_open(mount, create, &root_fd, error))
        return false;
    const int fd = root_fd < 0 ? -1 : data_root_open_folder(root_fd, name.text, create);
    const int cause = errno;
    *set = dataset_at(mount, name.text, fd);
    set->read_only = set->exists && faccessat(fd, ".", W_OK | X_OK, 0) < 0;
    if (set->exists || root_fd < 0 || (cause == ENOENT && !create))
        return true;
    return refuse(error, "unusable-folder", "cannot use %s: %s", set->path,
                  data_root_error_text(cause));
}

bool dataset_find(struct dataset *set, const char *mount, const struct workload *workload,
                  struct error *error)
{
    bool exists = false;
    return locate(set, mount, workload, false, error) &&
           (!set->exists || check_manifest(set, workload, &exists, error));
}

static bool is_free(int fd, off_t start, off_t length)
{
    struct flock probe = {.l_type = F_WRLCK, .l_start = start, .l_len = length};
    if (fcntl(fd, F_OFD_GETLK, &probe) < 0)
        return false;
    errno = EAGAIN;
    return probe.l_type == F_UNLCK;
}

/* A team shares the one byte at its number, and makes sure that nobody holds any other. */
static bool take_lock(int fd, uint32_t team)
{
    struct flock lock = {
        .l_type = team ? F_RDLCK : F_WRLCK, .l_start = team, .l_len = team ? 1 : 0};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0 &&
           (!team || (is_free(fd, 0, team) && is_free(fd, (off_t)team + 1, 0)));
}

/* Lustre mounted with noflock, and NFS without its lock daemon. */
static bool means_no_locks(int cause)
{
    return cause == ENOSYS || cause == ENOLCK || cause == EOPNOTSUPP;
}

bool dataset_lock(struct dataset *set, uint32_t team, struct error *error)
{
    struct set_descriptors *descriptors = set->handle;
    const int fd = descriptors->lock = data_root_open_file(
        dataset_fd(set), LOCK_FILE, set->read_only ? O_RDONLY : O_RDWR | O_CREAT);
    const bool locked = fd >= 0 && take_lock(fd, team);
    const int cause = errno;
    struct stat status;
    set->unguarded = !locked && (means_no_locks(cause) || (set->read_only && cause == ENOENT));
    /* A clean that held the lock a moment ago has removed this file. */
    if (set->unguarded || (locked && fstat(fd, &status) == 0 && status.st_nlink > 0))
        return true;
    if (locked || (fd >= 0 && (cause == EAGAIN || cause == EACCES)))
        return refuse(
            error, "in-use",
            "%s is in use: another aiload holds its lock; wait for that to finish, or end it",
            set->path);
    return refuse(error, "cannot-lock", "cannot lock %s/" LOCK_FILE ": %s", set->path,
                  data_root_error_text(cause));
}

static void copy_folder_for_cpus(struct set_descriptors *descriptors)
{
    while (descriptors->copies < MIN(sysconf(_SC_NPROCESSORS_ONLN), MAX_FOLDER_COPIES)) {
        const int fd = openat(descriptors->folder, ".", O_PATH | O_CLOEXEC);
        if (fd < 0)
            return;
        descriptors->folder_of_cpu[descriptors->copies++] = fd;
    }
}

bool dataset_open(struct dataset *set, const char *mount, const struct workload *workload,
                  uint32_t team, struct error *error)
{
    bool exists = false;
    if (!locate(set, mount, workload, false, error))
        return false;
    if (!set->read_only) {
        struct dataset found = *set;
        const bool is_made = locate(set, mount, workload, true, error);
        dataset_close(&found);
        if (!is_made)
            return false;
    }

    if (!check_manifest(set, workload, &exists, error) || !dataset_lock(set, team, error))
        return false;
    if (sysconf(_SC_OPEN_MAX) >= AMPLE_DESCRIPTORS)
        copy_folder_for_cpus(set->handle);
    return exists || manifest_write(dataset_fd(set), set->path, workload, error);
}

void dataset_unlock(struct dataset *set)
{
    struct set_descriptors *descriptors = set->handle;
    close_indirect(&descriptors->lock);
    descriptors->lock = -1;
}

void dataset_close(struct dataset *set)
{
    if (!set->path)
        return;
    dataset_unlock(set);
    struct set_descriptors *descriptors = set->handle;
    close_indirect(&descriptors->folder);
    while (descriptors->copies)
        close(descriptors->folder_of_cpu[--descriptors->copies]);
    free(descriptors);
    free(set->path);
    *set = (struct dataset){0};
}

static bool file_is_there(const struct dataset *set, const struct workload *workload,
                          struct stream_id stream, uint32_t file)
{
    char path[LAYOUT_PATH_SIZE];
    struct stat status;
    layout_file_path(workload, stream, file, path);
    return fstatat(dataset_fd(set), path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           (uint64_t)status.st_size ==
               file_set_size(&workload->components[stream.component].files, file);
}

struct holdings dataset_holdings(const struct dataset *set, const struct workload *workload,
                                 uint32_t job)
{
    struct holdings held = {0};
    if (set->exists)
        ledger_add_up(dataset_fd(set), layout_job_folder(job).text, &held);
    /* Someone short of space may have deleted files by hand. One file speaks for its stream. */
    struct holdings seen = {.jobs = held.jobs};
    for (uint32_t c = 0; held.files && c < workload->component_count; c++) {
        const struct file_set *files = &workload->components[c].files;
        for (uint32_t instance = 0; instance < component_sets(&workload->components[c]);
             instance++) {
            const bool there = file_is_there(
                set, workload, (struct stream_id){job, (uint16_t)c, (uint16_t)instance}, 0);
            seen.files += there ? files->count : 0;
            seen.bytes += there ? file_set_bytes(files) : 0;
        }
    }
    return (struct holdings){held.jobs, MIN(held.files, seen.files), MIN(held.bytes, seen.bytes)};
}

bool dataset_has_shared_files(const struct dataset *set, const struct workload *workload,
                              uint32_t job)
{
    for (uint16_t c = 0; c < workload->component_count; c++) {
        const struct file_set *files = &workload->components[c].files;
        if (files->sharing == SHARED_BY_ALL &&
            !file_is_there(set, workload, (struct stream_id){job, c, 0}, files->count - 1))
            return false;
    }
    return true;
}

static void list_one(int root_fd, const char *mount, const char *name, struct set_listings *sets)
{
    AUTO_CLOSE const int set_fd = data_root_open_folder(root_fd, name, false);
    AUTO(manifest) manifest = {0};
    AUTO(strings) folders = {0};
    if (manifest_read(set_fd, name, &manifest, IGNORED) != MANIFEST_GOOD ||
        !folder_list_at(set_fd, ".", &folders))
        return;
    struct holdings holdings = {0};
    EACH(folder, folders)
        ledger_add_up(set_fd, *folder, &holdings);
    *APPEND(*sets) =
        (struct set_listing){xstrdup(mount), xstrdup(name), text_clone(manifest.workload),
                             manifest.bytes_per_job, holdings};
}

bool dataset_list(const char *mount, struct set_listings *sets, struct error *error)
{
    AUTO_CLOSE int root_fd = -1;
    AUTO(strings) names = {0};
    if (!data_root_open(mount, false, &root_fd, error))
        return false;
    if (root_fd >= 0)
        folder_list_at(root_fd, ".", &names);
    EACH(name, names)
        list_one(root_fd, mount, *name, sets);
    return true;
}
