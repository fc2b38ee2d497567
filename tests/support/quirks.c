/* A library for LD_PRELOAD that makes data files behave as they are documented to on file systems
 * that the tests cannot mount. It sees plain calls only, so it goes with --engine posix.
 *
 *   QUIRKS=zfs       as OpenZFS up to 2.2: O_DIRECT is accepted and ignored, and every read counts
 *                    in /proc/self/io, cached or not
 *   QUIRKS=lustre    as Lustre with noflock: direct reads do not count there, and locks are missing
 *
 * It also stands in for an older kernel, with any engine.
 *
 *   QUIRKS=linux-5.10   an io_uring cannot wait with a timeout of its own
 *
 * And for a slow network between the clients of aiload-mpi.
 *
 *   QUIRKS=slow-network   each gathering of values takes 30 ms
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "config/compat/liburing.h"

static _Atomic long long correction_bytes;

static bool behaves_as(const char *name)
{
    const char *chosen = getenv("QUIRKS");
    return chosen && strcmp(chosen, name) == 0;
}

ssize_t pread(int fd, void *buf, size_t nbytes, off_t offset)
{
    ssize_t (*real)(int, void *, size_t, off_t) = dlsym(RTLD_NEXT, "pread64");
    const int flags = fcntl(fd, F_GETFL);
    if (behaves_as("zfs"))
        fcntl(fd, F_SETFL, flags & ~O_DIRECT);
    const ssize_t got = real(fd, buf, nbytes, offset);
    if (got > 0 && behaves_as("zfs"))
        correction_bytes += got;
    if (got > 0 && behaves_as("lustre") && (flags & O_DIRECT))
        correction_bytes -= got;
    return got;
}

int fcntl(int fd, int cmd, ...)
{
    int (*real)(int, int, ...) = dlsym(RTLD_NEXT, "fcntl64");
    va_list arguments;
    va_start(arguments, cmd);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    if (behaves_as("lustre") && (cmd == F_OFD_SETLK || cmd == F_OFD_GETLK)) {
        errno = ENOSYS;
        return -1;
    }
    return real(fd, cmd, argument);
}

int io_uring_queue_init_params(unsigned entries, struct io_uring *ring, struct io_uring_params *p)
{
    int (*real)(unsigned, struct io_uring *, struct io_uring_params *) =
        dlsym(RTLD_NEXT, "io_uring_queue_init_params");
    const int result = real(entries, ring, p);
    if (behaves_as("linux-5.10"))
        p->features &= ~IORING_FEAT_EXT_ARG;
    return result;
}

/* Takes the real /proc/self/io, and returns a file with the corrected count. */
static int corrected_counters(int real_fd)
{
    char text[512] = "";
    const char *line =
        read(real_fd, text, sizeof text - 1) > 0 ? strstr(text, "\nread_bytes:") : NULL;
    const int fd = memfd_create("io", MFD_CLOEXEC);
    close(real_fd);
    if (line)
        dprintf(fd, "read_bytes: %lld\n",
                strtoll(line + strlen("\nread_bytes:"), NULL, 10) + correction_bytes);
    lseek(fd, 0, SEEK_SET);
    return fd;
}

int open(const char *file, int oflag, ...)
{
    va_list arguments;
    va_start(arguments, oflag);
    const int fd = openat(AT_FDCWD, file, oflag, va_arg(arguments, mode_t));
    va_end(arguments);
    return fd >= 0 && strcmp(file, "/proc/self/io") == 0 ? corrected_counters(fd) : fd;
}

/* Each argument is at most a word wide, whichever MPI library defines its type. */
typedef int gather_call(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t,
                        uintptr_t, uintptr_t);
gather_call MPI_Igather;

int MPI_Igather(uintptr_t sent, uintptr_t sent_count, uintptr_t sent_type, uintptr_t received,
                uintptr_t received_count, uintptr_t received_type, uintptr_t root, uintptr_t group,
                uintptr_t request)
{
    gather_call *real = dlsym(RTLD_NEXT, "MPI_Igather");
    if (behaves_as("slow-network"))
        usleep(30000);
    return real(sent, sent_count, sent_type, received, received_count, received_type, root, group,
                request);
}
