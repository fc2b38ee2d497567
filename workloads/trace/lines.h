/* The lines of a log of any length, plain or compressed, from a file or a pipe. */
#pragma once

#include <zlib.h>
#include <zstd.h>

#include "config/base/error.h"

/* The caller sets the first three, and leaves the rest zeroed. */
struct lines {
    const char *name;
    int fd;           /* which lines_free closes */
    int stop_fd;      /* the log also ends once this can be read; may be -1 */
    uint64_t number;  /* of the line that was returned last, as an editor counts */
    bool is_in_frame; /* if so at the end, the compressed data broke off */

    char *text;
    size_t size, start, searched, end;
    uint64_t line_feeds;
    bool has_begun, has_ended;
    bool is_damaged;    /* the compressed data could not be unpacked */
    ZSTD_DStream *zstd; /* NULL for a plain log */
    ZSTD_inBuffer packed;
    char *packed_bytes;
    gzFile gzip;
};

/* Before the first line, and only without a `stop_fd`: the file may then be of gzip too. */
void lines_allow_gzip(struct lines *lines);

/* The next line that is not empty, without its end; it lasts until the next call. NULL at the end,
 * or with the error's status set. */
char *lines_next(struct lines *lines, struct error *error);
void lines_free(struct lines *lines);
