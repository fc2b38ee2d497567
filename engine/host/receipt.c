#include "engine/host/receipt.h"

#include <libgen.h>

#include "config/base/json.h"
#include "config/limits.h"

bool receipt_write(const char *mount_point, const struct receipt *receipt, struct error *error)
{
    AUTO_FREE char *text = fields_format(&receipt_fields, receipt);
    const mode_t mask = umask(022); /* the user who runs the benchmark reads it */
    const bool written = file_replace(mount_point, RECEIPT_FILE, text, error);
    umask(mask);
    return written;
}

void receipt_remove(const char *mount_point)
{
    AUTO_FREE char *path = xasprintf("%s/" RECEIPT_FILE, mount_point);
    unlink(path);
}

bool receipt_read(const char *mount_point, struct receipt *receipt, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" RECEIPT_FILE, mount_point);
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0) {
        const bool is_absent = errno == ENOENT;
        refuse(error, "unreadable", "cannot read %s: %m", path);
        if (is_absent)
            error->status = STATUS_OK;
        return false;
    }
    /* The mount belongs to a user, and root acts on what this file says. */
    if (status.st_uid != 0)
        return refuse(error, "untrusted-file",
                      "%s is not owned by root, so aiload provision did not write it and it is not "
                      "trusted; check where it came from",
                      path);
    AUTO_JSON json_object *stored = js_read_fd(fd, path, MAX_INPUT_BYTES, error);
    if (!stored)
        return false;
    if (js_count(stored, "format") != RECEIPT_FORMAT)
        return refuse(error, "newer-format",
                      "%s has a format that this aiload does not read; use a newer aiload", path);
    fields_load(&receipt_fields, stored, receipt);
    return true;
}

bool is_mount_point(const char *folder)
{
    AUTO_FREE char *parent = xasprintf("%s/..", folder);
    struct stat own;
    struct stat above;
    return stat(folder, &own) == 0 && stat(parent, &above) == 0 &&
           (own.st_dev != above.st_dev || own.st_ino == above.st_ino);
}

bool receipt_check_mounted(const char *folder, struct error *error)
{
    AUTO_FREE char *copy = xstrdup(folder);
    for (char *at = copy; strlen(at) > 1 && !is_mount_point(at); at = dirname(at)) {
        AUTO(receipt) receipt = {0};
        if (receipt_read(at, &receipt, IGNORED) && text_stored_as(at, receipt.mount_point))
            return refuse(error, "not-mounted",
                          "%s was provisioned but is not mounted now, so aiload would measure the "
                          "wrong disk; mount UUID=%s there again or, if that file system no longer "
                          "exists, remove %s/" RECEIPT_FILE,
                          at, text_or(receipt.uuid, "?"), at);
    }
    return true;
}
