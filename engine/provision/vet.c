#include "engine/provision/vet.h"

#include <blkid/blkid.h>
#include <libmount/libmount.h>

#include "config/base/files.h"
#include "engine/host/blockstack.h"
#include "engine/host/device_identity.h"
#include "engine/host/sysfs.h"

static DEFINE_FIELDS(vetted_device,
                     FIELDS(vetted_device, path, fingerprint, size_bytes, signatures, wipe));

DEFINE_LIST_FIELDS(vetted, vetted_device);

static dev_t device_at(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISBLK(status.st_mode) ? status.st_rdev : 0;
}

/* Frees the table. */
static struct strings find_in_table(struct libmnt_table *table, dev_t device)
{
    struct strings targets = {0};
    struct libmnt_iter *iterator = must_have(mnt_new_iter(MNT_ITER_FORWARD));
    for (struct libmnt_fs *fs = NULL; mnt_table_next_fs(table, iterator, &fs) == 0;) {
        const char *source = mnt_fs_get_srcpath(fs);
        if (mnt_fs_get_devno(fs) == device ||
            (text_starts_with(source, "/") && device_at(source) == device))
            strings_add(&targets, text_or(mnt_fs_get_target(fs), ""));
    }
    mnt_free_iter(iterator);
    mnt_unref_table(table);
    return targets;
}

struct strings device_mount_points(dev_t device)
{
    return find_in_table(mnt_new_table_from_file("/proc/self/mountinfo"), device);
}

static bool is_swap(dev_t device)
{
    struct libmnt_table *table = must_have(mnt_new_table());
    mnt_table_parse_swaps(table, NULL);
    AUTO(strings) found = find_in_table(table, device);
    return found.count > 0;
}

static bool check_unused(const char *path, const char *name, struct error *error)
{
    const dev_t device = device_at(path);
    if (!device)
        return refuse(error, "unusable-device", "has no device node at %s, so it cannot be checked",
                      path);
    AUTO(strings) mount_points = device_mount_points(device);
    AUTO(strings) holders = sysfs_entries("/sys/class/block/%s/holders", name);
    if (mount_points.count)
        return refuse(error, "device-in-use", "is mounted on %s", mount_points.items[0]);
    if (holders.count)
        return refuse(error, "device-in-use", "is held by %s", holders.items[0]);
    if (is_swap(device))
        return refuse(error, "device-in-use", "is in use as swap");
    return true;
}

static void add_stack(const char *name, struct strings *stack)
{
    strings_add_once(stack, name);
    AUTO(strings) members = blockstack_members_of(name);
    EACH(member, members)
        add_stack(*member, stack);
}

/* A loop device does not claim what it sits on, so nothing would show that it is in use. */
static bool check_other_name(const char *name, const char *other, struct error *error)
{
    AUTO_FREE char *path = xasprintf("/dev/%s", other);
    AUTO_FREE char *file = block_text(other, "loop/backing_file");
    if (device_at(file))
        return refuse(error, "device-in-use", "%s lies under the loop device %s", name, other);
    if (file)
        return refuse(error, "same-device",
                      "%s is the same device as %s: both are attached to %s; name only one of them",
                      name, other, file);
    if (!check_unused(path, other, error))
        return refuse(error, "device-in-use", "%s is the same drive as %s, which %s", name, path,
                      error->message);
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_EXCL | O_CLOEXEC);
    if (fd < 0 && errno == EBUSY)
        return refuse(error, "device-in-use",
                      "%s is the same drive as %s, which is in use, or has a partition that is",
                      name, path);
    return true;
}

/* Checks each device outside `stack` and its partitions that shares bytes with `name` or with what
 * that is built on.
 */
static bool check_outside(const char *name, const struct strings *stack, struct error *error)
{
    AUTO(strings) all = sysfs_entries("/sys/class/block");
    /* Backwards, so that a partition, with the more telling refusal, comes before its disk. */
    for (size_t i = all.count; i-- > 0;) {
        AUTO_FREE char *disk = blockstack_parent_of(all.items[i]);
        if (strings_contain(stack, all.items[i]) || strings_contain(stack, disk) ||
            block_number(all.items[i], "hidden") == 1)
            continue;
        if (devices_overlap(name, all.items[i]) && !check_other_name(name, all.items[i], error))
            return false;
    }
    AUTO_FREE char *parent = blockstack_parent_of(name);
    AUTO(strings) members = blockstack_members_of(parent ? parent : name);
    EACH(member, members)
        if (!check_outside(*member, stack, error))
            return false;
    return true;
}

bool device_check_other_names(const char *name, struct error *error)
{
    AUTO(strings) stack = {0};

    add_stack(name, &stack);
    return check_outside(name, &stack, error);
}

char *device_name_at(const char *path)
{
    const dev_t device = device_at(path);
    return device ? blockstack_name_of(device) : NULL;
}

/* The kernel's own word, which also covers other mount namespaces and btrfs or ZFS members. */
static bool check_exclusive(const char *path, const char *name, struct error *error)
{
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_EXCL | O_CLOEXEC);
    if (fd < 0 && errno == EBUSY)
        return refuse(error, "device-in-use",
                      "%s is in use: another program has it open exclusively; stop that program, "
                      "or name another device",
                      path);
    if (fd < 0)
        return refuse(error, "unreadable", "cannot check %s: %m%s", path,
                      errno == EACCES ? "; use sudo" : "");
    if (block_number(name, "ro") == 1)
        return refuse(error, "unusable-device",
                      "%s is read-only, so it cannot be formatted; name another device", path);
    if (!(block_number(name, "size") > 0))
        return refuse(error, "unusable-device",
                      "%s has a size of 0, so it cannot be formatted; name another device", path);
    return true;
}

static const char *probed(blkid_probe probe, const char *tag)
{
    const char *value = NULL;
    return blkid_probe_lookup_value(probe, tag, &value, NULL) == 0 ? value : NULL;
}

static bool find_signatures(const char *path, struct strings *found, struct strings *holding,
                            struct error *error)
{
    blkid_probe probe = blkid_new_probe_from_filename(path);
    if (!probe)
        return refuse(error, "unreadable", "cannot look for signatures on %s: %m", path);
    blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_LABEL |
                                                 BLKID_SUBLKS_BADCSUM);
    blkid_probe_enable_partitions(probe, 1);
    blkid_probe_set_partitions_flags(probe, BLKID_PARTS_FORCE_GPT);
    int result = 0;
    while ((result = blkid_do_probe(probe)) == 0) {
        const char *label = probed(probe, "LABEL");
        if (probed(probe, "TYPE"))
            strings_addf(found, "%s%s%s on %s", probed(probe, "TYPE"), label ? " labelled " : "",
                         text_or(label, ""), path);
        else
            strings_addf(found, "a %s partition table on %s",
                         text_or(probed(probe, "PTTYPE"), "damaged"), path);
        strings_add_once(holding, path);
    }
    blkid_free_probe(probe);
    if (result < 0)
        return refuse(error, "unreadable", "cannot read %s to look for signatures", path);
    return true;
}

bool device_check_still_blank(const char *path, struct error *error)
{
    AUTO(strings) found = {0};
    AUTO(strings) holding = {0};
    if (!find_signatures(path, &found, &holding, error))
        return false;
    if (found.count)
        return fail(error,
                    "%s has appeared since the check, so it is left alone [device-not-blank]",
                    found.items[0]);
    return true;
}

static bool vet_partitions(const char *path, const char *name, struct strings *found,
                           struct strings *holding, struct error *error)
{
    AUTO(strings) entries = sysfs_entries("/sys/class/block/%s", name);
    EACH(entry, entries) {
        if (isnan(sysfs_number("/sys/class/block/%s/%s/partition", name, *entry)))
            continue;
        AUTO_FREE char *partition = xasprintf("/dev/%s", *entry);
        if (!check_unused(partition, *entry, error))
            return refuse(
                error, "device-in-use",
                "%s is in use: its partition %s %s; free it first, or name another device", path,
                partition, error->message);
        if (!find_signatures(partition, found, holding, error))
            return false;
    }
    return true;
}

static bool vet(struct vetted_device *device, const char *name, bool may_wipe, struct error *error)
{
    AUTO(strings) found = {0};
    const char *path = device->path;
    if (!check_unused(path, name, error))
        return refuse(error, "device-in-use",
                      "%s %s; aiload never formats such a device, so free it first or name another",
                      path, error->message);
    if (!vet_partitions(path, name, &found, &device->wipe, error) ||
        !check_exclusive(path, name, error) || !device_check_other_names(name, error) ||
        !find_signatures(path, &found, &device->wipe, error))
        return false;
    const struct device_identity identity = device_identify(name);
    device->size_bytes = identity.size_bytes;
    device->fingerprint = xstrdup(identity.fingerprint.text);
    device->signatures = found.count ? strings_join(&found, ", ") : NULL;
    if (found.count && !may_wipe)
        return refuse(error, "device-not-blank",
                      "%s is not blank: found %s; check that this is the right device, and add "
                      "--wipe only if its data may be destroyed",
                      path, device->signatures);
    return true;
}

static bool name_all(const struct strings *paths, struct strings *names, struct error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        errno = 0;
        AUTO_FREE char *name = device_name_at(paths->items[i]);
        if (!name)
            return refuse(error, "unusable-device", "%s is not a block device%s%s", paths->items[i],
                          errno ? ": " : "", errno ? strerror(errno) : "");
        for (size_t earlier = 0; earlier < i; earlier++)
            if (devices_overlap(names->items[earlier], name))
                return refuse(error, "same-device",
                              "%s and %s are the same device, or one is part of the other; name "
                              "only one of them",
                              paths->items[earlier], paths->items[i]);
        strings_add(names, name);
    }
    return true;
}

bool devices_vet(const struct strings *paths, bool may_wipe, struct vetted *devices,
                 struct error *error)
{
    AUTO(strings) names = {0};
    if (!name_all(paths, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        struct vetted_device *device = APPEND(*devices);
        char *path = realpath(paths->items[i], NULL);
        device->path = path ? path : xstrdup(paths->items[i]);
        if (!vet(device, names.items[i], may_wipe, error))
            return false;
    }
    return true;
}

char *device_uuid(const char *path)
{
    blkid_probe probe = blkid_new_probe_from_filename(path);
    const char *uuid = probe && blkid_do_safeprobe(probe) == 0 ? probed(probe, "UUID") : NULL;
    char *copy = text_clone(uuid);
    blkid_free_probe(probe);
    return copy;
}
