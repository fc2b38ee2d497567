/* One op as the kernel sees it: a metadata call, or a transfer with its open, sync and close. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "engine/io/mapping.h"
#include "workloads/op_kind.h"

/* Reported like an errno value when a read meets the end of the file. */
#define IO_FILE_TOO_SHORT 10000

/* The parts of an op's time that are not its transfer. Each call adds to them. */
struct io_times {
    uint64_t (*now_ns)(void);
    uint64_t open_ns, fsync_ns, close_ns;
    uint64_t aside_ns; /* not part of its latency at all */
    bool opened, synced;
};

struct io_request {
    enum io_call action; /* IO_OPEN for one that only opens, and perhaps syncs, evicts or closes */
    int dir_fd;
    const char *path;     /* needed unless *fd is open */
    const char *new_path; /* of a rename */
    int *fd;              /* opened if negative; closed after `closes` or a failure */
    int open_flags;
    void *buffer;
    uint32_t size_bytes;
    uint32_t slack_bytes; /* asked for beyond the file's end, as direct I/O needs */
    uint64_t offset_bytes;
    struct io_mapping *mapping; /* to read through; it lasts as long as *fd */
    bool stats;                 /* after opening */
    bool syncs, closes;
    bool evicts; /* from `evict_from_bytes`, for `evict_bytes` or, if that is 0, to the end */
    uint64_t evict_from_bytes, evict_bytes;
    bool plainly; /* as a plain call, whatever the back end */
    bool at_once; /* an open fails where the path is not in memory, and nothing is retried */
    _Atomic enum io_call *call; /* the call under way, and afterwards the one that failed */
    struct io_times *times;
};

/* Moves the request's bytes from `done_bytes` on, once. Returns a count or a negated errno value.
 */
typedef ssize_t io_transfer_function(void *context, const struct io_request *request,
                                     uint32_t done_bytes);

io_transfer_function io_transfer_plainly;

/* Returns 0 or an errno value. Short transfers, EINTR and EAGAIN are retried. */
int io_request_perform(const struct io_request *request, io_transfer_function *transfer,
                       void *context);
/* The transfer alone, on a file that is open. */
int io_transfer_whole(const struct io_request *request, io_transfer_function *transfer,
                      void *context);
const char *io_error_text(int cause);

/* For a transfer that moved no byte. */
static inline int io_cause_of_nothing(const struct io_request *request)
{
    return request->action == IO_READ ? IO_FILE_TOO_SHORT : EIO;
}

/* Like openat, but follows no symbolic link. */
int io_open_beneath(int dir_fd, const char *path, int flags);

/* For a file that an op left open. */
void io_release(int *fd, struct io_mapping *mapping, bool evicts);
