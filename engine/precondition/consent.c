#include "engine/precondition/consent.h"

#include <libgen.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "config/base/files.h"
#include "engine/host/mountinfo.h"
#include "engine/store/mount/ownership.h"

/* An empty file system uses a few percent for itself, and a small one much of that for its log. */
#define METADATA_SHARE 0.05
#define METADATA_BYTES (256 * MIB)

static double bytes_of(fsblkcnt_t blocks, const struct statvfs *space)
{
    return (double)blocks * (double)space->f_frsize;
}

/* A FUSE file system that passes calls on to the root file system has a device number of its own.
 */
static bool is_root_file_system(const struct mount *mount)
{
    struct stat own;
    struct stat root;
    struct statvfs root_space;
    if (stat(mount->path, &own) == 0 && stat("/", &root) == 0 && own.st_dev == root.st_dev)
        return true;
    return text_starts_with(mount->type, "fuse") && statvfs("/", &root_space) == 0 &&
           bytes_of(root_space.f_blocks, &root_space) == mount->capacity_bytes;
}

static bool check_whole_mount(const struct mount *mount, struct error *error)
{
    if (is_root_file_system(mount))
        return refuse(error, "root-file-system",
                      "%s is on the root file system, and filling that would harm this machine; "
                      "give the mount point of a file system that is only for testing",
                      mount->path);
    if (!text_equal(mount->path, mount->mount_point))
        return refuse(
            error, "not-a-mount-point",
            "preconditioning fills a whole file system, and %s is only a folder in the one on %s; "
            "if all of that may be filled, remove the folder and give %s",
            mount->path, or_unknown(mount->mount_point), or_unknown(mount->mount_point));
    if (mount_is_in_memory(mount))
        return refuse(error, "no-effect",
                      "%s is in memory, so it has no flash to precondition, and filling it would "
                      "use up that memory",
                      mount->path);
    if (!mountinfo_shows_whole_file_system(mount->path))
        return refuse(
            error, "foreign-files",
            "%s shows only one folder or subvolume of %s, so others may be using the rest; "
            "mount the whole file system, and give that",
            mount->path, or_unknown(mount->source));
    return true;
}

/* Snapshots, and the other folders of a server's file system, show only as used space. */
static bool check_nothing_hidden(const struct mount *mount, double own_bytes, struct error *error)
{
    struct statvfs space;
    if (statvfs(mount->path, &space) < 0 || space.f_blocks == 0)
        return refuse(error, "unusable-folder",
                      "%s does not say how large it is, so it cannot be filled", mount->path);
    const double unexplained_bytes = bytes_of(space.f_blocks - space.f_bfree, &space) - own_bytes;
    if (unexplained_bytes > METADATA_SHARE * mount->capacity_bytes + METADATA_BYTES)
        return refuse(
            error, "foreign-files",
            "%s of %s are in use by something other than aiload's finished files, such as "
            "snapshots or another export, "
            "which would run out of space; if a run was killed there, use aiload clean first",
            format_size(unexplained_bytes).text, mount->path);
    return true;
}

/* A sparse image grows as it is written, on a file system that may well be the root. */
static bool check_images_fit(const struct mount *mount, struct error *error)
{
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(mount->devices, &drives);
    double growth_bytes = 0;
    EACH(drive, drives) {
        struct stat image;
        struct statvfs space;
        if (!drive->backing_file || stat(drive->backing_file, &image) < 0 ||
            statvfs(drive->backing_file, &space) < 0)
            continue;
        growth_bytes += fmax(0, (double)image.st_size - 512 * (double)image.st_blocks);
        if (growth_bytes > bytes_of(space.f_bavail, &space) / 2)
            return refuse(error, "does-not-fit",
                          "%s is on the sparse image %s, which would grow by %s and take over half "
                          "of the free space beside it; use a smaller image",
                          mount->path, drive->backing_file, format_size(growth_bytes).text);
    }
    return true;
}

static bool check_results_elsewhere(const struct mount *mount, const char *results_dir,
                                    struct error *error)
{
    AUTO_FREE char *copy = xstrdup(results_dir);
    char *nearest = copy;
    while (!is_folder(nearest) && !text_is_one_of(nearest, ". /"))
        nearest = dirname(nearest);
    AUTO_FREE char *real = realpath(nearest, NULL);
    if (real && path_beneath(real, mount->path))
        return refuse(error, "conflicting-options",
                      "the results would go to %s, on the mount that is to be filled; cd out of "
                      "it, or give another --results-dir",
                      real);
    return true;
}

bool consent_check_mount(const struct mount *mount, double own_bytes, const char *results_dir,
                         struct error *error)
{
    return check_whole_mount(mount, error) && ownership_check_whole_mount(mount->path, error) &&
           check_nothing_hidden(mount, own_bytes, error) && check_images_fit(mount, error) &&
           check_results_elsewhere(mount, results_dir, error);
}

static const char *why_device_may_share(const struct device *device)
{
    if (device->backing_file && access(device->backing_file, F_OK) < 0)
        return "it is on an image whose file aiload cannot examine, and which may grow";
    if (device->volume &&
        (text_ends_with(device->volume, "-tpool") || text_ends_with(device->volume, "_tdata")))
        return "it is on a thin volume, whose pool others may use";
    const char *why = NULL;
    EACH(member, device->members)
        why = text_or(why, why_device_may_share(member));
    return why;
}

const char *consent_why_space_may_be_shared(const struct mount *mount)
{
    if (!mount->devices.count || text_equal(mount->type, "zfs"))
        return "it has no drive of its own on this host, and may be one folder of a larger file "
               "system or pool";
    const char *why = NULL;
    EACH(device, mount->devices)
        why = text_or(why, why_device_may_share(device));
    return why;
}
