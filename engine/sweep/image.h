/* A loop device on a file of our own, for a machine with no spare drive. */
#pragma once

#include "config/base/units.h"

struct image {
    struct label device;
    int fd; /* -1 when there is none */
};

/* Says whether it would fit, and writes nothing. */
bool image_check(const char *folder, uint64_t size_bytes, struct error *error);
/* The file is preallocated and attached with direct I/O. It has no name, and the kernel detaches
 * it once `fd` is closed and nothing is mounted, so not even a crash leaves it behind. */
bool image_attach(struct image *image, const char *folder, uint64_t size_bytes,
                  struct error *error);
