#include "engine/io/request.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "config/base/units.h"
#include "engine/io/clock.h"

/* Some seconds in all, after which the mount is not going to relent. */
enum { MOST_RETRIES = 5000, PROMPT_RETRIES = 4 };

const char *io_error_text(int cause)
{
    return cause == IO_FILE_TOO_SHORT ? "the file is shorter than it should be" : strerror(cause);
}

int io_open_beneath(int dir_fd, const char *path, int flags)
{
    static atomic_bool lacks_openat2;
    flags |= O_NOFOLLOW | O_CLOEXEC;
    if (atomic_load_explicit(&lacks_openat2, memory_order_relaxed))
        return openat(dir_fd, path, flags);
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_NO_SYMLINKS};
    int fd = (int)syscall(SYS_openat2, dir_fd, path, &how, sizeof how);
    if (fd >= 0 || (errno != ENOSYS && errno != EPERM))
        return fd;
    /* Before Linux 5.6, or under an old seccomp filter. The folders were checked beforehand. */
    fd = openat(dir_fd, path, flags);
    if (fd >= 0)
        atomic_store(&lacks_openat2, true);
    return fd;
}

ssize_t io_transfer_plainly(void *context, const struct io_request *request, uint32_t done_bytes)
{
    (void)context;
    char *at = (char *)request->buffer + done_bytes;
    const size_t size = request->size_bytes - done_bytes;
    const off_t offset = (off_t)(request->offset_bytes + done_bytes);
    const ssize_t moved = request->action == IO_WRITE ? pwrite(*request->fd, at, size, offset)
                                                      : pread(*request->fd, at, size, offset);
    return moved < 0 ? -errno : moved;
}

static bool should_retry(int cause, unsigned *retries)
{
    if ((cause != EINTR && cause != EAGAIN) || ++*retries > MOST_RETRIES)
        return false;
    if (*retries > PROMPT_RETRIES)
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    return true;
}

static int call_once(const struct io_request *request, enum io_call call)
{
    struct stat status;
    switch (call) {
    case IO_OPEN:
        return *request->fd = io_open_beneath(request->dir_fd, request->path, request->open_flags);
    case IO_FSYNC:
        return fsync(*request->fd);
    case IO_STAT:
        return fstatat(request->dir_fd, request->path, &status, AT_SYMLINK_NOFOLLOW);
    case IO_ACCESS:
        return faccessat(request->dir_fd, request->path, R_OK, 0);
    default:
        abort();
    }
}

static void announce(const struct io_request *request, enum io_call call)
{
    atomic_store_explicit(request->call, call, memory_order_relaxed);
}

static int call_patiently(const struct io_request *request, enum io_call call)
{
    announce(request, call);
    for (unsigned retries = 0; call_once(request, call) < 0;) {
        const int cause = errno;
        if (!should_retry(cause, &retries))
            return cause;
    }
    return 0;
}

int io_transfer_whole(const struct io_request *request, io_transfer_function *transfer,
                      void *context)
{
    unsigned retries = 0;
    for (uint32_t done_bytes = 0; done_bytes < request->size_bytes;) {
        const ssize_t moved = transfer(context, request, done_bytes);
        if (moved > 0)
            done_bytes += (uint32_t)moved;
        else if (moved == 0)
            return request->action == IO_READ ? IO_FILE_TOO_SHORT : EIO;
        else if (!should_retry((int)-moved, &retries))
            return (int)-moved;
    }
    return 0;
}

static int close_file(const struct io_request *request, int earlier_cause)
{
    if (!earlier_cause)
        announce(request, IO_CLOSE);
    /* Linux releases the descriptor even when close is interrupted, so it is never retried. */
    const int cause = close(*request->fd) < 0 && errno != EINTR && errno != EAGAIN ? errno : 0;
    *request->fd = -1;
    return earlier_cause ? earlier_cause : cause;
}

int io_request_perform(const struct io_request *request, io_transfer_function *transfer,
                       void *context)
{
    if (request->action != IO_READ && request->action != IO_WRITE)
        return call_patiently(request, request->action);
    int cause = *request->fd < 0 ? call_patiently(request, IO_OPEN) : 0;
    if (cause)
        return cause;
    announce(request, request->action);
    cause = io_transfer_whole(request, transfer, context);
    if (!cause && request->syncs)
        cause = call_patiently(request, IO_FSYNC);
    return cause || request->closes ? close_file(request, cause) : 0;
}
