/* What each drive did during a window. */
#pragma once

#include "reports/measure/statistics.h"

/* One reading of a drive's counters. It borrows its texts. */
struct drive_sample {
    const char *name, *array;
    const char *reason; /* why the kernel counts nothing; or NULL */
    uint64_t reads, writes, read_bytes, write_bytes, op_ms, busy_ms;
};
DECLARE_LIST(drive_samples, struct drive_sample);

/* The figures are NAN where `reason` is set. */
struct drive {
    char *client; /* its host, if the run had several; or NULL */
    char *name, *array, *reason;
    double bytes_per_s, read_bytes_per_s, write_bytes_per_s, iops, busy_share, latency_ms;
    double read_iops, write_iops;
    bool lags; /* the other members of its array */
};

DECLARE_LIST(drives, struct drive);
DECLARE_FIELDS(drive);
DECLARE_FIELDS(drives);

/* Both samples are of the same drives, in the same order. */
struct drives drives_between(struct drive_samples before, struct drive_samples after,
                             double seconds);

/* The mean number of requests in flight, which is their rate times their latency. NAN if the
 * kernel counted nothing. */
double drive_queue_depth(const struct drive *drive);
/* This many requests fill a SATA drive's queue, and bring an NVMe drive to its full bandwidth at
 * the sizes that loaders read. A drive's busy share is no such sign: one request makes it 100%. */
#define DEEP_QUEUE 32

/* The highest of those depths, or NAN if none is known. */
double drives_deepest_queue(struct drives drives);

/* "nvme0n1", or "host:nvme0n1" in a run of several hosts. */
struct label drive_label(const struct drive *drive);

/* Whether they are two members of one array on one host. */
bool drives_are_peers(const struct drive *a, const struct drive *b);

/* The median of one figure over the other members of a drive's array. */
#define DRIVE_USUAL(drives, drive, figure)                                                         \
    MEDIAN_OF(peer, drives, drives_are_peers(peer, drive), peer->figure)
