/* All that was counted for a point. Its figures and its rules follow from this. */
#pragma once

#include "reports/measure/tally.h"

/* What the operating system counted over the window, summed over the hosts. */
struct usage {
    double seconds; /* between the readings, which a pause can put further apart than the window */
    double cpu_seconds;
    double cpus;              /* that the generator may use */
    double busiest_cpu_share; /* on the host that used most of its CPUs */
    double host_cpu_share;    /* likewise, but counting every program on those CPUs */
    double throttled_share;   /* of a CPU quota's periods; NAN without one */
    double paused_seconds, paused_after_seconds;    /* in the window; while its last ops finished */
    double storage_read_bytes, storage_write_bytes; /* this program's; NAN if not counted */
    double drive_read_bytes, drive_write_bytes;     /* every program's; likewise */
    double server_read_bytes, server_write_bytes;   /* likewise; NAN unless all mounts are NFS */
    double io_limit_share; /* of the cgroup I/O limit that was most used; NAN without one */
    double memory_bytes;
    uint64_t huge_pages_wanted, huge_pages_granted; /* for I/O buffers, in the warm-up too */
};

struct measurement {
    const struct workload *workload;
    const struct tally *tally;
    const struct second_tally *seconds; /* of the window with its halts, over all components */
    struct usage usage;
    const char *why_no_cache_share;
    bool placed; /* on NUMA nodes */
    uint32_t load, clients;
    double warmup_s, window_s;
    struct point_parts parts; /* what the engine's kinds of load found, apart from the tally */

    time_t started;
};
