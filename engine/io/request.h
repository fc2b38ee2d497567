/* One op as a store sees it: a metadata call, or a transfer with its open, sync and close. */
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

struct dataset;

struct io_request {
    enum io_call action; /* IO_OPEN for one that only opens, and perhaps syncs, evicts or closes */
    const struct dataset *set; /* within which the paths lie */
    const char *path;          /* needed unless *fd is open */
    const char *new_path;      /* of a rename */
    int *fd;                   /* opened if negative; closed after `closes` or a failure */
    int open_flags;
    void *buffer;
    uint32_t size_bytes;
    uint32_t slack_bytes; /* asked for beyond the file's end, as direct I/O needs */
    uint64_t offset_bytes;
    struct io_mapping *mapping; /* to read through; it lasts as long as *fd */
    bool stats;                 /* after opening */
    bool syncs, closes;
    bool writes_back; /* waits until its dirty pages are written, but syncs nothing */
    bool evicts;      /* from `evict_from_bytes`, for `evict_bytes` or, if that is 0, to the end */
    uint64_t evict_from_bytes, evict_bytes;
    bool plainly; /* as a plain call, whatever the back end */
    bool at_once; /* an open fails where the path is not in memory, and nothing is retried */
    _Atomic enum io_call *call; /* the call under way, and afterwards the one that failed */
    struct io_times *times;
};

const char *io_error_text(int cause);

/* For a transfer that moved no byte. */
static inline int io_cause_of_nothing(const struct io_request *request)
{
    return request->action == IO_READ ? IO_FILE_TOO_SHORT : EIO;
}

/* Like openat, but follows no symbolic link. */
int io_open_beneath(int dir_fd, const char *path, int flags);

/* Likewise, but fails where the path is not in memory. */
int io_open_cached(int dir_fd, const char *path, int flags);
