#include "engine/store/mount/datafile.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "config/base/files.h"
#include "engine/io/clock.h"
#include "engine/store/mount/calls.h"
#include "engine/store/mount/data_root.h"

static uint64_t changed_ns(const struct stat *status)
{
    return (uint64_t)status->st_ctim.tv_sec * NS_PER_S + (uint64_t)status->st_ctim.tv_nsec;
}

static void evict(int fd)
{
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
}

static void note_step(struct writer *writer)
{
    atomic_store(&writer->last_step_ns, clock_now_ns());
}

/* Returns 0 or an errno value. */
static int sync_data(struct writer *writer, int fd)
{
    atomic_store(&writer->is_syncing, true);
    const int cause = fdatasync(fd) < 0 ? errno : 0;
    note_step(writer);
    atomic_store(&writer->is_syncing, false);
    return cause;
}

/* Only headers are looked at: damage inside a block, like a block that cannot be read, is a finding
 * about the storage, which the run should report and not quietly mend. */
static bool has_foreign_block(struct writer *writer, const struct datafile *file, int fd,
                              uint64_t stride_blocks)
{
    const uint64_t last = (file->size_bytes - 1) / BLOCK_BYTES;
    struct payload_place place = file->place;
    posix_fadvise(fd, 0, 0, stride_blocks > 1 ? POSIX_FADV_RANDOM : POSIX_FADV_SEQUENTIAL);
    for (uint64_t block = 0;; block = MIN(block + stride_blocks, last)) {
        unsigned char header[PAYLOAD_HEADER_BYTES];
        place.offset_bytes = block * BLOCK_BYTES;
        note_step(writer);
        if (pread(fd, header, sizeof header, (off_t)place.offset_bytes) == sizeof header &&
            !payload_header_matches(place, header))
            return true;
        if (block == last)
            return false;
    }
}

static bool is_whole(struct writer *writer, const struct datafile *file, int fd,
                     const struct stat *status)
{
    if ((uint64_t)status->st_size != file->size_bytes)
        return false;
    const bool changed = changed_ns(status) != file->entry->changed_ns;
    if (changed)
        sync_data(writer, fd); /* dirty pages would survive the eviction */
    evict(fd);                 /* and cached pages would hide an unwritten extent */
    const off_t hole = lseek(fd, 0, SEEK_HOLE);
    if (hole >= 0 && hole < status->st_size)
        return false;
    if (!changed)
        return true;
    /* Not every file system reports holes. Too few blocks can also mean compression, so look. */
    const bool few_blocks = (uint64_t)status->st_blocks * SECTOR_BYTES < file->size_bytes;
    const bool foreign = has_foreign_block(writer, file, fd,
                                           few_blocks ? 1 : file->size_bytes / BLOCK_BYTES / 4 + 1);
    evict(fd);
    return !foreign;
}

/* A file with a second name may be somebody's copy, which our writes would change. */
static bool can_take_writes(const struct datafile *file, const struct stat *status)
{
    return status->st_nlink <= 1 &&
           (faccessat(file->dir_fd, file->name, W_OK, 0) == 0 || errno != EACCES);
}

int datafile_check(struct writer *writer, const struct datafile *file)
{
    note_step(writer);
    const bool finished = file->entry->size_bytes == file->size_bytes;
    AUTO_CLOSE const int fd =
        finished ? data_root_open_file(file->dir_fd, file->name, O_RDONLY) : -1;
    struct stat status;
    if (finished && fd < 0 && errno != ENOENT && errno != EACCES)
        return errno;
    if (fd >= 0 && fstat(fd, &status) == 0 &&
        (!file->gets_written || can_take_writes(file, &status)) &&
        is_whole(writer, file, fd, &status))
        file->entry->changed_ns = changed_ns(&status);
    else
        *file->entry = (struct ledger_entry){0};
    return 0;
}

bool datafile_was_damaged(struct writer *writer, const struct datafile *file)
{
    struct statx known;
    note_step(writer);
    /* Forced, since a network client would answer from its cache of attributes. */
    if (statx(file->dir_fd, file->name, AT_SYMLINK_NOFOLLOW | AT_STATX_FORCE_SYNC,
              STATX_CTIME | STATX_SIZE | STATX_BLOCKS, &known) < 0)
        return errno == ENOENT;
    if ((uint64_t)known.stx_ctime.tv_sec * NS_PER_S + known.stx_ctime.tv_nsec ==
            file->entry->changed_ns &&
        known.stx_size == file->size_bytes && known.stx_blocks * SECTOR_BYTES >= file->size_bytes)
        return false;
    AUTO_CLOSE const int fd = data_root_open_file(file->dir_fd, file->name, O_RDONLY);
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 && !is_whole(writer, file, fd, &status);
}

uint64_t datafile_changed_ns(int dir_fd, const char *name)
{
    struct stat status;
    return fstatat(dir_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 ? changed_ns(&status)
                                                                    : UINT64_MAX;
}

/* The old file is unlinked, never truncated, in case it has another name elsewhere. */
static int create(const struct datafile *file)
{
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    const int fd = openat(file->dir_fd, file->name, flags, 0666);
    struct stat status;
    if (fd >= 0 || errno != EEXIST ||
        fstatat(file->dir_fd, file->name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return fd;
    errno = ELOOP;
    if (!S_ISREG(status.st_mode) || unlinkat(file->dir_fd, file->name, 0) < 0)
        return -1;
    return openat(file->dir_fd, file->name, flags, 0666);
}

/* Keeps the extents of parallel writers apart. On btrfs it would also switch compression off. */
static void reserve(int fd, uint64_t size_bytes)
{
    struct statfs system;
    if (size_bytes > POPULATE_CHUNK_BYTES && fstatfs(fd, &system) == 0 &&
        (uint32_t)system.f_type != BTRFS_SUPER_MAGIC)
        fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size_bytes);
}

static int write_chunk(struct writer *writer, const struct datafile *file, int fd,
                       uint64_t offset_bytes, uint32_t size_bytes, bool *direct)
{

    struct payload_place place = file->place;
    place.offset_bytes = offset_bytes;
    payload_fill(&writer->payload, place, writer->buffer.data, size_bytes);
    const struct io_request request = {.action = IO_WRITE,
                                       .fd = &fd,
                                       .buffer = writer->buffer.data,
                                       .size_bytes = size_bytes,
                                       .offset_bytes = offset_bytes};
    int cause = calls_transfer_whole(&request, calls_transfer, NULL);
    /* Direct I/O here wants more than whole blocks. */
    if (cause == EINVAL && *direct && fcntl(fd, F_SETFL, 0) == 0) {
        *direct = false;
        cause = calls_transfer_whole(&request, calls_transfer, NULL);
    }
    atomic_fetch_add(&writer->written_bytes, size_bytes);
    note_step(writer);
    return cause;
}

/* The end of a file of any size goes through the cache. Flushing just that page lets it be evicted,
 * without the journal commit that a sync would add to each of many small files. */
static int write_tail(struct writer *writer, const struct datafile *file, int fd,
                      uint64_t offset_bytes)
{
    bool direct = false;
    fcntl(fd, F_SETFL, 0);
    const int cause = write_chunk(writer, file, fd, offset_bytes,
                                  (uint32_t)(file->size_bytes - offset_bytes), &direct);
    if (cause)
        return cause;
    const unsigned flags = SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    if (sync_file_range(fd, (off_t)offset_bytes, 0, flags) == 0)
        return 0;
    /* The kernel reports a failed write-back only once, so no later sync would show it. Some
     * sandboxes lack the call, and there the sync after populating writes the page. */
    return errno == ENOSYS ? 0 : errno;
}

int datafile_write(struct writer *writer, const struct datafile *file)
{
    AUTO_CLOSE const int fd = create(file);
    if (fd < 0)
        return errno;
    reserve(fd, file->size_bytes);
    bool direct = fcntl(fd, F_SETFL, O_DIRECT) == 0;
    const uint64_t blocks_end = file->size_bytes / BLOCK_BYTES * BLOCK_BYTES;
    int cause = 0;
    for (uint64_t offset = 0; !cause && offset < blocks_end; offset += POPULATE_CHUNK_BYTES)
        cause =
            writer->observer->should_stop()
                ? ECANCELED
                : write_chunk(writer, file, fd, offset,
                              (uint32_t)MIN(POPULATE_CHUNK_BYTES, blocks_end - offset), &direct);
    if (!cause && blocks_end < file->size_bytes)
        cause = write_tail(writer, file, fd, blocks_end);
    if (!cause && !direct)
        cause = sync_data(writer, fd);
    if (cause)
        return cause;
    struct stat status;
    if (fstat(fd, &status) < 0)
        return errno;
    evict(fd);
    *file->entry = (struct ledger_entry){file->size_bytes, changed_ns(&status)};
    return 0;
}
