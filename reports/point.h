/* One load point of a result: its figures and its verdict, derived from what was counted. */
#pragma once

#include "reports/tally.h"

/* From this share of its CPUs on, the generator counts as the limit. */
#define CPU_BOUND_SHARE 0.9
#define LATE_GENERATOR_MS 1.0

/* What the operating system counted over the window, summed over the hosts. */
struct usage {
    double cpu_seconds;
    double cpus;               /* that the generator may use */
    double busiest_cpu_share;  /* on the host that used most of its CPUs */
    double host_cpu_share;     /* likewise, but counting every program on those CPUs */
    double storage_read_bytes; /* NAN if the kernel does not count them here */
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
