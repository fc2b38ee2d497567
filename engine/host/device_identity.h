/* What a block device is, whatever it is called. A drive can have a name for each path to it, and
 * a name can pass to another drive at any time. */
#pragma once

#include "config/base/units.h"

struct device_identity {
    uint64_t medium; /* the drive or file, for comparing devices that exist at the same time */
    uint64_t first_byte, size_bytes;
    /* For storing, and knowing the device later. It gives away no serial number. */
    struct label fingerprint;
    bool lasting; /* the fingerprint outlives a reboot; otherwise it merely never matches wrongly */
};

/* New with each boot of the machine. */
char *boot_id(void);

/* `name` is the kernel's, such as "nvme0n1p2". */
struct device_identity device_identify(const char *name);

/* Whether a write to one could change the other. */
bool devices_overlap(const char *a, const char *b);

/* Whether the device has one of the fingerprints, or is part of or built only of some that have. */
bool device_is_among(const char *name, const struct strings *fingerprints);
