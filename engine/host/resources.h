/* What this process may use, and what it has used. */
#pragma once

#include <stdint.h>

struct resources {
    double memory_bytes; /* the machine's, or the cgroup's limit if that is lower */
    double free_memory_bytes;
    double cpus; /* allowed by affinity and the cgroup's quota */
    double descriptors;
    double largest_file_bytes;
    double threads;
    const char *thread_limit; /* the setting that bounds them */
};

/* Raises soft limits to the hard ones first. `sysroot` is "" for this machine. */
struct resources resources_survey(const char *sysroot);

/* Growing the descriptor table stalls an open for milliseconds, so it is done beforehand. */
void resources_reserve_descriptors(uint64_t count);

/* Bytes that this process has caused storage to read; NAN if the kernel does not say. */
double resources_storage_read_bytes(void);

struct cpu_ticks {
    double idle, all;
};

/* Of the CPUs that this process may use, by every program. */
struct cpu_ticks resources_cpu_ticks(void);
