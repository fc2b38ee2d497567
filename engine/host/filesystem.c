#include "engine/host/filesystem.h"

#include <linux/magic.h>
#include <sys/uio.h>
#include <sys/vfs.h>

#include "config/base/files.h"
#include "config/compat/libc.h"
#include "engine/host/resources.h"
#include "engine/io/request.h"
#include "workloads/workload.h"

#define FUSE_MAGIC 0x65735546
#define LUSTRE_MAGIC 0x0bd00bd0
#define MAX_ALIGNMENT_BYTES (64 * KIB) /* the largest page that Linux servers use */
/* A page fault of our own can move the counter once or twice, but hardly this often. */
#define TRIAL_READS 4

struct direct_io filesystem_direct_io(int fd)
{
    const int flags = fcntl(fd, F_GETFL);
    if (fcntl(fd, F_SETFL, flags | O_DIRECT) < 0)
        return (struct direct_io){DIRECT_NO, 0};
    fcntl(fd, F_SETFL, flags);
    /* An alignment of 0 means that the flag is accepted, and the I/O is buffered all the same. */
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &status) == 0 &&
        (status.stx_mask & STATX_DIOALIGN))
        return (struct direct_io){statx_dio_alignment(&status) ? DIRECT_YES : DIRECT_NO,
                                  statx_dio_alignment(&status)};
    return (struct direct_io){DIRECT_YES, 0};
}

static bool takes_nowait(int fd)
{
    AUTO_FREE char *block = must_have(aligned_alloc(MAX_ALIGNMENT_BYTES, MAX_ALIGNMENT_BYTES));
    return fcntl(fd, F_SETFL, O_DIRECT) == 0 &&
           (preadv2(fd, &(struct iovec){block, MAX_ALIGNMENT_BYTES}, 1, 0, RWF_NOWAIT) >= 0 ||
            errno == EAGAIN);
}

bool filesystem_survey(const char *folder, struct filesystem *filesystem, struct error *error)
{
    AUTO_CLOSE const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    struct statfs system;
    if (fd < 0 || fstat(fd, &status) < 0 || fstatfs(fd, &system) < 0)
        return refuse(error, "unusable-folder", "cannot use %s: %m", folder);
    const uint32_t type = (uint32_t)system.f_type;
    const double block_bytes = (double)(system.f_frsize ? system.f_frsize : system.f_bsize);
    *filesystem = (struct filesystem){
        .device = status.st_dev,
        .free_bytes = system.f_blocks ? (double)system.f_bavail * block_bytes : INFINITY,
        .total_bytes = (double)system.f_blocks * block_bytes,
        .free_inodes = system.f_files ? (double)system.f_ffree : INFINITY,
        .is_fuse = type == FUSE_MAGIC,
        .in_memory = type == TMPFS_MAGIC || type == RAMFS_MAGIC};
    AUTO_CLOSE const int nameless = openat(fd, ".", O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (nameless >= 0)
        filesystem->direct = filesystem_direct_io(nameless);
    filesystem->direct_never_waits =
        filesystem->direct.support == DIRECT_YES && takes_nowait(nameless);
    if (type == LUSTRE_MAGIC && !filesystem->direct.alignment_bytes)
        filesystem->direct.alignment_bytes = (uint32_t)sysconf(_SC_PAGESIZE);
    return true;
}

uint32_t filesystem_try_alignment(int dir_fd, const char *name)
{
    AUTO_CLOSE const int fd = io_open_beneath(dir_fd, name, O_RDONLY | O_DIRECT);
    AUTO_FREE char *memory = must_have(aligned_alloc(MAX_ALIGNMENT_BYTES, 2 * MAX_ALIGNMENT_BYTES));
    for (uint32_t bytes = SECTOR_BYTES; fd >= 0 && bytes <= MAX_ALIGNMENT_BYTES; bytes *= 2)
        if (pread(fd, memory + bytes, bytes, 0) >= 0 || errno != EINVAL)
            return bytes;
    return 0;
}

/* Counts the reads, out of TRIAL_READS of the same block, that moved the counter. */
static int counted_reads(int dir_fd, const char *path, int flags)
{
    AUTO_CLOSE const int fd = io_open_beneath(dir_fd, path, O_RDONLY | flags);
    AUTO_FREE char *block = must_have(aligned_alloc(MAX_ALIGNMENT_BYTES, MAX_ALIGNMENT_BYTES));
    int counted = 0;
    posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    for (int i = 0; i < TRIAL_READS; i++) {
        const double before = resources_storage_bytes().read;
        counted += pread(fd, block, (size_t)sysconf(_SC_PAGESIZE), 0) > 0 &&
                   resources_storage_bytes().read > before;
    }
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return counted;
}

/* Of buffered reads only the first should count, and of direct ones all. */
enum read_counting filesystem_try_counting(int dir_fd, const char *path, bool direct)
{
    const int buffered = counted_reads(dir_fd, path, 0);
    if (buffered == TRIAL_READS)
        return CACHE_HITS_COUNTED_TOO;
    /* One is enough: where direct reads quietly use the page cache, the cache share shows it. */
    const int counted = direct ? counted_reads(dir_fd, path, O_DIRECT) : buffered;
    return counted > 0 ? READS_COUNTED : READS_UNCOUNTED;
}
