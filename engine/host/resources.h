/* What this process may use, and what it has used. */
#pragma once

#include <stdint.h>

struct resources {
    double memory_bytes; /* the machine's, or the cgroup's limit if that is lower */
    double free_memory_bytes, free_address_bytes;
    const char *address_limit; /* the setting that bounds them */
    double machine_cpus;
    double cpus; /* allowed by affinity and the cgroup's quota */
    double descriptors, largest_file_bytes, threads;
    const char *thread_limit; /* the setting that bounds them */
};

/* Raises soft limits to the hard ones first. */
struct resources resources_survey(void);

/* Raises that limit alone, and returns it. */
double resources_allow_descriptors(void);

/* Growing the descriptor table stalls an open for milliseconds, so it is done beforehand. */
void resources_reserve_descriptors(uint64_t count);

/* Call before any thread starts: under ulimit -v, each would otherwise map 64 MiB for its malloc.
 */
void resources_spare_addresses(void);

/* What this process has caused storage to read, and has given it or the page cache to write. NAN if
 * the kernel does not say. */
struct storage_bytes {
    double read, written;
};
struct storage_bytes resources_storage_bytes(void);

/* How long the calling thread has been ready to run without a CPU; NAN if the kernel does not say.
 */
double resources_thread_cpu_wait_ns(void);

struct cpu_ticks {
    double idle, all;
};

/* Of the CPUs that this process may use, by every program. */
struct cpu_ticks resources_cpu_ticks(void);
