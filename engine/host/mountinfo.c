#include "engine/host/mountinfo.h"

#include <libmount/libmount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "engine/host/blockstack.h"
#include "engine/host/sysfs.h"

static bool is_within(const char *folder, const char *mount_point)
{
    const size_t length = strlen(mount_point);
    return text_starts_with(folder, mount_point) &&
           (length == 1 || !folder[length] || folder[length] == '/');
}

/* The deepest and latest mount above the folder. Its device number sees past hidden mounts. */
static struct libmnt_fs *find_mount(struct libmnt_table *table, const char *folder, dev_t device)
{
    struct libmnt_iter *iterator = must_have(mnt_new_iter(MNT_ITER_FORWARD));
    struct libmnt_fs *best = NULL;
    size_t best_rank = 0;
    for (struct libmnt_fs *fs = NULL; mnt_table_next_fs(table, iterator, &fs) == 0;) {
        const char *mount_point = mnt_fs_get_target(fs);
        const size_t rank =
            mount_point && is_within(folder, mount_point)
                ? strlen(mount_point) + (mnt_fs_get_devno(fs) == device ? PATH_MAX : 0)
                : 0;
        if (rank && rank >= best_rank) {
            best = fs;
            best_rank = rank;
        }
    }
    mnt_free_iter(iterator);
    return best;
}

/* btrfs has a device number of its own, and lists its devices under its UUID. */
static void btrfs_devices(const char *sysroot, const char *source, struct strings *names)
{
    AUTO_FREE char *path = xasprintf("%s%s", sysroot, source);
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_STRINGS struct strings systems = {0};
    sysfs_list(&systems, "%s/sys/fs/btrfs", sysroot);
    for (size_t i = 0; i < systems.count && names->count == 0; i++) {
        sysfs_list(names, "%s/sys/fs/btrfs/%s/devices", sysroot, systems.items[i]);
        if (!strings_contain(names, basename(real ? real : source)))
            strings_free(names);
    }
}

static json_object *devices_of(const char *sysroot, struct libmnt_fs *fs)
{
    AUTO_STRINGS struct strings names = {0};
    AUTO_FREE char *name = blockstack_name_of(sysroot, mnt_fs_get_devno(fs));
    if (name)
        strings_add(&names, name);
    else if (text_equal(mnt_fs_get_fstype(fs), "btrfs") && mnt_fs_get_source(fs))
        btrfs_devices(sysroot, mnt_fs_get_source(fs), &names);
    json_object *devices = js_new_array();
    for (size_t i = 0; i < names.count; i++)
        js_append(devices, blockstack_describe(sysroot, names.items[i]));
    return devices;
}

/* XFS shows its stripe among its options, in sectors, and leaves it out when it has none. */
static uint64_t stripe_option_bytes(struct libmnt_fs *fs, const char *option)
{
    char *value = NULL;
    return mnt_fs_get_option(fs, option, &value, NULL) == 0 && value
               ? 512 * strtoull(value, NULL, 10)
               : 0;
}

static void describe_mount(json_object *mount, const char *sysroot, struct libmnt_fs *fs)
{
    js_set_text(mount, "mount_point", mnt_fs_get_target(fs));
    js_set_text(mount, "source", mnt_fs_get_source(fs));
    js_set_text(mount, "type", mnt_fs_get_fstype(fs));
    js_set_text(mount, "options", mnt_fs_get_options(fs));
    if (js_text_is(mount, "type", "xfs")) {
        json_object *xfs = js_set(mount, "xfs", js_new_object());
        js_set_count(xfs, "stripe_unit_bytes", stripe_option_bytes(fs, "sunit"));
        js_set_count(xfs, "stripe_width_bytes", stripe_option_bytes(fs, "swidth"));
    }
    js_set(mount, "devices", devices_of(sysroot, fs));
}

json_object *mountinfo_describe(const char *sysroot, const char *folder)
{
    const bool live = !*sysroot;
    struct stat status;
    struct statvfs space;
    json_object *mount = js_new_object();
    js_set_text(mount, "path", folder);
    js_set_whole(mount, "capacity_bytes",
                 live && statvfs(folder, &space) == 0 && space.f_blocks
                     ? (double)space.f_blocks * (double)space.f_frsize
                     : NAN);
    AUTO_FREE char *path = xasprintf("%s/proc/self/mountinfo", sysroot);
    struct libmnt_table *table = mnt_new_table_from_file(path);
    struct libmnt_fs *fs =
        table ? find_mount(table, folder,
                           live && stat(folder, &status) == 0 ? status.st_dev : (dev_t)-1)
              : NULL;
    if (fs)
        describe_mount(mount, sysroot, fs);
    mnt_unref_table(table);
    return mount;
}
