#include "engine/provision/device.h"

#include <blkid/blkid.h>
#include <errno.h>
#include <libmount/libmount.h>
#include <sys/stat.h>

#include "engine/host/blockstack.h"
#include "engine/host/sysfs.h"

static dev_t device_at(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISBLK(status.st_mode) ? status.st_rdev : 0;
}

/* Frees the table. */
static void find_in_table(struct libmnt_table *table, dev_t device, struct strings *targets)
{
    struct libmnt_iter *iterator = must_have(mnt_new_iter(MNT_ITER_FORWARD));
    for (struct libmnt_fs *fs = NULL; mnt_table_next_fs(table, iterator, &fs) == 0;) {
        const char *source = mnt_fs_get_srcpath(fs);
        if (mnt_fs_get_devno(fs) == device ||
            (source && *source == '/' && device_at(source) == device))
            strings_add(targets, mnt_fs_get_target(fs) ? mnt_fs_get_target(fs) : "");
    }
    mnt_free_iter(iterator);
    mnt_unref_table(table);
}

void device_mount_points(dev_t device, struct strings *mount_points)
{
    find_in_table(mnt_new_table_from_file("/proc/self/mountinfo"), device, mount_points);
}

static bool is_swap(dev_t device)
{
    AUTO_STRINGS struct strings found = {0};
    struct libmnt_table *table = must_have(mnt_new_table());
    mnt_table_parse_swaps(table, NULL);
    find_in_table(table, device, &found);
    return found.count > 0;
}

/* A loop device does not claim what it sits on, so the kernel would not object. */
static bool check_loops(const char *name, dev_t device, struct error *error)
{
    AUTO_FREE char *own_file = sysfs_text("/sys/class/block/%s/loop/backing_file", name);
    AUTO_STRINGS struct strings others = {0};
    sysfs_list(&others, "/sys/block");
    for (size_t i = 0; i < others.count; i++) {
        AUTO_FREE char *file = sysfs_text("/sys/block/%s/loop/backing_file", others.items[i]);
        if (device_at(file) == device)
            return refuse(error, "lies under the loop device %s", others.items[i]);
        if (text_equal(file, own_file) && !text_equal(others.items[i], name))
            return refuse(error, "is the same device as %s: both are attached to %s",
                          others.items[i], file);
    }
    return true;
}

static bool check_unused(const char *path, const char *name, struct error *error)
{
    const dev_t device = device_at(path);
    AUTO_STRINGS struct strings mount_points = {0};
    AUTO_STRINGS struct strings holders = {0};
    if (!device)
        return refuse(error, "has no device node at %s, so it cannot be checked", path);
    device_mount_points(device, &mount_points);
    sysfs_list(&holders, "/sys/class/block/%s/holders", name);
    if (mount_points.count)
        return refuse(error, "is mounted on %s", mount_points.items[0]);
    if (holders.count)
        return refuse(error, "is held by %s", holders.items[0]);
    return !is_swap(device) ? check_loops(name, device, error) : refuse(error, "is in use as swap");
}

/* The kernel's own word, which also covers other mount namespaces and btrfs or ZFS members. */
static bool check_exclusive(const char *path, const char *name, struct error *error)
{
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_EXCL | O_CLOEXEC);
    if (fd < 0 && errno == EBUSY)
        return refuse(error, "%s is in use: something has it open exclusively", path);
    if (fd < 0)
        return refuse(error, "cannot check %s: %s%s", path, strerror(errno),
                      errno == EACCES ? "; use sudo" : "");
    if (sysfs_number("/sys/class/block/%s/ro", name) == 1)
        return refuse(error, "%s is read-only", path);
    return sysfs_number("/sys/class/block/%s/size", name) > 0 ||
           refuse(error, "%s has no size", path);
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
        return refuse(error, "cannot look for signatures on %s: %s", path, strerror(errno));
    blkid_probe_set_superblocks_flags(probe, BLKID_SUBLKS_TYPE | BLKID_SUBLKS_LABEL |
                                                 BLKID_SUBLKS_BADCSUM);
    blkid_probe_enable_partitions(probe, 1);
    blkid_probe_set_partitions_flags(probe, BLKID_PARTS_FORCE_GPT);
    int result = 0;
    while ((result = blkid_do_probe(probe)) == 0) {
        const char *label = probed(probe, "LABEL");
        if (probed(probe, "TYPE"))
            strings_addf(found, "%s%s%s on %s", probed(probe, "TYPE"), label ? " labelled " : "",
                         label ? label : "", path);
        else
            strings_addf(found, "a %s partition table on %s",
                         probed(probe, "PTTYPE") ? probed(probe, "PTTYPE") : "damaged", path);
        strings_add_once(holding, path);
    }
    blkid_free_probe(probe);
    return result > 0 || refuse(error, "cannot read %s to look for signatures", path);
}

static bool vet_partitions(const char *path, const char *name, struct strings *found,
                           struct strings *holding, struct error *error)
{
    AUTO_STRINGS struct strings entries = {0};
    sysfs_list(&entries, "/sys/class/block/%s", name);
    for (size_t i = 0; i < entries.count; i++) {
        AUTO_FREE char *partition = xasprintf("/dev/%s", entries.items[i]);
        if (isnan(sysfs_number("/sys/class/block/%s/%s/partition", name, entries.items[i])))
            continue;
        if (!check_unused(partition, entries.items[i], error))
            return refuse(error, "%s is in use: its partition %s %s", path, partition,
                          error->message);
        if (!find_signatures(partition, found, holding, error))
            return false;
    }
    return true;
}

static bool vet(json_object *device, const char *path, const char *name, bool may_wipe,
                struct error *error)
{
    AUTO_STRINGS struct strings found = {0};
    AUTO_STRINGS struct strings holding = {0};
    if (!check_unused(path, name, error))
        return refuse(error, "%s %s", path, error->message);
    if (!vet_partitions(path, name, &found, &holding, error) ||
        !check_exclusive(path, name, error) || !find_signatures(path, &found, &holding, error))
        return false;
    AUTO_FREE char *signatures = strings_join(&found, ", ");
    js_set_text(device, "path", path);
    js_set_whole(device, "size_bytes", 512 * sysfs_number("/sys/class/block/%s/size", name));
    js_set_text(device, "signatures", found.count ? signatures : NULL);
    js_set(device, "wipe", js_new_strings(&holding));
    return !found.count || may_wipe ||
           refuse(error, "%s is not blank: found %s; --wipe would destroy that", path, signatures);
}

static bool are_one_device(const char *a, const char *b)
{
    AUTO_FREE char *a_parent = blockstack_parent_of("", a);
    AUTO_FREE char *b_parent = blockstack_parent_of("", b);
    AUTO_FREE char *a_id =
        sysfs_text("/sys/class/block/%s/device/wwid", a); /* two paths to a disk */
    AUTO_FREE char *b_id = sysfs_text("/sys/class/block/%s/device/wwid", b);
    return text_equal(a, b) || text_equal(a_parent, b) || text_equal(a, b_parent) ||
           text_equal(a_id, b_id);
}

static bool name_all(const struct strings *paths, struct strings *names, struct error *error)
{
    for (size_t i = 0; i < paths->count; i++) {
        errno = 0;
        const dev_t device = device_at(paths->items[i]);
        AUTO_FREE char *name = device ? blockstack_name_of("", device) : NULL;
        if (!name)
            return refuse(error, "%s is not a block device%s%s", paths->items[i], errno ? ": " : "",
                          errno ? strerror(errno) : "");
        for (size_t earlier = 0; earlier < i; earlier++)
            if (are_one_device(names->items[earlier], name))
                return refuse(error, "%s and %s are the same device, or one is part of the other",
                              paths->items[earlier], paths->items[i]);
        strings_add(names, name);
    }
    return true;
}

json_object *devices_vet(const struct strings *paths, bool may_wipe, struct error *error)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_JSON json_object *devices = js_new_array();
    if (!name_all(paths, &names, error))
        return NULL;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = realpath(paths->items[i], NULL);
        if (!vet(js_append(devices, js_new_object()), path ? path : paths->items[i], names.items[i],
                 may_wipe, error))
            return NULL;
    }
    return json_object_get(devices);
}

char *device_uuid(const char *path)
{
    blkid_probe probe = blkid_new_probe_from_filename(path);
    const char *uuid = probe && blkid_do_safeprobe(probe) == 0 ? probed(probe, "UUID") : NULL;
    char *copy = uuid ? xstrdup(uuid) : NULL;
    blkid_free_probe(probe);
    return copy;
}
