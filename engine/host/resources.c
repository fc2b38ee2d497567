#include "engine/host/resources.h"

#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>

#include "config/base/files.h"
#include "engine/host/cgroup.h"
#include "engine/host/sysfs.h"

/* A stack and its guard, a buffer, and the two parts of a ring. */
#define MAPPINGS_PER_THREAD 5
/* For the libraries and malloc. */
#define SPARE_MAPPINGS 2000

static double raise_limit(unsigned resource)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) < 0)
        return INFINITY;
    const struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    if (setrlimit(resource, &raised) == 0)
        limit = raised;
    return limit.rlim_cur == RLIM_INFINITY ? INFINITY : (double)limit.rlim_cur;
}

static double allowed_cpus(void)
{
    cpu_set_t sets[8];
    return sched_getaffinity(0, sizeof sets, sets) == 0 ? CPU_COUNT_S(sizeof sets, sets)
                                                        : (double)sysconf(_SC_NPROCESSORS_ONLN);
}

static void bound_threads(struct resources *resources, double threads, const char *limit)
{
    if (threads < resources->threads) {
        resources->threads = floor(threads);
        resources->thread_limit = limit;
    }
}

/* These limits count what is mapped, whether or not it is ever used. */
static void bound_addresses(struct resources *resources)
{
    AUTO_FREE char *status = sysfs_text("/proc/self/status");
    const double all =
        raise_limit(RLIMIT_AS) - 1024 * fmax(0, sysfs_value_number(status, "VmSize"));
    const double data =
        raise_limit(RLIMIT_DATA) - 1024 * fmax(0, sysfs_value_number(status, "VmData"));
    resources->free_address_bytes = fmax(0, fmin(all, data));
    resources->address_limit = data < all ? "ulimit -d" : "ulimit -v";
}

void resources_spare_addresses(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_max != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}

double resources_allow_descriptors(void)
{
    return raise_limit(RLIMIT_NOFILE);
}

struct resources resources_survey(void)
{
    AUTO_FREE char *memory = sysfs_text("/proc/meminfo");
    struct resources resources = {
        .memory_bytes = fmin(1024 * sysfs_value_number(memory, "MemTotal"), cgroup_memory_bytes()),
        .cpus = fmin(allowed_cpus(), cgroup_cpus()),
        .machine_cpus = (double)sysconf(_SC_NPROCESSORS_ONLN),
        .descriptors = resources_allow_descriptors(),
        .largest_file_bytes = raise_limit(RLIMIT_FSIZE),
        .threads = INFINITY,
        .thread_limit = "the limit on threads"};
    resources.free_memory_bytes =
        fmin(resources.memory_bytes, 1024 * sysfs_value_number(memory, "MemAvailable"));
    bound_addresses(&resources);
    raise_limit(RLIMIT_MEMLOCK);
    const double processes = raise_limit(RLIMIT_NPROC);
    bound_threads(&resources, geteuid() == 0 ? INFINITY : processes, "ulimit -u");
    bound_threads(&resources, cgroup_spare_tasks(), "the cgroup's pids.max");
    bound_threads(&resources, sysfs_number("/proc/sys/kernel/threads-max"),
                  "the sysctl kernel.threads-max");
    bound_threads(&resources, sysfs_number("/proc/sys/kernel/pid_max"),
                  "the sysctl kernel.pid_max");
    bound_threads(&resources,
                  (sysfs_number("/proc/sys/vm/max_map_count") - SPARE_MAPPINGS) /
                      MAPPINGS_PER_THREAD,
                  "the sysctl vm.max_map_count");
    return resources;
}

void resources_reserve_descriptors(uint64_t count)
{
    AUTO_CLOSE const int any = open("/", O_PATH | O_CLOEXEC);
    const int highest = fcntl(any, F_DUPFD_CLOEXEC, (int)MIN(count, INT32_MAX) - 1);
    close_indirect(&highest);
}

struct storage_bytes resources_storage_bytes(void)
{
    AUTO_FREE char *counters = sysfs_text("/proc/self/io");
    return (struct storage_bytes){sysfs_value_number(counters, "read_bytes"),
                                  sysfs_value_number(counters, "write_bytes")};
}

double resources_thread_cpu_wait_ns(void)
{
    /* Running, waiting to run, and the number of turns. Without the accounts, all three are 0. */
    AUTO_FREE char *text = sysfs_text("/proc/thread-self/schedstat");
    const char *waiting = text ? strchr(text, ' ') : NULL;
    return waiting && !text_equal(text, "0 0 0") ? strtod(waiting, NULL) : NAN;
}

struct cpu_ticks resources_cpu_ticks(void)
{
    enum { IDLE = 3, IOWAIT = 4, COLUMNS = 8 };
    AUTO_FREE char *text = sysfs_text("/proc/stat");
    struct cpu_ticks ticks = {0};
    cpu_set_t sets[8];
    if (!text || sched_getaffinity(0, sizeof sets, sets) < 0)
        return ticks;
    for (char *at = text; (at = strstr(at, "\ncpu"));) {
        const size_t cpu = strtoul(at + strlen("\ncpu"), &at, 10);
        for (int column = 0; column < COLUMNS && CPU_ISSET_S(cpu, sizeof sets, sets); column++) {
            const double count = strtod(at, &at);
            ticks.all += count;
            ticks.idle += column == IDLE || column == IOWAIT ? count : 0;
        }
    }
    return ticks;
}
