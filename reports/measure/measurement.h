/* One load point of a result: its figures and its verdict, derived from what was counted. */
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
    double io_limit_share; /* of the cgroup I/O limit that was most used; NAN without one */
    double memory_bytes;
};

struct measurement {
    const struct workload *workload;
    const struct tally *tally;
    const struct second_tally *seconds; /* of the window, over all components */
    struct usage usage;
    const char *why_no_cache_share;
    bool placed; /* on NUMA nodes */
    uint32_t load;
    double warmup_s, window_s;
    time_t started;
};

json_object *point_from_measurement(const struct measurement *measurement);

/* Bytes a second as a disclosure prints them: KiB/s divided by 1000. */
static inline double disclosure_mb_per_s(double bytes_per_s)
{
    return bytes_per_s / 1024 / 1000;
}
