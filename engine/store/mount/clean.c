#include "engine/store/mount/clean.h"

#include "config/base/files.h"
#include "engine/host/flash_note.h"
#include "engine/host/mountinfo.h"
#include "engine/io/thread.h"
#include "engine/store/mount/data_root.h"
#include "engine/store/mount/dataset.h"
#include "workloads/payload.h"
#include "workloads/stored.h"

enum level { IN_SET, IN_JOB, IN_STREAM, IN_DIRECTORY, TOO_DEEP, IN_SCRATCH };

struct doomed_set {
    const char *mount;
    char *name;
    struct dataset set;
    struct manifest manifest; /* empty if that is lost */
    uint64_t files, bytes;
};

/* Where the walk stands within a set. */
struct place {
    enum level level;
    const char *path;
    const struct set_component *component;
    uint64_t job, instance, directory;
    uint32_t scratch_depth; /* of folders below a scratch folder */
};

/* Removing a file waits for the journal or a server, so more threads than CPUs help. */
#define CLEANERS 16
/* Each holds a descriptor. */
#define MAX_LEAVES 128

/* Folders of data files, which threads empty side by side. */
struct leaves {
    const struct doomed_set *doomed;
    struct leaf {
        int fd;
        struct place place;
    } items[MAX_LEAVES];
    size_t count;
    _Atomic size_t taken;
    _Atomic uint64_t files, bytes;
};

struct cleaning {
    DECLARE_LIST(doomed_sets, struct doomed_set) sets;
    struct strings left, warnings;
    bool only_looks;
    struct leaves *leaves; /* in a first walk, which only gathers those */
    struct error *error;
};

static bool is_stream_folder(const struct doomed_set *doomed, const char *name,
                             struct place *inside)
{
    const char *dash = strrchr(name, '-');
    if (!doomed->manifest.parameters)
        return dash && layout_is_numbered(dash, "-", "", UINT16_MAX, &inside->instance);
    EACH(component, doomed->manifest.components) {
        inside->component = component;
        if (layout_is_numbered(name, label_of("%s-", text_or(component->name, "")).text, "",
                               component->instances, &inside->instance))
            return true;
    }
    return false;
}

static uint64_t files_per_directory(const struct place *place)
{
    return MAX(place->component->per_directory, 1);
}

static bool is_our_folder(const struct doomed_set *doomed, const struct place *place,
                          const char *name, struct place *inside)
{
    if (place->level == IN_SCRATCH) {
        inside->level = IN_SCRATCH;
        inside->scratch_depth = place->scratch_depth + 1;
        return layout_is_chunk_folder(name, place->scratch_depth);
    }
    if (inside->level == IN_JOB)
        return layout_is_job_folder(name, &inside->job);
    if (inside->level == IN_STREAM && layout_is_scratch_folder(name)) {
        inside->level = IN_SCRATCH;
        return true;
    }
    if (inside->level == IN_STREAM)
        return is_stream_folder(doomed, name, inside);
    const uint64_t directories =
        inside->component ? divide_up(inside->component->count, files_per_directory(inside))
                          : UINT32_MAX;
    return inside->level == IN_DIRECTORY &&
           layout_is_numbered(name, "dir-", "", directories, &inside->directory);
}

/* Without a manifest, a file has to prove itself: its first block names its own place in the set.
 */
static bool carries_our_header(int dir_fd, const struct place *place, const char *name,
                               uint32_t file)
{
    AUTO_CLOSE const int fd = data_root_open_file(dir_fd, name, O_RDONLY);
    unsigned char header[PAYLOAD_HEADER_BYTES];
    const ssize_t got = pread(fd, header, sizeof header, 0);
    for (uint16_t c = 0; got == sizeof header && c < MAX_COMPONENTS; c++) {
        const struct stream_id stream = {(uint32_t)place->job, c, (uint16_t)place->instance};
        if (payload_header_matches(
                (struct payload_place){.file_identity = layout_file_identity(stream, file)},
                header))
            return true;
    }
    return got == 0;
}

static bool is_our_file(int dir_fd, const struct place *place, const char *name)
{
    uint64_t number = 0;
    if (place->level == IN_SCRATCH)
        return layout_is_scratch_file(name);
    if (place->level == IN_JOB)
        return text_equal(name, LEDGER_FILE);
    if (place->level != IN_DIRECTORY ||
        !layout_is_numbered(name, "file-", ".dat", UINT32_MAX, &number))
        return false;
    if (!place->component)
        return carries_our_header(dir_fd, place, name, (uint32_t)number);
    return number < place->component->count &&
           number / files_per_directory(place) == place->directory;
}

static bool is_bookkeeping(const char *name)
{
    return text_equal(name, MANIFEST_FILE) || text_equal(name, LOCK_FILE) ||
           text_equal(name, MANIFEST_FILE FILE_UNFINISHED_SUFFIX);
}

static bool empty_folder(struct cleaning *cleaning, struct doomed_set *doomed, int fd,
                         const struct place *place);

/* What is left or cannot be removed, the second walk finds and reports. */
static void *empty_leaves(void *argument)
{
    struct leaves *leaves = argument;
    struct doomed_set own = {.manifest = leaves->doomed->manifest};
    struct cleaning cleaning = {.error = &(struct error){0}};
    for (size_t i = 0; (i = leaves->taken++) < leaves->count; close(leaves->items[i].fd))
        empty_folder(&cleaning, &own, leaves->items[i].fd, &leaves->items[i].place);
    strings_free(&cleaning.left);
    leaves->files += own.files;
    leaves->bytes += own.bytes;
    return NULL;
}

static void share_out(struct leaves *leaves)
{
    pthread_t threads[CLEANERS];
    size_t count = 0;
    while (count + 1 < MIN(leaves->count, CLEANERS) &&
           thread_start(&threads[count], empty_leaves, leaves) == 0)
        count++;
    empty_leaves(leaves);
    while (count)
        pthread_join(threads[--count], NULL);
    leaves->taken = leaves->count = 0;
}

static void add_leaf(struct leaves *leaves, int fd, struct place place)
{
    place.path = "";
    leaves->items[leaves->count] = (struct leaf){fcntl(fd, F_DUPFD_CLOEXEC, 0), place};
    const bool is_held = leaves->items[leaves->count].fd >= 0;
    leaves->count += is_held;
    if (!is_held || leaves->count == MAX_LEAVES)
        share_out(leaves);
}

static bool remove_entry(struct cleaning *cleaning, struct doomed_set *doomed, int fd,
                         const struct place *place, const char *name)
{
    AUTO_FREE char *path = xasprintf("%s/%s", place->path, name);
    struct place inside = {
        MIN(place->level + 1, TOO_DEEP), path, place->component, place->job, place->instance, 0, 0};
    struct stat status;
    const bool has_our_name = is_our_file(fd, place, name);
    if (has_our_name && fstatat(fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0) {
        if (errno == ENOENT)
            return true;
        return fail(cleaning->error, "cannot look at %s: %m", path);
    }
    if (has_our_name && S_ISREG(status.st_mode)) {
        doomed->files += place->level != IN_JOB;
        doomed->bytes += place->level != IN_JOB ? (uint64_t)status.st_size : 0;
        if (cleaning->only_looks || unlinkat(fd, name, 0) == 0)
            return true;
        return fail(cleaning->error, "cannot remove %s: %m", path);
    }
    const bool is_ours = is_our_folder(doomed, place, name, &inside);
    AUTO_CLOSE const int folder_fd = is_ours ? data_root_open_folder(fd, name, false) : -1;
    /* A link or a mount under one of our names is somebody else's, and is left alone. */
    if (is_ours && folder_fd < 0 && errno != ELOOP && errno != EXDEV && errno != ENOENT)
        return fail(cleaning->error, "cannot open %s: %m", path);
    if (folder_fd < 0) {
        strings_add(&cleaning->left, path);
        return true;
    }
    if (cleaning->leaves && inside.level == IN_DIRECTORY)
        add_leaf(cleaning->leaves, folder_fd, inside);
    else if (!empty_folder(cleaning, doomed, folder_fd, &inside))
        return false;
    if (cleaning->only_looks || cleaning->leaves || unlinkat(fd, name, AT_REMOVEDIR) == 0 ||
        errno == ENOTEMPTY || errno == EEXIST)
        return true;
    return fail(cleaning->error, "cannot remove %s: %m", path);
}

static bool empty_folder(struct cleaning *cleaning, struct doomed_set *doomed, int fd,
                         const struct place *place)
{
    /* The ledger goes first, so that a clean cut short leaves no claim to files that are gone. */
    struct stat status;
    if (!cleaning->only_looks && place->level == IN_JOB &&
        fstatat(fd, LEDGER_FILE, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode))
        unlinkat(fd, LEDGER_FILE, 0);
    AUTO(strings) names = {0};
    if (!folder_list_at(fd, ".", &names))
        return fail(cleaning->error, "cannot read %s: %m", place->path);
    EACH(name, names)
        if (!(place->level == IN_SET && is_bookkeeping(*name)) &&
            !remove_entry(cleaning, doomed, fd, place, *name))
            return false;
    return true;
}

static void remove_data_files(struct doomed_set *doomed, const struct place *top)
{
    struct leaves leaves = {.doomed = doomed};
    struct cleaning cleaning = {.leaves = &leaves, .error = &(struct error){0}};
    empty_folder(&cleaning, doomed, dataset_fd(&doomed->set), top);
    share_out(&leaves);
    strings_free(&cleaning.left);
    doomed->files += leaves.files;
    doomed->bytes += leaves.bytes;
}

/* The manifest stays while anything else does, so that the folder is still known as a set. */
static bool remove_set(struct cleaning *cleaning, struct doomed_set *doomed)
{
    const size_t left_before = cleaning->left.count;
    const struct place top = {.level = IN_SET, .path = doomed->set.path};
    if (!cleaning->only_looks)
        remove_data_files(doomed, &top);
    if (!empty_folder(cleaning, doomed, dataset_fd(&doomed->set), &top))
        return false;
    if (cleaning->only_looks || cleaning->left.count > left_before)
        return true;
    unlinkat(dataset_fd(&doomed->set), MANIFEST_FILE FILE_UNFINISHED_SUFFIX, 0);
    unlinkat(dataset_fd(&doomed->set), MANIFEST_FILE, 0);
    unlinkat(dataset_fd(&doomed->set), LOCK_FILE, 0);
    /* NFS and FUSE keep a removed file under a hidden name while it is open. */
    dataset_unlock(&doomed->set);
    if (rmdir(doomed->set.path) == 0)
        return true;
    return fail(cleaning->error, "cannot remove %s: %m", doomed->set.path);
}

/* A set is known by its manifest or, if a crash or a fault has taken that, by its name. */
static bool doom_set(struct cleaning *cleaning, const char *mount, int root_fd, const char *name)
{
    struct doomed_set doomed = {
        .mount = mount,
        .set = dataset_at(mount, name, data_root_open_folder(root_fd, name, false))};
    const enum manifest_state state =
        manifest_read(dataset_fd(&doomed.set), doomed.set.path, &doomed.manifest, cleaning->error);
    const bool named_as_set = doomed.set.exists && layout_is_set_name(name);
    if (state == MANIFEST_CLOSED && named_as_set)
        strings_addf(&cleaning->warnings, "%s; that data set was not removed",
                     cleaning->error->message);
    if (state == MANIFEST_CLOSED || (state != MANIFEST_GOOD && !named_as_set)) {
        strings_add(&cleaning->left, doomed.set.path);
        dataset_close(&doomed.set);
        return true;
    }
    if (state == MANIFEST_GOOD && named_as_set &&
        !layout_name_fits(name, doomed.manifest.parameters))
        manifest_free(&doomed.manifest);
    doomed.name = xstrdup(name);
    const bool good = dataset_lock(&doomed.set, 0, cleaning->error);
    if (doomed.set.unguarded)
        strings_addf(&cleaning->warnings,
                     "%s could not be locked, so aiload could not check whether a run was using it "
                     "[data-set-unlocked]",
                     doomed.set.path);
    *APPEND(cleaning->sets) = doomed;
    return good;
}

static bool doom_mount(struct cleaning *cleaning, const char *mount, const char *only_set)
{
    AUTO_CLOSE int root_fd = -1;
    AUTO(strings) names = {0};
    if (!data_root_open(mount, false, &root_fd, cleaning->error))
        return false;
    if (root_fd >= 0 && !folder_list_at(root_fd, ".", &names))
        return fail(cleaning->error, "cannot read %s/" DATA_ROOT_NAME ": %m", mount);
    EACH(name, names)
        if (!text_equal(*name, DATA_ROOT_MARKER) && layout_set_is_chosen(*name, only_set) &&
            !doom_set(cleaning, mount, root_fd, *name))
            return false;
    return true;
}

static void remove_root_if_empty(const char *mount, bool held_sets)
{
    AUTO_CLOSE int root_fd = -1;
    AUTO(strings) names = {0};
    AUTO_FREE char *path = xasprintf("%s/" DATA_ROOT_NAME, mount);
    if (!data_root_open(mount, false, &root_fd, IGNORED) || !folder_list_at(root_fd, ".", &names))
        return;
    if (names.count == 0 ? held_sets
                         : names.count == 1 && unlinkat(root_fd, DATA_ROOT_MARKER, 0) == 0)
        rmdir(path);
}

static void describe(const struct cleaning *cleaning, struct clean_outcome *outcome)
{
    EACH(set, cleaning->sets)
        *APPEND(outcome->removed) =
            (struct removed_set){xstrdup(set->mount), xstrdup(set->name), set->files, set->bytes};
    strings_extend(&outcome->left, &cleaning->left);
    strings_extend(&outcome->warnings, &cleaning->warnings);
}

static void cleaning_free(struct cleaning *cleaning)
{
    EACH(doomed, cleaning->sets) {
        dataset_close(&doomed->set);
        manifest_free(&doomed->manifest);
        free(doomed->name);
    }
    free(cleaning->sets.items);
    strings_free(&cleaning->left);
    strings_free(&cleaning->warnings);
}

static bool remove_sets(struct cleaning *cleaning)
{
    EACH(doomed, cleaning->sets)
        if (!remove_set(cleaning, doomed))
            return false;
    return true;
}

static bool check_unlocked(const char *mount, const char *only_set, struct error *error)
{
    AUTO(cleaning) cleaning = {.error = error};
    return doom_mount(&cleaning, mount, only_set);
}

static bool clean_mount(const char *mount, const char *only_set, struct clean_outcome *outcome,
                        struct error *error)
{
    AUTO(cleaning) cleaning = {.error = error};
    const bool good = doom_mount(&cleaning, mount, only_set) && remove_sets(&cleaning);
    if (good)
        remove_root_if_empty(mount, cleaning.sets.count > 0);
    describe(&cleaning, outcome);
    return good;
}

/* One mount at a time, since two of them may be one folder, and would then lock each other out. */
bool clean_mounts(const struct strings *mounts, const char *only_set, struct clean_outcome *outcome,
                  struct error *error)
{
    EACH(mount, *mounts)
        if (!check_unlocked(*mount, only_set, error))
            return false;
    EACH(mount, *mounts) {
        if (!clean_mount(*mount, only_set, outcome, error))
            return false;
        AUTO_FREE char *path = realpath(*mount, NULL);
        AUTO(mount) described = mountinfo_describe(text_or(path, *mount));
        flash_note_keep_undoing(&described);
    }
    return true;
}

bool clean_find_foreign(const char *mount, struct strings *foreign, struct error *error)
{
    AUTO(cleaning) cleaning = {.only_looks = true, .error = error};
    const bool good = doom_mount(&cleaning, mount, NULL) && remove_sets(&cleaning);
    strings_extend(foreign, &cleaning.left);
    return good;
}
