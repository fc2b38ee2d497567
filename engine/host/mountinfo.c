#include "engine/host/mountinfo.h"

#include <libmount/libmount.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "config/base/files.h"
#include "engine/host/blockstack.h"
#include "engine/host/flash_note.h"
#include "engine/host/mount_identity.h"
#include "engine/host/receipt.h"
#include "engine/host/sysfs.h"

/* The deepest and latest mount above the folder. Its device number sees past hidden mounts. */
static struct libmnt_fs *find_mount(struct libmnt_table *table, const char *folder, dev_t device)
{
    struct libmnt_iter *iterator = must_have(mnt_new_iter(MNT_ITER_FORWARD));
    struct libmnt_fs *best = NULL;
    size_t best_rank = 0;
    for (struct libmnt_fs *fs = NULL; mnt_table_next_fs(table, iterator, &fs) == 0;) {
        const char *mount_point = mnt_fs_get_target(fs);
        if (!mount_point || !path_beneath(folder, mount_point))
            continue;
        const size_t rank = strlen(mount_point) + (mnt_fs_get_devno(fs) == device ? PATH_MAX : 0);
        if (rank >= best_rank) {
            best = fs;
            best_rank = rank;
        }
    }
    mnt_free_iter(iterator);
    return best;
}

/* btrfs has a device number of its own, and lists its devices under its UUID. */
static void describe_btrfs(struct mount *mount)
{
    const char *source = text_or(mount->source, "");
    AUTO_FREE char *real_name = sysfs_real_name("%s", source);
    AUTO(strings) systems = sysfs_entries("/sys/fs/btrfs");
    EACH(system, systems) {
        AUTO(strings) names = sysfs_entries("/sys/fs/btrfs/%s/devices", *system);
        if (!strings_contain(&names, text_or(real_name, basename(source))))
            continue;
        EACH(name, names)
            *APPEND(mount->devices) = blockstack_describe(*name);
        mount->read_ahead_bytes =
            1024 * sysfs_number("/sys/fs/btrfs/%s/bdi/read_ahead_kb", *system);
        return;
    }
}

/* Where a file system is not simply on a device, it has a read-ahead of its own. */
static void describe_devices(struct mount *mount, dev_t number)
{
    AUTO_FREE char *name = blockstack_name_of(number);
    if (name) {
        *APPEND(mount->devices) = blockstack_describe(name);
        mount->read_ahead_bytes = NAN;
        return;
    }
    mount->read_ahead_bytes =
        1024 * sysfs_number("/sys/class/bdi/%u:%u/read_ahead_kb", major(number), minor(number));
    if (text_equal(mount->type, "btrfs"))
        describe_btrfs(mount);
}

/* By the mount's option or, where that leaves it to each file, by the flag that ours will inherit.
 */
static bool is_dax(const struct mount *mount)
{
    AUTO_FREE char *option = mount_option(mount->options, "dax");
    if (option && !text_equal(option, "inode"))
        return !*option || text_equal(option, "always");
    const char *device = mount_device_name(mount);
    if (!sysfs_is_live() || !device || block_number(device, "queue/dax") != 1)
        return false;
    AUTO_CLOSE const int fd = open(mount->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct fsxattr attributes = {0};
    return ioctl(fd, FS_IOC_FSGETXATTR, &attributes) == 0 && (attributes.fsx_xflags & FS_XFLAG_DAX);
}

/* XFS shows its stripe among its options, in sectors, and leaves it out when it has none. */
static uint64_t stripe_option_bytes(const struct mount *mount, const char *name)
{
    AUTO_FREE char *sectors = mount_option(mount->options, name);
    return sectors ? 512 * strtoull(sectors, NULL, 10) : 0;
}

static void describe_mount(struct mount *mount, struct libmnt_fs *fs)
{
    mount->mount_point = text_clone(mnt_fs_get_target(fs));
    mount->source = text_clone(mnt_fs_get_source(fs));
    mount->type = text_clone(mnt_fs_get_fstype(fs));
    mount->options = text_clone(mnt_fs_get_options(fs));
    if (text_equal(mount->type, "xfs"))
        mount->xfs = (struct xfs_stripe){stripe_option_bytes(mount, "sunit"),
                                         stripe_option_bytes(mount, "swidth")};
    if (mount_is_nfs(mount))
        mount->nfs = mount_nfs_export(mount);
    describe_devices(mount, mnt_fs_get_devno(fs));
    mount->dax = is_dax(mount);
    AUTO_FREE char *top = sysfs_path(mount->mount_point);
    receipt_read(top, &mount->provisioned, IGNORED);
}

struct mount mountinfo_describe(const char *folder)
{
    const bool live = sysfs_is_live();
    AUTO(mount) found = {.path = xstrdup(folder), .capacity_bytes = NAN};
    struct statvfs space;
    if (live && statvfs(folder, &space) == 0 && space.f_blocks)
        found.capacity_bytes = (double)space.f_blocks * (double)space.f_frsize;
    struct stat status;
    const dev_t device = live && stat(folder, &status) == 0 ? status.st_dev : (dev_t)-1;
    AUTO_FREE char *path = sysfs_path("/proc/self/mountinfo");
    struct libmnt_table *table = mnt_new_table_from_file(path);
    struct libmnt_fs *fs = find_mount(table, folder, device);
    if (fs)
        describe_mount(&found, fs);
    mnt_unref_table(table);
    found.fingerprint = live ? mount_fingerprint(&found, folder) : NULL;
    flash_note_describe(&found);
    struct mount mount = {0};
    fields_copy(&mount_fields, &mount, &found);
    return mount;
}

bool mountinfo_shows_whole_file_system(const char *folder)
{
    struct stat status;
    if (stat(folder, &status) < 0)
        return false;
    struct libmnt_table *table = mnt_new_table_from_file("/proc/self/mountinfo");
    struct libmnt_fs *fs = find_mount(table, folder, status.st_dev);
    const bool is_whole = fs && text_equal(mnt_fs_get_root(fs), "/");
    mnt_unref_table(table);
    return is_whole;
}
