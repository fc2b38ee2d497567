#include "engine/dataset/dataset.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/dataset/home.h"

bool dataset_is_unborn(int set_fd)
{
    AUTO_STRINGS struct strings names = {0};
    return folder_list_at(set_fd, ".", &names) &&
           names.count == (size_t)strings_contain(&names, LOCK_FILE) +
                              strings_contain(&names, MANIFEST_FILE FILE_UNFINISHED_SUFFIX);
}

static bool check_manifest(const struct dataset *set, const struct workload *workload, bool *exists,
                           struct error *error)
{
    AUTO_JSON json_object *wanted = layout_parameters(workload);
    AUTO_JSON json_object *found = manifest_read(set->dir_fd, set->path, error);
    *exists = found != NULL;
    if (found)
        return json_object_equal(found, wanted) ||
               refuse(error,
                      "%s was made with other parameters; remove it with aiload clean --set %s",
                      set->path, layout_set_name(workload).text);
    if (error->status != STATUS_OK)
        return refuse(error, "%s; move the set's folder away", error->message);
    return dataset_is_unborn(set->dir_fd) ||
           refuse(error,
                  "%s has no manifest, so its files are not known to be aiload's; move it away",
                  set->path);
}

static bool locate(struct dataset *set, const char *mount, const struct workload *workload,
                   bool create, struct error *error)
{
    const struct label name = layout_set_name(workload);
    *set = (struct dataset){xasprintf("%s/" HOME_NAME "/%s", mount, name.text), -1, -1};
    AUTO_CLOSE int home_fd = -1;
    if (!home_open(mount, create, &home_fd, error))
        return false;
    if (home_fd < 0)
        return true;
    set->dir_fd = home_open_folder(home_fd, name.text, create);
    return set->dir_fd >= 0 || (errno == ENOENT && !create) ||
           refuse(error, "cannot use %s: %s", set->path, home_error_text(errno));
}

bool dataset_find(struct dataset *set, const char *mount, const struct workload *workload,
                  struct error *error)
{
    bool exists = false;
    return locate(set, mount, workload, false, error) &&
           (set->dir_fd < 0 || check_manifest(set, workload, &exists, error));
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

int dataset_lock(int set_fd, const char *set_path, uint32_t team, struct error *error)
{
    const int fd = home_open_file(set_fd, LOCK_FILE, O_RDWR | O_CREAT);

    struct stat status;
    const bool locked = fd >= 0 && take_lock(fd, team);
    /* A clean that held the lock a moment ago has removed this file. */
    if (locked && fstat(fd, &status) == 0 && status.st_nlink > 0)
        return fd;
    if (locked || (fd >= 0 && (errno == EAGAIN || errno == EACCES)))
        refuse(error, "%s is in use: another aiload holds its lock; wait for that to finish",
               set_path);
    else
        refuse(error, "cannot lock %s/" LOCK_FILE ": %s", set_path, home_error_text(errno));
    close_indirect(&fd);
    return -1;
}

bool dataset_open(struct dataset *set, const char *mount, const struct workload *workload,
                  uint32_t team, struct error *error)
{
    bool exists = false;
    if (!locate(set, mount, workload, true, error) ||
        !check_manifest(set, workload, &exists, error))
        return false;
    set->lock_fd = dataset_lock(set->dir_fd, set->path, team, error);
    AUTO_JSON json_object *parameters = layout_parameters(workload);
    return set->lock_fd >= 0 &&
           (exists || manifest_write(set->dir_fd, set->path, parameters, error));
}

void dataset_close(struct dataset *set)
{
    if (!set->path)
        return;
    close_indirect(&set->dir_fd);
    close_indirect(&set->lock_fd);
    free(set->path);
    set->path = NULL;
}

static bool file_is_there(const struct dataset *set, const struct workload *workload,
                          struct stream_id stream, uint32_t file)
{
    char path[LAYOUT_PATH_SIZE];
    struct stat status;
    layout_file_path(workload, stream, file, path);
    return fstatat(set->dir_fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           (uint64_t)status.st_size ==
               file_set_size(&workload->components[stream.component].files, file);
}

struct holdings dataset_holdings(const struct dataset *set, const struct workload *workload,
                                 uint32_t job)
{
    struct holdings held = {0};
    if (set->dir_fd >= 0)
        ledger_add_up(set->dir_fd, layout_job_folder(job).text, &held);
    /* Someone short of space may have deleted files by hand. One file speaks for its stream. */
    struct holdings seen = {.jobs = held.jobs};
    for (uint32_t c = 0; held.files && c < workload->component_count; c++) {
        const struct file_set *files = &workload->components[c].files;
        for (uint32_t instance = 0; instance < workload->components[c].instances; instance++) {
            const bool there = file_is_there(
                set, workload, (struct stream_id){job, (uint16_t)c, (uint16_t)instance}, 0);
            seen.files += there ? files->count : 0;
            seen.bytes += there ? file_set_bytes(files) : 0;
        }
    }
    return (struct holdings){held.jobs, MIN(held.files, seen.files), MIN(held.bytes, seen.bytes)};
}

static void list_one(int home_fd, const char *mount, const char *name, json_object *sets)
{
    struct error ignored;
    AUTO_CLOSE const int set_fd = home_open_folder(home_fd, name, false);
    AUTO_JSON json_object *parameters = set_fd < 0 ? NULL : manifest_read(set_fd, name, &ignored);
    AUTO_STRINGS struct strings folders = {0};
    if (!parameters || !folder_list_at(set_fd, ".", &folders))
        return;
    struct holdings holdings = {0};
    for (size_t i = 0; i < folders.count; i++)
        ledger_add_up(set_fd, folders.items[i], &holdings);
    json_object *set = js_append(sets, js_new_object());
    js_set_text(set, "mount", mount);
    js_set_text(set, "name", name);
    js_set_text(set, "workload", js_text(parameters, "workload"));
    js_set_count(set, "bytes_per_job", js_count(parameters, "bytes_per_job"));
    js_set_count(set, "jobs", holdings.jobs);
    js_set_count(set, "files", holdings.files);
    js_set_count(set, "bytes", holdings.bytes);
}

bool dataset_list(const char *mount, json_object *sets, struct error *error)
{
    AUTO_CLOSE int home_fd = -1;
    AUTO_STRINGS struct strings names = {0};
    if (!home_open(mount, false, &home_fd, error))
        return false;
    if (home_fd >= 0)
        folder_list_at(home_fd, ".", &names);
    for (size_t i = 0; i < names.count; i++)
        list_one(home_fd, mount, names.items[i], sets);
    return true;
}
