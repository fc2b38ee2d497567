/* timeline.csv.zst: a row a second and component.
 *
 * Each second is a checksummed zstd frame of its own, so the file is whole after any crash. */
#pragma once

#include <zstd.h>

#include "reports/measure/tally.h"

#define TIMELINE_FILE "timeline.csv.zst"
/* The header's frame takes under 90 bytes, and any row would add over 50. */
#define TIMELINE_HEADER_MAX_BYTES 110

struct timeline {
    int fd;
    char *path;
    ZSTD_CCtx *compressor;
    uint64_t size_bytes;
};

struct timeline_second {
    time_t utc;
    uint32_t load;
    const char *phase;
    int64_t second; /* from the start of the window; negative in the warm-up */
    const struct workload *workload;
    const struct second_tally *components;
};

/* Keeps the first `keep_bytes` of an existing file: the rows of the finished points. */
bool timeline_open(struct timeline *timeline, const char *folder, uint64_t keep_bytes,
                   struct error *error);
bool timeline_append(struct timeline *timeline, const struct timeline_second *second,
                     struct error *error);
/* Before a record that counts on its rows is saved. */
bool timeline_sync(struct timeline *timeline, struct error *error);
void timeline_close(struct timeline *timeline);
