#include "engine/host/filesystem.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "config/json.h"
#include "engine/host/resources.h"
#include "engine/io/request.h"

#define FUSE_MAGIC 0x65735546

struct direct_io filesystem_direct_io(int fd)
{
    const int flags = fcntl(fd, F_GETFL);
    if (fcntl(fd, F_SETFL, flags | O_DIRECT) < 0)
        return (struct direct_io){DIRECT_NO, 0};
    fcntl(fd, F_SETFL, flags);
#ifdef STATX_DIOALIGN
    /* An alignment of 0 means that the flag is accepted, and the I/O is buffered all the same. */
    struct statx status;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &status) == 0 &&
        (status.stx_mask & STATX_DIOALIGN))
        return (struct direct_io){status.stx_dio_offset_align ? DIRECT_YES : DIRECT_NO,
                                  status.stx_dio_offset_align};
#endif
    return (struct direct_io){DIRECT_YES, 0};
}

bool filesystem_survey(const char *folder, struct filesystem *filesystem, struct error *error)
{
    AUTO_CLOSE const int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    struct statfs system;
    if (fd < 0 || fstat(fd, &status) < 0 || fstatfs(fd, &system) < 0)
        return refuse(error, "cannot use %s: %s", folder, strerror(errno));
    const double block_bytes = (double)(system.f_frsize ? system.f_frsize : system.f_bsize);
    *filesystem = (struct filesystem){
        .device = status.st_dev,
        .free_bytes = system.f_blocks ? (double)system.f_bavail * block_bytes : INFINITY,
        .total_bytes = (double)system.f_blocks * block_bytes,
        .free_inodes = system.f_files ? (double)system.f_ffree : INFINITY,
        .is_fuse = (uint32_t)system.f_type == FUSE_MAGIC,
        .in_memory =
            (uint32_t)system.f_type == TMPFS_MAGIC || (uint32_t)system.f_type == RAMFS_MAGIC,
    };
    AUTO_CLOSE const int nameless = openat(fd, ".", O_TMPFILE | O_RDWR | O_EXCL | O_CLOEXEC, 0600);
    if (nameless >= 0)
        filesystem->direct = filesystem_direct_io(nameless);
    return true;
}

bool filesystem_counts_reads(int dir_fd, const char *path)
{
    AUTO_CLOSE const int fd = io_open_beneath(dir_fd, path, O_RDONLY);
    char start[512];
    posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    const double before = resources_storage_read_bytes();
    const bool counted =
        pread(fd, start, sizeof start, 0) > 0 && resources_storage_read_bytes() > before;
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    return counted;
}
