/* An open file, which every copy of its descriptor shares. It follows the offset, and tells which
 * transfers are in order and which files are read in one go. */
#pragma once

#include "workloads/trace/trace.h"

#define AT_ITS_OFFSET UINT64_MAX

struct open_mode {
    bool appends, syncs, is_direct, empties, creates, is_folder;
};

struct byte_range {
    uint64_t start_bytes, end_bytes;
};

struct opening {
    struct trace *trace;
    char *path;
    struct seen_file *file; /* NULL outside the root */
    uint32_t users;
    struct open_mode mode;
    uint64_t offset_bytes;
    struct byte_range last[EVENT_WRITE + 1];
    double last_transfer_s; /* NAN before the first */
    bool was_seen_opening;

    uint64_t reads, read_bytes;
    uint32_t reader;
    double last_read_s, between_reads_s;
};

/* These return it with one user. `name` is the path before links were followed, or NULL. The second
 * is for a file that was open before the log began. */
struct opening *opening_open(struct trace *trace, const char *path, const char *name,
                             struct open_mode mode);
struct opening *opening_assume(struct trace *trace, const char *path);
/* A read of no bytes has met the file's end. */
void opening_transfer(struct opening *opening, enum event_kind kind, uint64_t offset_bytes,
                      uint64_t bytes);
/* One user less; the last one closes it. Takes NULL too. */
void opening_release(struct opening *opening);
