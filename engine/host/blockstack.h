/* The block devices beneath a mount, from sysfs. */
#pragma once

#include "config/json.h"

/* {name, kind, size_bytes, members[], and what is known of that kind}, down to the drives. */
json_object *blockstack_describe(const char *sysroot, const char *name);
/* The kernel's name for a device number, such as "md0"; NULL if it is no block device. */
char *blockstack_name_of(const char *sysroot, dev_t device);
/* The disk that a partition is on; NULL for anything else. */
char *blockstack_parent_of(const char *sysroot, const char *name);
