#include "engine/host/mount_identity.h"

#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <xxhash.h>

#include "reports/system/hardware.h"

/* btrfs and some FUSE file systems report a size that moves a little with their use. */
#define CAPACITY_TOLERANCE 0.01

/* The first version of XFS's geometry, which any user may ask for. Its f_fsid is only the number
 * of its device. */
struct xfs_geometry {
    uint64_t before[8];
    uint64_t uuid[2];
    uint64_t after[4];
};
#define XFS_GET_GEOMETRY _IOR('X', 100, struct xfs_geometry)

PRINTF_LIKE(1) static uint64_t hash_of(const char *format, ...)
{
    FORMATTED(text, format);
    return XXH64(text, strlen(text), 0);
}

static bool is_on_drives(const struct mount *mount)
{
    return mount->devices.count > 0;
}

/* "server:/export", "//server/share" */
static bool is_exported(const struct mount *mount)
{
    const char *source = text_or(mount->source, "");
    return !is_on_drives(mount) && (strstr(source, ":/") || text_starts_with(source, "//"));
}

/* 0 where the file system has none that lasts. */
static uint64_t uuid_of(const struct mount *mount, const char *folder)
{
    AUTO_CLOSE const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct xfs_geometry geometry = {0};
    struct statvfs status;
    if (text_equal(mount->type, "xfs") && ioctl(fd, XFS_GET_GEOMETRY, &geometry) == 0)
        return geometry.uuid[0] ^ geometry.uuid[1];
    /* These derive their f_fsid from it. */
    if (text_is_one_of(mount->type, "ext2 ext3 ext4 btrfs tmpfs zfs") && fstatvfs(fd, &status) == 0)
        return status.f_fsid;
    return 0;
}

char *mount_fingerprint(const struct mount *mount, const char *folder)
{
    const uint64_t uuid = uuid_of(mount, folder);
    struct stat top;
    if (uuid)
        return xasprintf("%016" PRIx64, hash_of("%" PRIx64, uuid));
    /* The inode changes when the server exports the bare folder beneath its own mount. */
    if (text_starts_with(mount->type, "nfs") && stat(text_or(mount->mount_point, ""), &top) == 0)
        return xasprintf("%016" PRIx64,
                         hash_of("%s %ju", text_or(mount->source, ""), (uintmax_t)top.st_ino));
    return NULL;
}

static bool same_or_both_unknown(const char *a, const char *b)
{
    return a == b || text_equal(a, b);
}

static bool has_twin(const struct device *drive, struct devices others)
{
    EACH(other, others)
        if (drive->kind == other->kind && !islessgreater(drive->size_bytes, other->size_bytes) &&
            same_or_both_unknown(drive->model, other->model) &&
            same_or_both_unknown(drive->backing_file, other->backing_file))
            return true;
    return false;
}

static bool each_has_a_twin(struct devices drives, struct devices others)
{
    EACH(drive, drives)
        if (!has_twin(drive, others))
            return false;
    return true;
}

bool mount_drives_are_alike(struct devices stack, struct devices other_stack)
{
    AUTO_FREE struct devices drives = {0};
    AUTO_FREE struct devices others = {0};
    devices_list_drives(stack, &drives);
    devices_list_drives(other_stack, &others);
    return each_has_a_twin(drives, others) && each_has_a_twin(others, drives);
}

static bool agree(const char *stored, const char *now)
{
    return !stored || text_equal(stored, now);
}

/* Other file systems are known by their source, and their size can follow their neighbours' use. */
static bool has_telling_size(const struct mount *mount)
{
    if (is_exported(mount) || text_equal(mount->type, "zfs"))
        return false;
    return is_on_drives(mount) || mount_is_in_memory(mount) ||
           text_starts_with(mount->type, "fuse") || text_equal(mount->type, "overlay");
}

static bool is_described_alike(const struct mount *stored, const struct mount *now)
{
    if (stored->provisioned.uuid)
        return agree(stored->provisioned.uuid, now->provisioned.uuid);
    const double growth = now->capacity_bytes / stored->capacity_bytes - 1;
    return agree(stored->type, now->type) && agree(stored->mount_point, now->mount_point) &&
           (is_on_drives(stored) ? mount_drives_are_alike(stored->devices, now->devices)
                                 : agree(stored->source, now->source)) &&
           !(has_telling_size(stored) && fabs(growth) > CAPACITY_TOLERANCE);
}

static char *describe(const struct mount *mount)
{
    return xasprintf("%s of %s from %s on %s", or_unknown(mount->type),
                     hardware_capacity(mount->capacity_bytes).text, or_unknown(mount->source),
                     or_unknown(mount->mount_point));
}

bool mount_check_same(const struct mount *stored, const struct mount *now, struct error *error)
{
    if (!stored || (stored->fingerprint ? agree(stored->fingerprint, now->fingerprint)
                                        : is_described_alike(stored, now)))
        return true;
    AUTO_FREE char *was = describe(stored);
    AUTO_FREE char *is = describe(now);
    return refuse(
        error, "mount-changed",
        "%s is no longer on the file system where the work began: it was on %s, and is now on "
        "%s%s; mount the original file system there again, or start again from the beginning",
        or_unknown(now->path), was, text_equal(was, is) ? "a different " : "", is);
}

uint64_t mount_space_id(const struct mount *mount, const char *folder, const char *host_name)
{
    const char *type = text_or(mount->type, "");
    const char *source = text_or(mount->source, "");
    struct stat status = {0};
    /* Subvolumes and data sets have device numbers of their own, but no space. */
    if (is_on_drives(mount))
        return hash_of("%s %s", host_name, mount_device_name(mount));
    if (text_equal(type, "zfs"))
        return hash_of("%s zfs %.*s", host_name, (int)strcspn(source, "/"), source);
    if (!*type || mount_is_in_memory(mount) || text_equal(type, "overlay")) {
        stat(folder, &status);
        return hash_of("%s %ju", host_name, (uintmax_t)status.st_dev);
    }
    return hash_of("%s %.0f", source, mount->capacity_bytes);
}

uint64_t mount_folder_id(const struct mount *mount, const char *folder)
{
    struct stat status;
    if (is_on_drives(mount) || mount_is_in_memory(mount) || stat(folder, &status) < 0)
        return 0;
    /* Inode numbers would not do: FUSE makes up its own. */
    return hash_of("%.0f %jd.%ld %jd.%ld", mount->capacity_bytes, (intmax_t)status.st_ctim.tv_sec,
                   status.st_ctim.tv_nsec, (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

bool mount_source_is_telling(const struct mount *mount)
{
    return is_on_drives(mount) || is_exported(mount) || !text_starts_with(mount->type, "fuse");
}
