#include "engine/io/request.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "config/base/units.h"
#include "config/compat/libc.h"

const char *io_error_text(int cause)
{
    return cause == IO_FILE_TOO_SHORT ? "the file is shorter than it should be" : strerror(cause);
}

static int open_resolving(int dir_fd, const char *path, int flags, unsigned resolve)
{
    struct openat2_how how = {.flags = (unsigned)flags | O_NOFOLLOW | O_CLOEXEC,
                              .mode = flags & O_CREAT ? 0666 : 0,
                              .resolve = OPENAT2_NO_SYMLINKS | resolve};
    return (int)syscall(SYS_openat2, dir_fd, path, &how, sizeof how);
}

int io_open_beneath(int dir_fd, const char *path, int flags)
{
    static atomic_bool lacks_openat2;
    flags |= O_NOFOLLOW | O_CLOEXEC;
    if (atomic_load_explicit(&lacks_openat2, memory_order_relaxed))
        return openat(dir_fd, path, flags, 0666);
    int fd = open_resolving(dir_fd, path, flags, 0);
    if (fd >= 0 || (errno != ENOSYS && errno != EPERM))
        return fd;
    /* Before Linux 5.6, or under an old seccomp filter. The folders were checked beforehand. */
    fd = openat(dir_fd, path, flags, 0666);
    if (fd >= 0)
        atomic_store(&lacks_openat2, true);
    return fd;
}

int io_open_cached(int dir_fd, const char *path, int flags)
{
    return open_resolving(dir_fd, path, flags, OPENAT2_CACHED);
}
