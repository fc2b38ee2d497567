#include "engine/store/mount/calls.h"

#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "config/base/files.h"
#include "engine/io/clock.h"
#include "engine/store/mount/dataset.h"

/* Some seconds in all, after which the mount is not going to relent. */
enum { MAX_RETRIES = 5000, PROMPT_RETRIES = 4 };

/* The C library's pread, pwrite and close would each spend two atomic operations on thread
 * cancellation, which aiload never uses. */
ssize_t calls_transfer(void *context, const struct io_request *request, uint32_t done_bytes)
{
    (void)context;
    const ssize_t moved = syscall(request->action == IO_WRITE ? SYS_pwrite64 : SYS_pread64,
                                  *request->fd, (char *)request->buffer + done_bytes,
                                  (size_t)request->size_bytes + request->slack_bytes - done_bytes,
                                  request->offset_bytes + done_bytes);
    return moved < 0 ? -errno : moved;
}

static bool should_retry(int cause, unsigned *retries)
{
    if ((cause != EINTR && cause != EAGAIN) || ++*retries > MAX_RETRIES)
        return false;
    if (*retries > PROMPT_RETRIES)
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    return true;
}

/* These files are opened by a bare system call. ThreadSanitizer would take a close that it can see
 * for a race with the next thread that gets the same number. */
static void close_quietly(int fd)
{
    const int earlier_cause = errno;
    if (fd >= 0)
        syscall(SYS_close, fd);
    errno = earlier_cause;
}

static int list_folder(int set_fd, const char *path)
{
    char entries[32768] __attribute__((aligned(8))); /* as much as readdir asks for */
    const int fd = io_open_beneath(set_fd, path, O_RDONLY | O_DIRECTORY);
    long got = fd < 0 ? -1 : 1;
    while (got > 0)
        got = syscall(SYS_getdents64, fd, entries, sizeof entries);
    close_quietly(fd);
    return (int)got;
}

/* Older kernel headers lack it. */
#define XFS_MAGIC 0x58465342

/* Waits until the file's data has left the page cache. Only some file systems do that without a
 * sync: overlayfs and ZFS ignore the request, and NFS keeps the pages until it commits them. */
static int write_back(int fd)
{
    struct statfs filesystem;
    if (fstatfs(fd, &filesystem) < 0)
        return -1;
    if (filesystem.f_type != EXT4_SUPER_MAGIC && filesystem.f_type != XFS_MAGIC)
        return fdatasync(fd);
    return sync_file_range(
        fd, 0, 0, SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
}

static int call_once(const struct io_request *request, enum io_call call)
{
    const int set_fd = dataset_fd_of_cpu(request->set);
    const char *path = request->path;
    struct stat status;
    switch (call) {
    case IO_OPEN:
        *request->fd = request->at_once ? io_open_cached(set_fd, path, request->open_flags)
                                        : io_open_beneath(set_fd, path, request->open_flags);
        return *request->fd;
    case IO_FSTAT:
        return fstat(*request->fd, &status);
    case IO_FSYNC:
        return request->writes_back ? write_back(*request->fd) : fsync(*request->fd);
    case IO_STAT:
        return fstatat(set_fd, path, &status, AT_SYMLINK_NOFOLLOW);
    case IO_ACCESS:
        return faccessat(set_fd, path, R_OK, 0);
    case IO_LIST:
        return list_folder(set_fd, path);
    case IO_RENAME:
        return renameat(set_fd, path, set_fd, request->new_path);
    case IO_UNLINK:
        return unlinkat(set_fd, path, 0);
    case IO_MKDIR:
        return mkdirat(set_fd, path, 0777);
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
        if (request->at_once || !should_retry(cause, &retries))
            return cause;
    }
    return 0;
}

int calls_transfer_whole(const struct io_request *request, transfer_function *transfer,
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
    const int cause =
        syscall(SYS_close, *request->fd) < 0 && errno != EINTR && errno != EAGAIN ? errno : 0;
    *request->fd = -1;
    request->times->close_ns += request->times->now_ns() - before_ns;
    return earlier_cause ? earlier_cause : cause;
}

static int move_data(const struct io_request *request, transfer_function *transfer, void *context)
{
    announce(request, request->action);
    if (request->mapping)
        return mapping_read(request->mapping, *request->fd, request->buffer, request->offset_bytes,
                            request->size_bytes);
    return calls_transfer_whole(request, transfer, context);
}

int calls_perform(const struct io_request *request, transfer_function *transfer, void *context)
{
    if (request->action != IO_READ && request->action != IO_WRITE && request->action != IO_OPEN)
        return call_patiently(request, request->action);
    int cause = *request->fd < 0 ? open_file(request) : 0;
    if (*request->fd < 0)
        return cause;
    if (!cause)
        cause = move_data(request, transfer, context);
    if (!cause && (request->syncs || request->writes_back))
        cause = sync_file(request);
    /* Pages that are mapped would survive the eviction. */
    if (request->mapping && (cause || request->closes))
        mapping_end(request->mapping);
    if (request->evicts)
        evict(request);
    return cause || request->closes ? close_file(request, cause) : 0;
}

void calls_release(int *fd, struct io_mapping *mapping, bool evicts)
{
    mapping_end(mapping);
    if (evicts && *fd >= 0)
        posix_fadvise(*fd, 0, 0, POSIX_FADV_DONTNEED);
    close_quietly(*fd);
    *fd = -1;
}

static int perform_plainly(void *context, const struct io_request *request)
{
    return calls_perform(request, calls_transfer, context);
}

const struct backend posix_backend = {
    .name = "posix", .perform = perform_plainly, .release = calls_release};
