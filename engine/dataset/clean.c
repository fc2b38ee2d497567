#include "engine/dataset/clean.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "config/limits.h"
#include "engine/dataset/dataset.h"
#include "engine/dataset/home.h"

enum level { IN_SET, IN_JOB, IN_STREAM, IN_DIRECTORY };

struct doomed_set {
    const char *mount;
    char *name;
    struct dataset set;
    json_object *parameters;
    uint64_t files, bytes;
};

struct cleaning {
    struct doomed_set *sets;
    size_t count;
    struct strings left;
    bool only_looks;
    struct error *error;
};

/* Where the walk stands within a set. */
struct place {
    enum level level;
    const char *path;
    json_object *component;
    uint64_t directory;
};

/* Whether `name` is prefix + number + suffix, exactly as the layout spells it. */
static bool is_numbered(const char *name, const char *prefix, const char *suffix, uint64_t bound,
                        uint64_t *number)
{
    if (!text_starts_with(name, prefix))
        return false;
    *number = strtoull(name + strlen(prefix), NULL, 10);
    AUTO_FREE char *spelt = xasprintf("%s%llu%s", prefix, (unsigned long long)*number, suffix);
    return *number < bound && text_equal(name, spelt);
}

static bool is_our_folder(const struct doomed_set *doomed, const char *name, struct place *inside)
{
    uint64_t number = 0;
    if (inside->level == IN_JOB)
        return is_numbered(name, "job-", "", MAX_JOBS, &number);
    if (inside->level == IN_DIRECTORY)
        return is_numbered(name, "dir-", "",
                           divide_up(js_count(inside->component, "count"),
                                     MAX(js_count(inside->component, "per_directory"), 1)),
                           &inside->directory);
    JS_EACH(component, js_get(doomed->parameters, "components")) {
        inside->component = component;
        if (inside->level == IN_STREAM &&
            is_numbered(name, label_of("%s-", js_text_or(component, "name", "")).text, "",
                        js_count(component, "instances"), &number))
            return true;
    }
    return false;
}

static bool is_our_file(const struct place *place, const char *name)
{
    uint64_t number = 0;
    if (place->level == IN_JOB)
        return text_equal(name, LEDGER_FILE);
    return place->level == IN_DIRECTORY &&
           is_numbered(name, "file-", ".dat", js_count(place->component, "count"), &number) &&
           number / MAX(js_count(place->component, "per_directory"), 1) == place->directory;
}

static bool is_bookkeeping(const char *name)
{
    return text_equal(name, MANIFEST_FILE) || text_equal(name, LOCK_FILE) ||
           text_equal(name, MANIFEST_FILE FILE_UNFINISHED_SUFFIX);
}

static bool empty_folder(struct cleaning *cleaning, struct doomed_set *doomed, int fd,
                         const struct place *place);

static bool remove_entry(struct cleaning *cleaning, struct doomed_set *doomed, int fd,
                         const struct place *place, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", place->path, name);
    struct place inside = {place->level + 1, path, place->component, 0};
    struct stat status;
    if (is_our_file(place, name) && fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode)) {
        doomed->files += place->level == IN_DIRECTORY;
        doomed->bytes += place->level == IN_DIRECTORY ? (uint64_t)status.st_size : 0;
        return cleaning->only_looks || unlinkat(fd, name, 0) == 0 ||
               fail(cleaning->error, "cannot remove %s: %s", path, strerror(errno));
    }
    AUTO_CLOSE const int folder_fd =
        is_our_folder(doomed, name, &inside) ? home_open_folder(fd, name, false) : -1;
    if (folder_fd < 0) {
        strings_add(&cleaning->left, path);
        return true;
    }
    if (!empty_folder(cleaning, doomed, folder_fd, &inside))
        return false;
    return cleaning->only_looks || unlinkat(fd, name, AT_REMOVEDIR) == 0 || errno == ENOTEMPTY ||
           errno == EEXIST || fail(cleaning->error, "cannot remove %s: %s", path, strerror(errno));
}

static bool empty_folder(struct cleaning *cleaning, struct doomed_set *doomed, int fd,
                         const struct place *place)
{
    /* The ledger goes first, so that a clean cut short leaves no claim to files that are gone. */
    struct stat status;
    if (!cleaning->only_looks && place->level == IN_JOB &&
        fstatat(fd, LEDGER_FILE, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode))
        unlinkat(fd, LEDGER_FILE, 0);
    AUTO_STRINGS struct strings names = {0};
    if (!folder_list_at(fd, ".", &names))
        return fail(cleaning->error, "cannot read %s: %s", place->path, strerror(errno));
    for (size_t i = 0; i < names.count; i++)
        if (!(place->level == IN_SET && is_bookkeeping(names.items[i])) &&
            !remove_entry(cleaning, doomed, fd, place, names.items[i]))
            return false;
    return true;
}

/* The manifest stays while anything else does, so that the folder is still known as a set. */
static bool remove_set(struct cleaning *cleaning, struct doomed_set *doomed)
{
    const size_t left_before = cleaning->left.count;
    if (!empty_folder(cleaning, doomed, doomed->set.dir_fd,
                      &(struct place){.level = IN_SET, .path = doomed->set.path}))
        return false;
    if (cleaning->only_looks || cleaning->left.count > left_before)
        return true;
    unlinkat(doomed->set.dir_fd, MANIFEST_FILE FILE_UNFINISHED_SUFFIX, 0);
    unlinkat(doomed->set.dir_fd, MANIFEST_FILE, 0);
    unlinkat(doomed->set.dir_fd, LOCK_FILE, 0);
    /* NFS and FUSE keep a removed file under a hidden name while it is open. */
    close_indirect(&doomed->set.lock_fd);
    doomed->set.lock_fd = -1;
    return rmdir(doomed->set.path) == 0 ||
           fail(cleaning->error, "cannot remove %s: %s", doomed->set.path, strerror(errno));
}

/* A crash before the manifest leaves a folder named like a set, with nothing else in it. */
static bool is_named_like_set(const char *name)
{
    const char *hash = strstr(name, "MiB-");
    return hash && strlen(hash) == strlen("MiB-01234567");
}

static bool doom_set(struct cleaning *cleaning, const char *mount, int home_fd, const char *name)
{
    struct doomed_set doomed = {
        mount,
        NULL,
        {xasprintf("%s/" HOME_NAME "/%s", mount, name), home_open_folder(home_fd, name, false), -1},
        NULL,
        0,
        0};
    struct error ignored;
    if (doomed.set.dir_fd >= 0)
        doomed.parameters = manifest_read(doomed.set.dir_fd, doomed.set.path, &ignored);
    if (!doomed.parameters && !(doomed.set.dir_fd >= 0 && is_named_like_set(name) &&
                                dataset_is_unborn(doomed.set.dir_fd))) {
        strings_add(&cleaning->left, doomed.set.path);
        dataset_close(&doomed.set);
        return true;
    }
    doomed.name = xstrdup(name);
    doomed.set.lock_fd = dataset_lock(doomed.set.dir_fd, doomed.set.path, 0, cleaning->error);
    cleaning->sets = xreallocarray(cleaning->sets, cleaning->count + 1, sizeof doomed);
    cleaning->sets[cleaning->count++] = doomed;
    return doomed.set.lock_fd >= 0;
}

static bool doom_mount(struct cleaning *cleaning, const char *mount, const char *only_set)
{
    AUTO_CLOSE int home_fd = -1;
    AUTO_STRINGS struct strings names = {0};
    if (!home_open(mount, false, &home_fd, cleaning->error))
        return false;
    if (home_fd >= 0)
        folder_list_at(home_fd, ".", &names);
    for (size_t i = 0; i < names.count; i++)
        if (!text_equal(names.items[i], HOME_MARKER) &&
            (!only_set || text_equal(names.items[i], only_set)) &&
            !doom_set(cleaning, mount, home_fd, names.items[i]))
            return false;
    return true;
}

static void remove_home_if_empty(const char *mount)
{
    struct error ignored;
    AUTO_CLOSE int home_fd = -1;
    AUTO_STRINGS struct strings names = {0};
    AUTO_FREE char *path = xasprintf("%s/" HOME_NAME, mount);
    if (home_open(mount, false, &home_fd, &ignored) && home_fd >= 0 &&
        folder_list_at(home_fd, ".", &names) && names.count == 1 &&
        unlinkat(home_fd, HOME_MARKER, 0) == 0)
        rmdir(path);
}

static json_object *describe(const struct cleaning *cleaning)
{
    json_object *outcome = js_new_object();
    json_object *removed = js_set(outcome, "removed", js_new_array());
    for (const struct doomed_set *doomed = cleaning->sets;
         doomed < cleaning->sets + cleaning->count; doomed++) {
        json_object *set = js_append(removed, js_new_object());
        js_set_text(set, "mount", doomed->mount);
        js_set_text(set, "name", doomed->name);
        js_set_count(set, "files", doomed->files);
        js_set_count(set, "bytes", doomed->bytes);
    }
    js_set(outcome, "left", js_new_strings(&cleaning->left));
    return outcome;
}

static void release(struct cleaning *cleaning)
{
    for (size_t i = 0; i < cleaning->count; i++) {
        dataset_close(&cleaning->sets[i].set);
        json_object_put(cleaning->sets[i].parameters);
        free(cleaning->sets[i].name);
    }
    free(cleaning->sets);
    strings_free(&cleaning->left);
}

json_object *clean_mounts(const struct strings *mounts, const char *only_set, struct error *error)
{
    struct cleaning cleaning = {.sets = xcalloc(1, sizeof *cleaning.sets), .error = error};
    bool good = true;
    for (size_t i = 0; good && i < mounts->count; i++)
        good = doom_mount(&cleaning, mounts->items[i], only_set);

    for (size_t i = 0; good && i < cleaning.count; i++)
        good = remove_set(&cleaning, &cleaning.sets[i]);
    for (size_t i = 0; good && i < mounts->count; i++)
        remove_home_if_empty(mounts->items[i]);
    json_object *outcome = good ? describe(&cleaning) : NULL;
    release(&cleaning);
    return outcome;
}

bool clean_find_foreign(const char *mount, struct strings *foreign, struct error *error)
{
    struct cleaning cleaning = {.only_looks = true, .error = error};
    bool good = doom_mount(&cleaning, mount, NULL);
    for (size_t i = 0; good && i < cleaning.count; i++)
        good = remove_set(&cleaning, &cleaning.sets[i]);
    strings_extend(foreign, &cleaning.left);
    release(&cleaning);
    return good;
}
