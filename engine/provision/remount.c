#include "engine/provision/remount.h"

#include <sys/mount.h>

#include "config/base/files.h"
#include "config/base/words.h"
#include "engine/host/device_identity.h"
#include "engine/host/receipt.h"
#include "engine/host/sysfs.h"
#include "engine/io/clock.h"
#include "engine/provision/script.h"
#include "engine/provision/vet.h"

/* A closed ring lets go of its files, and udev of a device, a moment later. */
#define PATIENCE_NS (5 * NS_PER_S)
#define RETRY_NS (10 * NS_PER_MS)

static bool may_retry(uint64_t deadline_ns)
{
    if (errno != EBUSY || clock_now_ns() > deadline_ns)
        return false;
    clock_sleep_until(clock_now_ns() + RETRY_NS);
    return true;
}

static bool is_unclaimed(const char *device)
{
    const int fd = open(device, O_RDONLY | O_EXCL | O_CLOEXEC);
    return fd >= 0 && close(fd) == 0;
}

bool remount_detach(const char *mount_point, double *seconds, struct error *error)
{
    AUTO(receipt) receipt = {0};
    if (!is_mount_point(mount_point) || !receipt_read(mount_point, &receipt, IGNORED) ||
        !text_stored_as(mount_point, receipt.mount_point) || !receipt.device)
        return fail(error, "%s is no longer the mount that aiload built, so it is left alone",
                    mount_point);
    uint64_t started_ns = clock_now_ns();
    for (const uint64_t deadline_ns = started_ns + PATIENCE_NS;
         umount2(mount_point, UMOUNT_NOFOLLOW) < 0; started_ns = clock_now_ns())
        if (!may_retry(deadline_ns))
            return fail(error, "cannot unmount %s: %m", mount_point);
    *seconds = seconds_of(clock_now_ns() - started_ns);
    /* While it lives on elsewhere, a new mount would silently get the old options. */
    for (const uint64_t deadline_ns = clock_now_ns() + PATIENCE_NS; !is_unclaimed(receipt.device);)
        if (!may_retry(deadline_ns))
            return fail(error,
                        "%s is still in use after unmounting %s, perhaps in a container, so new "
                        "mount options would not take effect; stop what is using it, and try again",
                        receipt.device, mount_point);
    return true;
}

static bool holds(const char *device, const struct receipt *receipt,
                  const struct strings *fingerprints)
{
    AUTO_FREE char *name = device_name_at(device);
    AUTO_FREE char *uuid = name && device_is_among(name, fingerprints) ? device_uuid(device) : NULL;
    return text_equal(uuid, receipt->uuid);
}

char *remount_find(const char *mount_point, const struct strings *fingerprints)
{
    AUTO(receipt) receipt = {0};
    if (is_mount_point(mount_point) || !receipt_read(mount_point, &receipt, IGNORED) ||
        !text_stored_as(mount_point, receipt.mount_point))
        return NULL;
    if (receipt.device && holds(receipt.device, &receipt, fingerprints))
        return xstrdup(receipt.device);
    AUTO(strings) names = sysfs_entries("/sys/class/block"); /* a reboot may have renamed it */
    EACH(name, names)
        if (holds(label_of("/dev/%s", *name).text, &receipt, fingerprints))
            return xasprintf("/dev/%s", *name);
    return NULL;
}

static struct strings mount_words(const struct receipt *receipt, const char *options,
                                  const char *device, const char *mount_point)
{
    struct strings words = {0};
    WORDS_ADD(&words, "mount", "-t", text_or(receipt->fs, "auto"), "-o", options, device,
              mount_point);
    return words;
}

char *remount_command(const char *mount_point, const char *options, const char *device)
{
    AUTO(receipt) receipt = {0};
    receipt_read(mount_point, &receipt, IGNORED);
    AUTO(strings) words = mount_words(&receipt, options, device, mount_point);
    return strings_as_command(&words);
}

bool remount_attach(const char *mount_point, const char *options,
                    const struct strings *fingerprints, const struct observer *observer,
                    struct error *error)
{
    AUTO_FREE char *device = remount_find(mount_point, fingerprints);
    AUTO(receipt) receipt = {0};
    if (!device || !receipt_read(mount_point, &receipt, error))
        return fail(error,
                    "the file system that was built for %s can no longer be found on its devices; "
                    "start a new sweep",
                    mount_point);
    AUTO(strings) words = mount_words(&receipt, options, device, mount_point);
    const struct script script = {.devices = *fingerprints, .observer = observer};
    if (!script_run_patiently(&script, &words, error))
        return false;
    EACH(command, receipt.commands) {
        if (text_starts_with(*command, "mount ")) {
            free(*command);
            *command = strings_as_command(&words);
        }
    }
    return receipt_write(mount_point, &receipt, error);
}
