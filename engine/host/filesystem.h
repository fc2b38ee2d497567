/* What the file system under a folder can do. Nothing here leaves a trace on it. */
#pragma once

#include <sys/types.h>

#include "config/base/error.h"

enum direct_support { DIRECT_UNKNOWN, DIRECT_NO, DIRECT_YES };

struct direct_io {
    enum direct_support support;
    uint32_t alignment_bytes; /* 0 where the kernel does not say */
};

struct filesystem {
    dev_t device;
    double free_bytes, total_bytes;
    double free_inodes; /* INFINITY where they are made on demand */
    bool in_memory, is_fuse;
    bool direct_never_waits; /* it starts a direct transfer at once, or says that it cannot */
    struct direct_io direct;
};

bool filesystem_survey(const char *folder, struct filesystem *filesystem, struct error *error);
/* Asks of an open regular file. */
struct direct_io filesystem_direct_io(int fd);

/* For a kernel that does not say: the least direct read of a file of ours that is not refused. */
uint32_t filesystem_try_alignment(int dir_fd, const char *name);

enum read_counting { READS_COUNTED, READS_UNCOUNTED, CACHE_HITS_COUNTED_TOO };
/* Whether the kernel's count of bytes read tells storage from cache here. It reads the start of a
 * file of ours that is not cached, as the run will, and leaves it uncached. */
enum read_counting filesystem_try_counting(int dir_fd, const char *path, bool direct);
