#include "engine/tuning/retune.h"

#include <libgen.h>
#include <sys/file.h>
#include <xxhash.h>

#include "config/base/files.h"
#include "config/base/words.h"
#include "config/limits.h"
#include "engine/host/device_identity.h"

#define OLD_VALUES_FILE "tunables.json"
#define OLD_VALUES_FORMAT 1
/* Writing one tunable can reset another that was written before it, such as the read-ahead. */
#define PASSES 3

struct old_values {
    uint64_t format;
    char *boot_id;
    struct knobs tunables; /* in the order to restore them */
};

DECLARE_FIELDS(old_values);
DEFINE_FIELDS(old_values, FIELDS(old_values, format, boot_id), LIST(old_values, tunables, knob));

/* The lock is on the tunable's folder, which also holds the tunables that are coupled to it. */
static bool lock(const struct knob *knob, struct strings *locked, struct retune_locks *locks,
                 struct error *error)
{
    AUTO_FREE char *path =
        knob->device ? xasprintf("/sys/class/block/%s/queue", knob->device) : knob_path(knob);
    const char *folder = knob->device ? path : dirname(path);
    if (strings_contain(locked, folder))
        return true;
    strings_add(locked, folder);
    const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    *APPEND(*locks) = fd;
    if (fd < 0)
        return fail(error, "cannot open %s to lock it: %m", folder);
    if (flock(fd, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno == EWOULDBLOCK)
        return fail(error, "another sweep is changing the settings in %s; wait for it to finish",
                    folder);
    return fail(error, "cannot lock %s: %m", folder);
}

/* A reboot has reset the tunables, so values from before one are dropped. */
static bool load_old_values(const char *path, struct old_values *old, struct error *error)
{
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    AUTO(bytes) content = {0};
    if (fd < 0 || fstat(fd, &status) < 0)
        return refuse(error, "unreadable", "cannot read %s: %m", path);
    if (status.st_uid != 0)
        return refuse(error, "untrusted-file",
                      "%s is not owned by root, so its values are not trusted; restore the "
                      "tunables by hand, and remove the file",
                      path);
    if (!file_read_fd(fd, path, MAX_INPUT_BYTES, &content, error))
        return false;
    fields_unpack(&old_values_fields, content.data, old);
    bool is_damaged = old->format != OLD_VALUES_FORMAT;
    EACH(knob, old->tunables) {
        AUTO_FREE char *file = knob_path(knob);
        is_damaged |= !file || !knob->value;
    }
    if (is_damaged)
        return refuse(error, "damaged-sweep",
                      "%s is damaged, or has a format that this aiload does not read", path);
    AUTO_FREE char *boot = boot_id();
    if (!text_equal(boot, old->boot_id))
        knobs_free(&old->tunables);
    return true;
}

static struct label link_to(const char *real_folder)
{
    return label_of(TUNING_SWEEPS_DIR "/%016" PRIx64,
                    (uint64_t)XXH64(real_folder, strlen(real_folder), 0));
}

static void remove_link(const char *sweep_folder)
{
    AUTO_FREE char *folder = realpath(sweep_folder, NULL);
    if (folder)
        unlink(link_to(folder).text);
}

static bool store_old_values(const char *sweep_folder, struct knobs wanted, struct error *error)
{
    AUTO(old_values) old = {.format = OLD_VALUES_FORMAT, .boot_id = boot_id()};
    EACH(knob, wanted)
        knobs_add_present(&old.tunables, knob);
    AUTO_FREE char *text = fields_format(&old_values_fields, &old);
    const mode_t mask = umask(022); /* Root acts on the file, so nobody else may write it. */
    const bool written = file_replace(sweep_folder, OLD_VALUES_FILE, text, error);
    /* Without the link, only commands that use the same results folder will find what a kill
     * leaves. That is no reason to fail, as in a container whose /run is read-only. */
    AUTO_FREE char *folder = realpath(sweep_folder, NULL);
    if (written && folder) {
        mkdir(TUNING_SWEEPS_DIR, 0755);
        (void)!symlink(folder, link_to(folder).text);
    }
    umask(mask);
    if (!written)
        return false;
    /* On a share that maps root to another user, the file would be distrusted when it is needed. */
    AUTO_FREE char *path = xasprintf("%s/" OLD_VALUES_FILE, sweep_folder);
    AUTO(old_values) read_back = {0};
    if (load_old_values(path, &read_back, error))
        return true;
    unlink(path);
    remove_link(sweep_folder);
    return fail(
        error,
        "the tunables' old values cannot be kept safely in %s, so none was changed; use a "
        "--results-dir where files that root creates stay owned by root (not NFS with root_squash)",
        sweep_folder);
}

bool retune_apply(const char *sweep_folder, struct tunings tunings, struct devices stack,
                  struct retune_locks *locks, struct error *error)
{
    /* The scheduler comes first, since it resets others. */
    AUTO(knobs) wanted = {0};
    EACH(tuning, tunings)
        if (text_equal(tuning->name, SCHEDULER))
            knobs_add(&wanted, tuning, stack);
    EACH(tuning, tunings)
        if (!text_equal(tuning->name, SCHEDULER))
            knobs_add(&wanted, tuning, stack);
    if (!wanted.count)
        return true;
    AUTO(strings) locked = {0};
    EACH(knob, wanted)
        if (!lock(knob, &locked, locks, error))
            return false;
    if (!store_old_values(sweep_folder, wanted, error))
        return false;
    for (int pass = 0; pass < PASSES; pass++)
        EACH(knob, wanted)
            if (!knob_check(knob, error) || (!knob_is_set(knob) && !knob_write(knob, error)))
                return fail(error, "%s", error->message);
    /* A figure must not bear the label of a value that the kernel rounded or ignored. */
    EACH(knob, wanted) {
        AUTO_FREE char *present = knob_read(knob);
        if (!text_equal(present, knob->value))
            return fail(error, "%s was set to %.80s, but reads back as %s", knob_title(knob).text,
                        knob->value, or_unknown(present));
    }
    return true;
}

static bool is_of_same_device(const struct knob *knob)
{
    return !knob->device ||
           text_equal(knob->fingerprint, device_identify(knob->device).fingerprint.text);
}

static bool needs_restoring(const struct knob *knob)
{
    return is_of_same_device(knob) && !knob_is_set(knob);
}

static void add_command(const struct knob *knob, struct strings *commands)
{
    AUTO(strings) words = {0};
    AUTO_FREE char *path = knob_path(knob);
    WORDS_ADD(&words, "echo", knob->value);
    AUTO_FREE char *echo = strings_as_command(&words);
    AUTO_FREE char *command = xasprintf("%s >%s", echo, path);
    strings_add_once(commands, command);
}

/* The kernel refuses the 0 of a pair, which writing its rival brings back. So a write may fail, and
 * only the outcome counts. */
static bool write_back(struct knobs old, const char *path, struct strings *commands,
                       struct error *error)
{
    struct error cause = {0};
    for (int pass = 0; pass < PASSES; pass++)
        EACH(knob, old)
            if (needs_restoring(knob) && knob_write(knob, &cause))
                add_command(knob, commands);
    EACH(knob, old)
        if (needs_restoring(knob))
            return fail(error, "cannot restore %s to %s, so %s is kept%s%s", knob_title(knob).text,
                        knob->value, path, cause.status ? ": " : "", cause.message);
    if (unlink(path) < 0)
        return fail(error, "cannot remove %s: %m", path);
    return true;
}

bool retune_restore(const char *sweep_folder, bool execute, struct strings *commands,
                    struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" OLD_VALUES_FILE, sweep_folder);
    struct stat status;
    if (lstat(path, &status) < 0 && errno == ENOENT)
        return true;
    AUTO(old_values) old = {0};
    if (!load_old_values(path, &old, error))
        return false;
    /* A name may mean another device now, or the same one resized, so the user has to decide. */
    EACH(knob, old.tunables) {
        AUTO_FREE char *present = is_of_same_device(knob) ? NULL : knob_read(knob);
        if (present && !text_equal(present, knob->value))
            strings_addf(commands, "# %s was %s, and is left at %s, since that device has changed",
                         knob_title(knob).text, knob->value, present);
    }
    if (execute) {
        if (!write_back(old.tunables, path, commands, error))
            return false;
        remove_link(sweep_folder);
        return true;
    }
    EACH(knob, old.tunables)
        if (needs_restoring(knob) &&
            !(text_ends_with(knob->name, "bytes") && text_equal(knob->value, "0")))
            add_command(knob, commands);
    return true;
}

struct knobs retune_changed(const char *sweep_folder)
{
    AUTO_FREE char *path = xasprintf("%s/" OLD_VALUES_FILE, sweep_folder);
    AUTO(old_values) old = {0};
    struct knobs changed = {0};
    if (load_old_values(path, &old, IGNORED))
        EACH(knob, old.tunables)
            if (needs_restoring(knob))
                fields_copy(&knob_fields, APPEND(changed), knob);
    return changed;
}

void retune_unlock(struct retune_locks *locks)
{
    EACH(fd, *locks)
        close_indirect(fd);
    free(locks->items);
    *locks = (struct retune_locks){0};
}
