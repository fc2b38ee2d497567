#include "reports/output/result_folder.h"

#include <libgen.h>
#include <sys/file.h>
#include <sys/statvfs.h>

#include "config/base/files.h"
#include "reports/output/render.h"
#include "reports/output/sfssum.h"
#include "reports/record/timeline.h"

/* Leaves room in a file name for the sfssum's prefix and endings. */
#define MAX_SUFFIX_BYTES 200
/* About what the reports of a short run take. */
#define MIN_FREE_BYTES (256 * KIB)

static bool exists(const char *results_dir, const char *prefix, const char *suffix,
                   const char *extension)
{
    AUTO_FREE char *path = xasprintf("%s/%s%s%s", results_dir, prefix, suffix, extension);
    struct stat status;
    return lstat(path, &status) == 0;
}

static bool is_leftover(const char *folder, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
    struct stat status;
    return text_ends_with(name, ".json" FILE_UNFINISHED_SUFFIX) ||
           (text_equal(name, TIMELINE_FILE) && lstat(path, &status) == 0 &&
            status.st_size <= TIMELINE_HEADER_MAX_BYTES);
}

/* Whether it holds no more than an early kill leaves. */
static bool holds_no_result(const char *folder)
{
    AUTO(strings) names = {0};
    struct stat status;
    if (lstat(folder, &status) < 0 || !S_ISDIR(status.st_mode) ||
        !folder_list_at(AT_FDCWD, folder, &names))
        return false;
    EACH(name, names)
        if (!is_leftover(folder, *name))
            return false;
    return true;
}

static bool is_taken(const char *results_dir, const char *suffix)
{
    AUTO_FREE char *folder = xasprintf("%s/%s", results_dir, suffix);
    return (exists(results_dir, "", suffix, "") && !holds_no_result(folder)) ||
           exists(results_dir, "sfssum_", suffix, ".txt") ||
           exists(results_dir, "sfssum_", suffix, ".xml");
}

static bool check_writable(const char *results_dir, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(results_dir);
    char *nearest = copy;
    while (access(nearest, F_OK) < 0 && errno == ENOENT && !text_equal(nearest, "."))
        nearest = dirname(nearest);
    struct statvfs space;
    errno = ENOTDIR;
    if (!is_folder(nearest) || access(nearest, W_OK | X_OK) < 0 || statvfs(nearest, &space) < 0)
        return refuse(error, "unwritable",
                      "cannot write results in %s: %m; choose another --results-dir", nearest);
    const uint64_t free_bytes = (uint64_t)space.f_bavail * space.f_frsize;
    if (space.f_blocks && free_bytes < MIN_FREE_BYTES)
        return refuse(
            error, "does-not-fit",
            "results need at least %s in %s, but %s are free; choose another --results-dir",
            format_size(MIN_FREE_BYTES).text, nearest, format_size((double)free_bytes).text);
    return true;
}

bool result_folder_check(const char *results_dir, const char *suffix, struct error *error)
{
    if (suffix && (strchr(suffix, '/') || text_equal(suffix, ".") || text_equal(suffix, "..") ||
                   strlen(suffix) > MAX_SUFFIX_BYTES))
        return refuse(
            error, "bad-value",
            "--suffix: '%.80s' must be a plain folder name, without / and of at most %d bytes",
            suffix, MAX_SUFFIX_BYTES);
    if (suffix && is_taken(results_dir, suffix))
        return refuse(
            error, "would-overwrite",
            "a result named %s exists in %s and is never overwritten; choose another "
            "--suffix. A run, a sweep or a datasheet can also be continued, with --resume",
            suffix, results_dir);
    return check_writable(results_dir, error);
}

static bool lock_folder(struct result_folder *folder, struct error *error)
{
    folder->lock_fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock_fd < 0)
        return refuse(error, "cannot-lock", "cannot open %s to lock it: %m", folder->path);
    if (flock(folder->lock_fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return refuse(error, "in-use",
                      "another aiload is still writing %s; wait for it to finish, or stop it",
                      folder->path);
    /* Results may go to a file system that has no locks, such as Lustre mounted with noflock. One
     * that locks only what is open for writing, which a folder never is, gives EBADF. */
    if (errno == ENOSYS || errno == ENOLCK || errno == EOPNOTSUPP || errno == EBADF)
        return true;
    return refuse(error, "cannot-lock", "cannot lock %s: %m", folder->path);
}

static char *free_suffix(const char *results_dir)
{
    char stamp[32];
    struct tm utc;
    strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &utc));
    struct label name = label_of("%s", stamp);
    for (unsigned attempt = 2;
         exists(results_dir, "", name.text, "") || is_taken(results_dir, name.text); attempt++)
        name = label_of("%s-%u", stamp, attempt);
    return xstrdup(name.text);
}

/* Asked again under the lock, since another aiload may have just begun there. */
static bool lock_unused(struct result_folder *folder, struct error *error)
{
    if (!lock_folder(folder, error))
        return false;
    if (!holds_no_result(folder->path))
        return refuse(error, "in-use",
                      "another aiload has just created %s; choose another --suffix", folder->path);
    return true;
}

/* Or a power cut could lose the folder, with all that was synced inside it. */
static bool sync_folder(const char *path, struct error *error)
{
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    const int cause = fd < 0 ? errno : folder_sync(fd);
    if (cause)
        return refuse(error, "unwritable", "cannot sync %s: %s; choose another --results-dir", path,
                      strerror(cause));
    return true;
}

bool result_folder_create(struct result_folder *folder, const char *results_dir, const char *suffix,
                          struct error *error)
{
    if (!result_folder_check(results_dir, suffix, error) || !folder_make_path(results_dir, error))
        return false;
    for (;;) {
        folder->lock_fd = -1;
        folder->results_dir = xstrdup(results_dir);
        folder->suffix = suffix ? xstrdup(suffix) : free_suffix(results_dir);
        folder->path = xasprintf("%s/%s", results_dir, folder->suffix);
        if (mkdir(folder->path, 0777) == 0 || (suffix && errno == EEXIST)) {
            if (sync_folder(results_dir, error) && lock_unused(folder, error))
                return true;
            result_folder_close(folder);
            return false;
        }
        const bool lost_race = errno == EEXIST;
        refuse(error, "unwritable", "cannot create the result folder %s: %m", folder->path);
        result_folder_close(folder);
        if (!lost_race)
            return false;
    }
}

bool result_folder_check_begun(const char *folder, struct error *error)
{
    if (holds_no_result(folder))
        return refuse(
            error, "nothing-to-resume",
            "%s holds nothing to resume, since it ended before it had stored anything; give "
            "the first command again, which may use the same --suffix",
            folder);
    return true;
}

bool result_folder_reopen(struct result_folder *folder, const char *result, struct error *error)
{
    AUTO_FREE char *path = realpath(result, NULL);
    if (!path)
        return refuse(error, "unreadable", "cannot read %s: %m", result);
    if (!is_folder(path) && !text_ends_with(path, "/" RECORD_FILE))
        return refuse(error, "nothing-to-resume",
                      "--resume needs a result folder or the " RECORD_FILE " in it, not %s",
                      result);
    char *inside = is_folder(path) ? path : dirname(path);
    *folder = (struct result_folder){
        .path = xstrdup(inside), .suffix = xstrdup(strrchr(inside, '/') + 1), .lock_fd = -1};
    folder->results_dir = xstrdup(dirname(inside));
    if (!check_writable(folder->path, error) || !check_writable(folder->results_dir, error))
        return false;
    return lock_folder(folder, error);
}

static bool save_sfssum(const struct result_folder *folder, const char *extension, char *text,
                        struct error *error)
{
    AUTO_FREE char *owned = text;
    AUTO_FREE char *name = xasprintf("sfssum_%s.%s", folder->suffix, extension);
    return file_replace(folder->results_dir, name, owned, error);
}

bool result_folder_save(const struct result_folder *folder, const struct record *record,
                        struct error *error)
{
    static const struct {
        const char *name;
        enum report_format format;
    } files[] = {{RECORD_FILE, FORMAT_JSON},
                 {"summary.csv", FORMAT_CSV},
                 {"disclosure.txt", FORMAT_TEXT},
                 {"disclosure.html", FORMAT_HTML},
                 {"disclosure.xml", FORMAT_XML}};
    EACH_IN_ARRAY(file, files) {
        AUTO_FREE char *text = render_record(record, file->format);
        if (!file_replace(folder->path, file->name, text, error))
            return false;
    }
    if (!record_has_score(record))
        return true;
    if (!save_sfssum(folder, "txt", sfssum_text(record), error))
        return false;
    return save_sfssum(folder, "xml", sfssum_xml(record), error);
}

void result_folder_close(struct result_folder *folder)
{
    if (folder->path)
        close_indirect(&folder->lock_fd);
    free(folder->results_dir);
    free(folder->suffix);
    free(folder->path);
    *folder = (struct result_folder){0};
}
