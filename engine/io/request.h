/* One op as the kernel sees it: a metadata call, or a transfer with its open, sync and close. */
#pragma once

#include <stdatomic.h>
#include <sys/types.h>

#include "workloads/op_kind.h"

/* Reported like an errno value when a read meets the end of the file. */
#define IO_FILE_TOO_SHORT 10000

struct io_request {
    enum io_call action; /* read, write, stat or access */
    int dir_fd;
    const char *path; /* needed unless *fd is open */
    int *fd;          /* opened if negative; closed after `closes` or a failure */
    int open_flags;
    void *buffer;
    uint32_t size_bytes;
    uint64_t offset_bytes;
    bool syncs, closes;
    bool plainly;               /* as a plain call, whatever the back end */
    _Atomic enum io_call *call; /* the call under way, and afterwards the one that failed */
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

/* Like openat, but follows no symbolic link. */
int io_open_beneath(int dir_fd, const char *path, int flags);
