#include "engine/host/resources.h"

#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "engine/host/sysfs.h"

/* A stack and its guard, a buffer, and the two parts of a ring. */
#define MAPPINGS_PER_THREAD 5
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

/* This process's cgroup folder for a controller: version 1 if it has one there, else version 2. */
static char *cgroup_folder(const char *sysroot, const char *controller)
{
    AUTO_FREE char *text = sysfs_text("%s/proc/self/cgroup", sysroot);
    const char *unified = "/";
    for (char *rest = text, *line; rest && (line = text_next_line(&rest));) {
        strsep(&line, ":");
        const char *names = strsep(&line, ":");
        AUTO_STRINGS struct strings controllers = {0};
        if (!line)
            continue;
        strings_split(&controllers, names, ",");
        if (strings_contain(&controllers, controller))
            return xasprintf("%s/sys/fs/cgroup/%s%s", sysroot, controller, line);
        if (controllers.count == 0)
            unified = line;
    }
    return xasprintf("%s/sys/fs/cgroup%s", sysroot, unified);
}

/* The tightest limit from the process's cgroup up to the root. */
static double cgroup_limit(const char *sysroot, const char *controller,
                           double (*read_limit)(const char *folder))
{
    AUTO_FREE char *folder = cgroup_folder(sysroot, controller);
    double limit = INFINITY;
    for (; strlen(folder) >= strlen(sysroot) + strlen("/sys/fs/cgroup"); *strrchr(folder, '/') = 0)
        limit = fmin(limit, read_limit(folder));
    return limit;
}

static double memory_limit(const char *folder)
{
    return fmin(fmin(sysfs_number("%s/memory.max", folder), sysfs_number("%s/memory.high", folder)),
                sysfs_number("%s/memory.limit_in_bytes", folder));
}

static double cpu_limit(const char *folder)
{
    AUTO_FREE char *quota_and_period = sysfs_text("%s/cpu.max", folder);
    const char *period = quota_and_period ? strchr(quota_and_period, ' ') : NULL;
    const double cpus = period ? sysfs_number("%s/cpu.max", folder) / strtod(period, NULL)
                               : sysfs_number("%s/cpu.cfs_quota_us", folder) /
                                     sysfs_number("%s/cpu.cfs_period_us", folder);
    return cpus > 0 ? cpus : NAN;
}

static double task_limit(const char *folder)
{
    return sysfs_number("%s/pids.max", folder) - sysfs_number("%s/pids.current", folder);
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

struct resources resources_survey(const char *sysroot)
{
    AUTO_FREE char *memory = sysfs_text("%s/proc/meminfo", sysroot);
    struct resources resources = {
        .memory_bytes = fmin(1024 * sysfs_value_number(memory, "MemTotal"),
                             cgroup_limit(sysroot, "memory", memory_limit)),
        .cpus = fmin(allowed_cpus(), cgroup_limit(sysroot, "cpu", cpu_limit)),
        .descriptors = raise_limit(RLIMIT_NOFILE),
        .largest_file_bytes = raise_limit(RLIMIT_FSIZE),
        .threads = INFINITY,
        .thread_limit = "the limit on threads",
    };
    resources.free_memory_bytes = fmin(fmin(resources.memory_bytes, raise_limit(RLIMIT_AS)),
                                       1024 * sysfs_value_number(memory, "MemAvailable"));
    raise_limit(RLIMIT_MEMLOCK);
    const double processes = raise_limit(RLIMIT_NPROC);
    bound_threads(&resources, geteuid() == 0 ? INFINITY : processes, "ulimit -u");
    bound_threads(&resources, cgroup_limit(sysroot, "pids", task_limit), "the cgroup's pids.max");
    bound_threads(&resources, sysfs_number("%s/proc/sys/kernel/threads-max", sysroot),
                  "the sysctl kernel.threads-max");
    bound_threads(&resources, sysfs_number("%s/proc/sys/kernel/pid_max", sysroot),
                  "the sysctl kernel.pid_max");
    bound_threads(&resources,
                  (sysfs_number("%s/proc/sys/vm/max_map_count", sysroot) - SPARE_MAPPINGS) /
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

double resources_storage_read_bytes(void)
{
    AUTO_FREE char *counters = sysfs_text("/proc/self/io");
    return sysfs_value_number(counters, "read_bytes");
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
