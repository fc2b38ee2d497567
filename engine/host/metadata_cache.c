#include "engine/host/metadata_cache.h"

#include "config/base/files.h"

#define SWITCH "/proc/sys/vm/drop_caches"

bool metadata_cache_check(struct error *error)
{
    AUTO_CLOSE const int fd = open(SWITCH, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return refuse(error, "needs-root",
                      "--cold-metadata cannot write " SWITCH
                      ": %m; it needs root, outside a container");
    return true;
}

/* 2 leaves the page cache of other programs alone, but for files whose inodes go. */
bool metadata_cache_drop(struct error *error)
{
    AUTO_CLOSE const int fd = open(SWITCH, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, "2", 1) != 1)
        return fail(error, "--cold-metadata cannot write " SWITCH ": %m");
    return true;
}
