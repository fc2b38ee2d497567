/* Whether block devices may be overwritten. Nothing here writes to one. */
#pragma once

#include "config/base/fields.h"

struct vetted_device {
    char *path, *fingerprint;
    uint64_t size_bytes;
    char *signatures;    /* in words; NULL if it is blank */
    struct strings wipe; /* what holds them: the device, or its partitions */
};
DECLARE_LIST(vetted, struct vetted_device);
DECLARE_FIELDS(vetted);

/* Appends each device. Refuses one that is in use or named twice, under any name, and, without
 * `may_wipe`, one that is not blank. */
bool devices_vet(const struct strings *paths, bool may_wipe, struct vetted *devices,
                 struct error *error);

/* The UUID in a device's superblock, or NULL. */
char *device_uuid(const char *path);
/* Every place where the device is mounted. */
struct strings device_mount_points(dev_t device);

/* Refuses if the device, or one that it is built on, is in use through another path or loop device.
 */
bool device_check_other_names(const char *name, struct error *error);

/* The kernel's name for the block device at `path`; NULL for anything else. */
char *device_name_at(const char *path);

/* Fails if the device now has any signature. */
bool device_check_still_blank(const char *path, struct error *error);
