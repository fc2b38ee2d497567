#include "engine/host/mountinfo.h"

#include <libmount/libmount.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>

#include "config/base/files.h"
#include "engine/host/blockstack.h"
#include "engine/host/mount_identity.h"
#include "engine/host/receipt.h"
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

/* btrfs has a device number of its own, and lists its devices under its UUID. Returns that folder.
 */
static char *btrfs_devices(const char *sysroot, const char *source, struct strings *names)
{
    AUTO_FREE char *path = xasprintf("%s%s", sysroot, source);
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO(strings) systems = sysfs_entries("%s/sys/fs/btrfs", sysroot);
    EACH(system, systems) {
        *names = sysfs_entries("%s/sys/fs/btrfs/%s/devices", sysroot, *system);
        if (strings_contain(names, basename(real ? real : source)))
            return xasprintf("%s/sys/fs/btrfs/%s", sysroot, *system);
        strings_free(names);
    }
    return NULL;
}

/* Where a file system is not simply on a device, it has a read-ahead of its own. */
static void describe_devices(struct mount *mount, const char *sysroot, struct libmnt_fs *fs)
{
    const dev_t number = mnt_fs_get_devno(fs);
    AUTO(strings) names = {0};
    AUTO_FREE char *name = blockstack_name_of(sysroot, number);
    AUTO_FREE char *btrfs = !name && text_equal(mount->type, "btrfs")
                                ? btrfs_devices(sysroot, text_or(mount->source, ""), &names)
                                : NULL;
    if (name)
        strings_add(&names, name);
    EACH(device, names)
        *APPEND(mount->devices) = blockstack_describe(sysroot, *device);
    const double read_ahead_kib = btrfs ? sysfs_number("%s/bdi/read_ahead_kb", btrfs)
                                        : sysfs_number("%s/sys/class/bdi/%u:%u/read_ahead_kb",
                                                       sysroot, major(number), minor(number));
    mount->read_ahead_bytes = name ? NAN : 1024 * read_ahead_kib;
}

/* By the mount's option or, where that leaves it to each file, by the flag that ours will inherit.
 */
static bool is_dax(const struct mount *mount, const char *sysroot, struct libmnt_fs *fs,
                   const char *folder)
{
    char *value = NULL;
    size_t length = 0;
    if (mnt_fs_get_option(fs, "dax", &value, &length) == 0 &&
        !(length && text_starts_with(value, "inode")))
        return !length || text_starts_with(value, "always");
    const char *device = mount_device_name(mount);
    if (*sysroot || !device || sysfs_number("/sys/class/block/%s/queue/dax", device) != 1)
        return false;
    AUTO_CLOSE const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct fsxattr attributes = {0};
    return ioctl(fd, FS_IOC_FSGETXATTR, &attributes) == 0 && (attributes.fsx_xflags & FS_XFLAG_DAX);
}

/* XFS shows its stripe among its options, in sectors, and leaves it out when it has none. */
static uint64_t stripe_option_bytes(struct libmnt_fs *fs, const char *option)
{
    char *value = NULL;
    return mnt_fs_get_option(fs, option, &value, NULL) == 0 && value
               ? 512 * strtoull(value, NULL, 10)
               : 0;
}

static void describe_mount(struct mount *mount, const char *sysroot, struct libmnt_fs *fs,
                           const char *folder)
{
    mount->mount_point = text_clone(mnt_fs_get_target(fs));
    mount->source = text_clone(mnt_fs_get_source(fs));
    mount->type = text_clone(mnt_fs_get_fstype(fs));
    mount->options = text_clone(mnt_fs_get_options(fs));
    if (text_equal(mount->type, "xfs"))
        mount->xfs = (struct xfs_stripe){stripe_option_bytes(fs, "sunit"),
                                         stripe_option_bytes(fs, "swidth")};
    if (mount_is_nfs(mount))
        mount->nfs = mount_nfs_export(mount);
    describe_devices(mount, sysroot, fs);
    mount->dax = is_dax(mount, sysroot, fs, folder);
    AUTO_FREE char *top = xasprintf("%s%s", sysroot, mnt_fs_get_target(fs));
    receipt_read(top, &mount->provisioned, IGNORED);
}

struct mount mountinfo_describe(const char *sysroot, const char *folder)
{
    const bool live = !*sysroot;
    struct stat status;
    struct statvfs space;
    AUTO(mount) found = {.path = xstrdup(folder)};
    found.capacity_bytes = live && statvfs(folder, &space) == 0 && space.f_blocks
                               ? (double)space.f_blocks * (double)space.f_frsize
                               : NAN;
    AUTO_FREE char *path = xasprintf("%s/proc/self/mountinfo", sysroot);
    struct libmnt_table *table = mnt_new_table_from_file(path);
    struct libmnt_fs *fs =
        table ? find_mount(table, folder,
                           live && stat(folder, &status) == 0 ? status.st_dev : (dev_t)-1)
              : NULL;
    if (fs)
        describe_mount(&found, sysroot, fs, folder);
    mnt_unref_table(table);
    found.fingerprint = live ? mount_fingerprint(&found, folder) : NULL;
    struct mount mount = {0};
    fields_copy(&mount_fields, &mount, &found);
    return mount;
}
