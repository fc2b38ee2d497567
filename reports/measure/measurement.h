/* Deriving a point's figures and validity from what was counted. */
#pragma once

#include "reports/measure/point.h"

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

/* What one host's drives and NFS mounts did over the window. */
struct storage_work {
    struct drives drives;
    struct nfs_traffics nfs;
};

struct measurement {
    const struct workload *workload;
    const struct tally *tally;
    const struct second_tally *seconds; /* of the window with its halts, over all components */
    struct usage usage;
    const char *why_no_cache_share;
    bool placed; /* on NUMA nodes */
    uint32_t load;
    double warmup_s, window_s;
    struct point_parts parts; /* what the engine's kinds of load found, apart from the tally */

    time_t started;
};

/* Leaves the devices, the clients and what follows them for the caller to fill. */
struct point point_from_measurement(const struct measurement *measurement);
/* From that client's own measurement. It has its `jobs` already. */
void client_add_figures(struct client_figures *client, const struct measurement *measurement);
