/* A mounted file system and the block devices beneath it, as an inventory has them. What the host
 * does not say is NULL or NAN. */
#pragma once

#include "config/base/fields.h"
#include "reports/system/preconditioning.h"

enum device_kind {
    DEVICE_UNKNOWN,
    DEVICE_PARTITION,
    DEVICE_DRIVE,
    DEVICE_LOOP,
    DEVICE_MD,
    DEVICE_LVM,
    DEVICE_DM
};

extern const char *const device_kind_names[];

/* What a cgroup allows on one device. Only a figure above 0 is a limit. */
struct io_limits {
    double read_iops, write_iops, read_bytes_per_s, write_bytes_per_s;
};

DECLARE_LIST(devices, struct device);

struct device {
    char *name; /* the kernel's */
    enum device_kind kind;
    double size_bytes;
    struct devices members; /* what it is built on */
    char *volume, *level;   /* these three of an array or a mapping */
    double chunk_bytes;
    char *model, *firmware, *pcie_link, *write_cache; /* of a drive */
    bool solid_state;                                 /* likewise */
    char *backing_file;                               /* these two of a loop device */
    bool direct_io;
    struct strings paths; /* of a multipath drive */
    char *scheduler;      /* from here on, of all but a partition */
    double read_ahead_bytes, sector_bytes;
    struct io_limits io_limits;
};
DECLARE_FIELDS(device);
DECLARE_FIELDS(devices);

/* What aiload provision built. */
struct receipt {
    uint64_t format; /* 0 where there is none */
    char *created_utc, *mount_point, *fs, *volume, *device, *uuid;
    bool made_mount_point;
    struct strings members, member_uuids, commands;
};
DECLARE_FIELDS(receipt);

struct xfs_stripe {
    uint64_t stripe_unit_bytes, stripe_width_bytes;
};

/* As an NFS mount's source and options give it. */
struct nfs_export {
    char *server, *path, *version, *transport;
    uint64_t nconnect;
};
DECLARE_FIELDS(nfs_export);

/* How a bucket was reached, and what its server said. No key is among these. */
struct bucket_facts {
    char *name; /* NULL for a file system */
    struct strings endpoints;
    char *region, *server, *proxy;
    char *versioning; /* "enabled", "suspended" or "off"; NULL if the server did not say */
    char *encryption; /* "requested", "bucket default" or "none"; NULL before any write */
    bool tls;
    bool is_local; /* an endpoint is this host's loopback address */
};

DECLARE_FIELDS(bucket_facts);

/* A bucket is described as one too, with the type "s3". */
struct mount {
    char *path; /* the folder that was asked about */
    char *mount_point, *source, *type, *options, *fingerprint;
    double capacity_bytes;
    double read_ahead_bytes; /* where it has one apart from its device's */
    bool dax;
    struct xfs_stripe xfs;
    struct nfs_export
        nfs; /* for programs; reports ask mount_nfs_export, which older results need */
    struct bucket_facts bucket;
    struct devices devices;
    struct receipt provisioned;
    struct preconditioning preconditioned;
};
DECLARE_LIST(mounts, struct mount);
DECLARE_FIELDS(mount);
DECLARE_FIELDS(mounts);

/* Appends the devices at the bottom of a stack, unless one of that name is listed. They are
 * borrowed, so the caller frees only the list's array, as AUTO_FREE does. */
void devices_list_drives(struct devices stack, struct devices *drives);

/* The value of an option in a list such as a mount has: "" for a flag, NULL if it is absent. */
char *mount_option(const char *options, const char *name);
/* Whether the first of them is one. A run does not mix buckets with folders. */
static inline bool mounts_are_buckets(struct mounts mounts)
{
    return mounts.count && mounts.items[0].bucket.name;
}

/* "plain", "encrypted", "TLS" or "TLS and encrypted" */
const char *bucket_setup_name(const struct bucket_facts *bucket);

bool mount_is_nfs(const struct mount *mount);
struct nfs_export mount_nfs_export(const struct mount *mount);
/* Whether there are mounts, and other machines serve them all. */
bool mounts_are_remote(struct mounts mounts);

/* The name of the device that a mount is on; NULL if there is none. */
const char *mount_device_name(const struct mount *mount);
/* Whether it keeps its files in memory, by its type or by its devices. */
bool mount_is_in_memory(const struct mount *mount);
/* Whether any of its drives is an SSD. */
bool mount_is_on_flash(const struct mount *mount);

/* The read-ahead in effect: the mount's own, or else its device's. NAN if unknown. */
double mount_read_ahead_bytes(const struct mount *mount);
/* Of the device that it is on; 0 if there is none. */
uint32_t mount_sector_bytes(const struct mount *mount);
/* "50 read IOPS on md0, 10 MB/s written on md0"; NULL if no cgroup limits the mount's devices. */
char *mount_io_limits(const struct mount *mount);
