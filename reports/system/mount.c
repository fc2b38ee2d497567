#include "reports/system/mount.h"

#include <libmount/libmount.h>

const char *const device_kind_names[] = {"unknown", "partition", "drive", "loop",
                                         "md",      "lvm",       "dm",    NULL};

/* Each kind of device stores only the keys that it has. */
enum { DRIVE = 1 << DEVICE_DRIVE, LOOP = 1 << DEVICE_LOOP, LVM = 1 << DEVICE_LVM };

enum { ARRAY = 1 << DEVICE_MD | LVM | 1 << DEVICE_DM, QUEUED = DRIVE | LOOP | ARRAY };

enum { FOUND = 1, XFS = 2, PROVISIONED = 4, NFS = 8, PRECONDITIONED = 16, BUCKET = 32 };

static uint32_t kind_of(const void *device)
{
    return 1U << ((const struct device *)device)->kind;
}

static uint32_t traits_of(const void *value)
{
    const struct mount *mount = value;
    return (mount->mount_point ? FOUND : 0U) | (text_equal(mount->type, "xfs") ? XFS : 0U) |
           (mount->provisioned.format ? PROVISIONED : 0U) | (mount->nfs.server ? NFS : 0U) |
           (mount->bucket.name ? BUCKET : 0U) |
           (mount->preconditioned.started_utc ? PRECONDITIONED : 0U);
}

static DEFINE_FIELDS(io_limits, WHOLE(io_limits, read_iops, .optional = true),
                     WHOLE(io_limits, write_iops, .optional = true),
                     WHOLE(io_limits, read_bytes_per_s, .optional = true),
                     WHOLE(io_limits, write_bytes_per_s, .optional = true));

DEFINE_FIELDS_BY_TRAITS(
    device, kind_of, FIELD(device, name), CHOICE(device, kind, device_kind_names),
    WHOLE(device, size_bytes), LIST(device, members, device), FIELD(device, volume, .only = LVM),
    FIELD(device, level, .only = ARRAY), WHOLE(device, chunk_bytes, .only = ARRAY),
    FIELD(device, model, .only = DRIVE), FIELD(device, firmware, .only = DRIVE),
    FIELD(device, pcie_link, .only = DRIVE), FIELD(device, write_cache, .only = DRIVE),
    FIELD(device, solid_state, .only = DRIVE), FIELD(device, backing_file, .only = LOOP),
    FIELD(device, direct_io, .only = LOOP), FIELD(device, paths, .optional = true),
    FIELD(device, scheduler, .only = QUEUED), WHOLE(device, read_ahead_bytes, .only = QUEUED),
    WHOLE(device, sector_bytes, .only = QUEUED),
    NESTED(device, io_limits, io_limits, .optional = true));

DEFINE_LIST_FIELDS(devices, device);

DEFINE_FIELDS(receipt, FIELDS(receipt, format, created_utc, mount_point, made_mount_point, fs),
              FIELDS(receipt, volume, device, members, commands),
              FIELD(receipt, uuid, .optional = true),
              FIELD(receipt, member_uuids, .optional = true));

static DEFINE_FIELDS(xfs_stripe, FIELDS(xfs_stripe, stripe_unit_bytes, stripe_width_bytes));

DEFINE_FIELDS(nfs_export, FIELDS(nfs_export, server, path, version, transport, nconnect));

DEFINE_FIELDS(bucket_facts,
              FIELDS(bucket_facts, name, endpoints, region, server, proxy, versioning),
              FIELDS(bucket_facts, encryption, tls, is_local));

DEFINE_FIELDS_BY_TRAITS(
    mount, traits_of, FIELD(mount, path), WHOLE(mount, capacity_bytes),
    FIELD(mount, mount_point, .only = FOUND), FIELD(mount, source, .only = FOUND),
    FIELD(mount, type, .only = FOUND), FIELD(mount, options, .only = FOUND),
    NESTED(mount, xfs, xfs_stripe, .only = XFS), NESTED(mount, nfs, nfs_export, .only = NFS),
    NESTED(mount, bucket, bucket_facts, .only = BUCKET),
    LIST(mount, devices, device, .only = FOUND), WHOLE(mount, read_ahead_bytes, .only = FOUND),
    FIELD(mount, dax, .only = FOUND), NESTED(mount, provisioned, receipt, .only = PROVISIONED),
    NESTED(mount, preconditioned, preconditioning, .only = PRECONDITIONED, .or_null = true),
    FIELD(mount, fingerprint));

DEFINE_LIST_FIELDS(mounts, mount);

void devices_list_drives(struct devices stack, struct devices *drives)
{
    EACH(device, stack) {
        bool listed = device->members.count > 0;
        EACH(drive, *drives)
            listed = listed || text_equal(drive->name, device->name);
        if (!listed)
            *APPEND(*drives) = *device;
        devices_list_drives(device->members, drives);
    }
}

char *mount_option(const char *options, const char *name)
{
    char *value = NULL;
    size_t length = 0;
    return options && mnt_optstr_get_option(options, name, &value, &length) == 0
               ? xstrndup(text_or(value, ""), length)
               : NULL;
}

const char *bucket_setup_name(const struct bucket_facts *bucket)
{
    const bool is_encrypted = bucket->encryption && !text_equal(bucket->encryption, "none");
    if (bucket->tls)
        return is_encrypted ? "TLS and encrypted" : "TLS";
    return is_encrypted ? "encrypted" : "plain";
}

bool mount_is_nfs(const struct mount *mount)
{
    return mount->mount_point && text_is_one_of(mount->type, "nfs nfs4");
}

struct nfs_export mount_nfs_export(const struct mount *mount)
{
    const char *source = or_unknown(mount->source);
    const char *colon = text_or(strstr(source, ":/"), strchr(source, 0));
    AUTO_FREE char *connections = mount_option(mount->options, "nconnect");
    return (struct nfs_export){
        xstrndup(source, (size_t)(colon - source)), *colon ? xstrdup(colon + 1) : NULL,
        mount_option(mount->options, "vers"), mount_option(mount->options, "proto"),
        connections ? strtoull(connections, NULL, 10) : 1};
}

bool mounts_are_remote(struct mounts mounts)
{
    EACH(mount, mounts)
        if (!text_is_one_of(mount->type, "s3 nfs nfs4 cifs smb3 lustre beegfs ceph wekafs 9p "
                                         "fuse.glusterfs fuse.sshfs fuse.s3fs fuse.gcsfuse"))
            return false;
    return mounts.count > 0;
}

const char *mount_device_name(const struct mount *mount)
{
    return mount->devices.count ? mount->devices.items[0].name : NULL;
}

bool mount_is_in_memory(const struct mount *mount)
{
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(mount->devices, &drives);
    EACH(drive, drives)
        if (text_starts_with(drive->name, "zram") || text_starts_with(drive->name, "ram"))
            return true;
    return text_is_one_of(mount->type, "tmpfs ramfs rootfs devtmpfs");
}

/* Version 0.1.0 did not store `solid_state`. Persistent memory does not spin either, but has no
 * garbage to collect. */
bool mount_is_on_flash(const struct mount *mount)
{
    if (mount_is_in_memory(mount))
        return false;
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(mount->devices, &drives);
    EACH(drive, drives)
        if (text_starts_with(drive->name, "nvme") ||
            (drive->solid_state && !text_starts_with(drive->name, "pmem")))
            return true;
    return false;
}

/* A partition has no queue of its own. */
static const struct device *top_queue(const struct mount *mount)
{
    const struct device *top = mount->devices.items;
    return top && top->kind == DEVICE_PARTITION ? top->members.items : top;
}

double mount_read_ahead_bytes(const struct mount *mount)
{
    const struct device *top = top_queue(mount);
    return isnan(mount->read_ahead_bytes) && top ? top->read_ahead_bytes : mount->read_ahead_bytes;
}

uint32_t mount_sector_bytes(const struct mount *mount)
{
    return top_queue(mount) ? (uint32_t)fmin(UINT32_MAX, fmax(0, top_queue(mount)->sector_bytes))
                            : 0;
}

static void add_io_limit(struct strings *phrases, double limit, const char *unit,
                         const struct device *device)
{
    if (limit > 0)
        strings_add_once(phrases,
                         label_of("%.7g %s on %s", limit, unit, or_unknown(device->name)).text);
}

static void add_io_limits(struct devices devices, struct strings *phrases)
{
    EACH(device, devices) {
        add_io_limit(phrases, device->io_limits.read_iops, "read IOPS", device);
        add_io_limit(phrases, device->io_limits.write_iops, "write IOPS", device);
        add_io_limit(phrases, device->io_limits.read_bytes_per_s / 1e6, "MB/s read", device);
        add_io_limit(phrases, device->io_limits.write_bytes_per_s / 1e6, "MB/s written", device);
        add_io_limits(device->members, phrases);
    }
}

char *mount_io_limits(const struct mount *mount)
{
    AUTO(strings) phrases = {0};
    add_io_limits(mount->devices, &phrases);
    return phrases.count ? strings_join(&phrases, ", ") : NULL;
}
