/* The block devices beneath a mount, from sysfs. */
#pragma once

#include "reports/system/mount.h"

/* The device and all that it is built on, down to the drives. */
struct device blockstack_describe(const char *name);
/* The kernel's name for a device number, such as "md0"; NULL if it is no block device. */
char *blockstack_name_of(dev_t device);
/* The disk that a partition is on; NULL for anything else. */
char *blockstack_parent_of(const char *name);

/* What a device is built on: an array's or a mapping's members, or a partition's disk. */
struct strings blockstack_members_of(const char *name);
/* The paths of a multipath device, which all lead to one drive. None for any other. */
struct strings blockstack_paths_of(const char *name);
/* Whether a drive's requests queue on its paths, as under native NVMe multipath. dm-multipath
 * queues them on the map itself. */
bool blockstack_queues_on_paths(const struct device *drive);
/* What a whole device calls itself through every path and in every boot; NULL if it does not say.
 * It can hold a serial number, so it is never stored as it is. */
char *blockstack_world_name(const char *name);
