#include "engine/host/flash_note.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "config/base/json.h"
#include "config/limits.h"
#include "engine/host/sysfs.h"

/* New space has not been written. Some file systems report a capacity that wavers a little. */
#define GROWN_RATIO 1.1

DEFINE_FIELDS(flash_note, FIELDS(flash_note, format, fingerprint, capacity_bytes),
              INLINE(flash_note, done, preconditioning),
              FIELDS(flash_note, streams, files_per_stream, file_bytes, overwritten_bytes));

bool flash_note_read(const struct mount *mount, struct flash_note *note)
{
    AUTO_FREE char *top = sysfs_path(mount->mount_point);
    AUTO_FREE char *path = xasprintf("%s/" FLASH_NOTE_FILE, top);
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    AUTO_JSON json_object *stored = js_read_fd(fd, path, MAX_INPUT_BYTES, IGNORED);
    if (js_count(stored, "format") != FLASH_NOTE_FORMAT)
        return false;
    if (mount->fingerprint && !js_text_is(stored, "fingerprint", mount->fingerprint))
        return false;
    fields_load(&flash_note_fields, stored, note);
    return true;
}

bool flash_note_write(const struct mount *mount, const struct flash_note *note, struct error *error)
{
    AUTO_FREE char *text = fields_format(&flash_note_fields, note);
    const mode_t mask = umask(022); /* Other users' runs read it. */
    const bool written = file_replace(mount->mount_point, FLASH_NOTE_FILE, text, error);
    umask(mask);
    return written;
}

/* The mount table leaves out an option that ext4's superblock makes the default. */
bool mount_discards(const struct mount *mount)
{
    AUTO_FREE char *option = mount_option(mount->options, "discard");
    AUTO_FREE char *of_ext4 =
        sysfs_text("/proc/fs/ext4/%s/options", text_or(mount_device_name(mount), ""));
    AUTO(strings) options = strings_of(text_or(of_ext4, ""), "\n");
    return option || strings_contain(&options, "discard");
}

bool fstrim_timer_is_enabled(void)
{
    struct stat status;
    return lstat("/etc/systemd/system/timers.target.wants/fstrim.timer", &status) == 0;
}

static char *what_undid(const struct mount *mount, const struct flash_note *note)
{
    if (note->capacity_bytes && mount->capacity_bytes > GROWN_RATIO * (double)note->capacity_bytes)
        return xstrdup("the growth of the file system");
    if (mount_discards(mount))
        return xstrdup("the mount option discard");
    /* systemd touches this file each time that the timer fires. */
    AUTO_FREE char *stamp = sysfs_path("/var/lib/systemd/timers/stamp-fstrim.timer");
    struct stat status;
    if (!mount->devices.count || stat(stamp, &status) < 0)
        return NULL;
    const struct label fired_utc = format_utc(status.st_mtime);
    if (strcmp(fired_utc.text, mount->preconditioned.finished_utc) <= 0)
        return NULL;
    return xasprintf("the run of fstrim.timer on %.10s", fired_utc.text);
}

void flash_note_describe(struct mount *mount)
{
    AUTO(flash_note) note = {0};
    if (!mount->mount_point || !flash_note_read(mount, &note))
        return;
    fields_copy(&preconditioning_fields, &mount->preconditioned, &note.done);
    if (mount->preconditioned.finished_utc && !mount->preconditioned.undone_by)
        mount->preconditioned.undone_by = what_undid(mount, &note);
}

void flash_note_keep_undoing(const struct mount *mount)
{
    AUTO(flash_note) note = {0};
    if (!mount->preconditioned.undone_by || !flash_note_read(mount, &note) || note.done.undone_by)
        return;
    note.done.undone_by = xstrdup(mount->preconditioned.undone_by);
    flash_note_write(mount, &note, IGNORED);
}
