#include "engine/io/request.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "config/base/files.h"
#include "config/base/units.h"
#include "config/compat/libc.h"
#include "engine/io/clock.h"

/* Some seconds in all, after which the mount is not going to relent. */
enum { MOST_RETRIES = 5000, PROMPT_RETRIES = 4 };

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

ssize_t io_transfer_plainly(void *context, const struct io_request *request, uint32_t done_bytes)
{
    (void)context;
    char *at = (char *)request->buffer + done_bytes;
    const size_t size = request->size_bytes + request->slack_bytes - done_bytes;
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

static int list_folder(const struct io_request *request)
{
    char entries[32768] __attribute__((aligned(8))); /* as much as readdir asks for */
    AUTO_CLOSE const int fd =
        io_open_beneath(request->dir_fd, request->path, O_RDONLY | O_DIRECTORY);
    long got = fd < 0 ? -1 : 1;
    while (got > 0)
        got = syscall(SYS_getdents64, fd, entries, sizeof entries);
    return (int)got;
}
static int call_by_path(const struct io_request *request, enum io_call call)
{
    struct stat status;
    switch (call) {
    case IO_STAT:
        return fstatat(request->dir_fd, request->path, &status, AT_SYMLINK_NOFOLLOW);
    case IO_ACCESS:
        return faccessat(request->dir_fd, request->path, R_OK, 0);
    case IO_LIST:
        return list_folder(request);
    case IO_RENAME:
        return renameat(request->dir_fd, request->path, request->dir_fd, request->new_path);
    case IO_UNLINK:
        return unlinkat(request->dir_fd, request->path, 0);
    default:
        abort();
    }
}

static int call_once(const struct io_request *request, enum io_call call)
{
    struct stat status;
    switch (call) {
    case IO_OPEN:
        return *request->fd = request->at_once ? open_resolving(request->dir_fd, request->path,
                                                                request->open_flags, OPENAT2_CACHED)
                                               : io_open_beneath(request->dir_fd, request->path,
                                                                 request->open_flags);
    case IO_FSTAT:
        return fstat(*request->fd, &status);
    case IO_FSYNC:
        return fsync(*request->fd);
    default:
        return call_by_path(request, call);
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
        if (request->at_once || !should_retry(cause, &retries))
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
            return io_cause_of_nothing(request);
        else if (!should_retry((int)-moved, &retries))
            return (int)-moved;
    }
    return 0;
}

static int open_file(const struct io_request *request)
{
    const uint64_t before_ns = request->times->now_ns();
    int cause = call_patiently(request, IO_OPEN);
    if (!cause && request->stats)
        cause = call_patiently(request, IO_FSTAT);
    request->times->open_ns += request->times->now_ns() - before_ns;
    request->times->opened = true;
    return cause;
}

static int sync_file(const struct io_request *request)
{
    const uint64_t before_ns = request->times->now_ns();
    const int cause = call_patiently(request, IO_FSYNC);
    request->times->fsync_ns += request->times->now_ns() - before_ns;
    request->times->synced = true;
    return cause;
}

static void evict(const struct io_request *request)
{
    const uint64_t before_ns = request->times->now_ns();
    posix_fadvise(*request->fd, (off_t)request->evict_from_bytes, (off_t)request->evict_bytes,
                  POSIX_FADV_DONTNEED);
    request->times->aside_ns += request->times->now_ns() - before_ns;
}

static int close_file(const struct io_request *request, int earlier_cause)
{
    const uint64_t before_ns = request->times->now_ns();
    if (!earlier_cause)
        announce(request, IO_CLOSE);
    /* Linux releases the descriptor even when close is interrupted, so it is never retried. */
    const int cause = close(*request->fd) < 0 && errno != EINTR && errno != EAGAIN ? errno : 0;
    *request->fd = -1;
    request->times->close_ns += request->times->now_ns() - before_ns;
    return earlier_cause ? earlier_cause : cause;
}
static int move_data(const struct io_request *request, io_transfer_function *transfer,
                     void *context)
{
    announce(request, request->action);
    if (request->mapping)
        return mapping_read(request->mapping, *request->fd, request->buffer, request->offset_bytes,
                            request->size_bytes);
    return io_transfer_whole(request, transfer, context);
}

int io_request_perform(const struct io_request *request, io_transfer_function *transfer,
                       void *context)
{
    if (request->action != IO_READ && request->action != IO_WRITE && request->action != IO_OPEN)
        return call_patiently(request, request->action);
    int cause = *request->fd < 0 ? open_file(request) : 0;
    if (*request->fd < 0)
        return cause;
    if (!cause)
        cause = move_data(request, transfer, context);
    if (!cause && request->syncs)
        cause = sync_file(request);
    /* Pages that are mapped would survive the eviction. */
    if (request->mapping && (cause || request->closes))
        mapping_end(request->mapping);
    if (request->evicts)
        evict(request);
    return cause || request->closes ? close_file(request, cause) : 0;
}
void io_release(int *fd, struct io_mapping *mapping, bool evicts)
{
    mapping_end(mapping);
    if (evicts && *fd >= 0)
        posix_fadvise(*fd, 0, 0, POSIX_FADV_DONTNEED);
    close_indirect(fd);
    *fd = -1;
}
