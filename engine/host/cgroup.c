#include "engine/host/cgroup.h"

#include "engine/host/sysfs.h"

/* This process's cgroup folder for a controller: version 1 if it has one there, else version 2. */
static char *cgroup_folder(const char *sysroot, const char *controller)
{
    AUTO_FREE char *text = sysfs_text("%s/proc/self/cgroup", sysroot);
    const char *unified = "/";
    for (char *rest = text, *line; rest && (line = text_next_line(&rest));) {
        strsep(&line, ":");
        const char *names = strsep(&line, ":");
        if (!line)
            continue;
        AUTO(strings) controllers = strings_of(names, ",");
        if (strings_contain(&controllers, controller))
            return xasprintf("%s/sys/fs/cgroup/%s%s", sysroot, controller, line);
        if (controllers.count == 0)
            unified = line;
    }
    return xasprintf("%s/sys/fs/cgroup%s", sysroot, unified);
}

/* Appends that folder and each one above it. */
static void list_folders(const char *sysroot, const char *controller, struct strings *folders)
{
    AUTO_FREE char *folder = cgroup_folder(sysroot, controller);
    if (text_ends_with(folder, "/"))
        *strrchr(folder, '/') = 0;
    for (; strlen(folder) >= strlen(sysroot) + strlen("/sys/fs/cgroup"); *strrchr(folder, '/') = 0)
        strings_add(folders, folder);
}

static double tightest(const char *sysroot, const char *controller,
                       double (*read_limit)(const char *folder))
{
    AUTO(strings) folders = {0};
    double limit = INFINITY;
    list_folders(sysroot, controller, &folders);
    EACH(each_folder, folders)
        limit = fmin(limit, read_limit(*each_folder));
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

double cgroup_memory_bytes(const char *sysroot)
{
    return tightest(sysroot, "memory", memory_limit);
}

double cgroup_cpus(const char *sysroot)
{
    return tightest(sysroot, "cpu", cpu_limit);
}

double cgroup_spare_tasks(const char *sysroot)
{
    return tightest(sysroot, "pids", task_limit);
}

/* The number after `lead` on the line of a file that starts with the word `first`; or NAN. */
static double number_in_line(const char *folder, const char *file, const char *first,
                             const char *lead)
{
    AUTO_FREE char *text = sysfs_text("%s/%s", folder, file);
    for (char *rest = text, *line; rest && (line = text_next_line(&rest));) {
        const char *at = strstr(line, lead);
        if (at && text_starts_with(line, first) && line[strlen(first)] == ' ' &&
            isdigit((unsigned char)at[strlen(lead)]))
            return strtod(at + strlen(lead), NULL);
    }
    return NAN;
}

struct io_kind {

    const char *limit_v2, *count_v2; /* in io.max and io.stat */
    const char *limit_file_v1, *count_file_v1, *count_v1;
};

/* In the order of struct io_limits. */
static const struct io_kind io_kinds[] = {
    {"riops=", "rios=", "blkio.throttle.read_iops_device", "blkio.throttle.io_serviced", " Read "},
    {"wiops=", "wios=", "blkio.throttle.write_iops_device", "blkio.throttle.io_serviced",
     " Write "},
    {"rbps=", "rbytes=", "blkio.throttle.read_bps_device", "blkio.throttle.io_service_bytes",
     " Read "},
    {"wbps=", "wbytes=", "blkio.throttle.write_bps_device", "blkio.throttle.io_service_bytes",
     " Write "}};

struct io_limit {
    double per_s; /* NAN if there is none */
    double used;  /* so far, by the cgroup that has the limit */
};

/* Version 1 throttles only a cgroup's own tasks, and not those of the cgroups below it. */
static struct io_limit tightest_io(const char *sysroot, const char *device_number,
                                   const struct io_kind *kind)
{
    AUTO(strings) folders = {0};
    struct io_limit limit = {NAN, NAN};
    list_folders(sysroot, "blkio", &folders);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[i];
        const double per_s =
            fmin(number_in_line(folder, "io.max", device_number, kind->limit_v2),
                 i == 0 ? number_in_line(folder, kind->limit_file_v1, device_number, " ") : NAN);
        if (isnan(per_s) || per_s >= limit.per_s)
            continue;
        limit.per_s = per_s;
        limit.used = fmax(
            0, fmax(number_in_line(folder, "io.stat", device_number, kind->count_v2),
                    number_in_line(folder, kind->count_file_v1, device_number, kind->count_v1)));
    }
    return limit;
}

struct io_limits cgroup_io_limits(const char *sysroot, const char *device_number)
{
    double per_s[COUNT_OF(io_kinds)];
    for (size_t k = 0; k < COUNT_OF(io_kinds); k++)
        per_s[k] = tightest_io(sysroot, device_number, &io_kinds[k]).per_s;
    return (struct io_limits){per_s[0], per_s[1], per_s[2], per_s[3]};
}

void cgroup_add_io_use(const char *device_number, struct numbers *seconds)
{
    EACH_IN_ARRAY(io_kind, io_kinds) {
        const struct io_limit limit = tightest_io("", device_number, io_kind);
        *APPEND(*seconds) = limit.per_s > 0 ? limit.used / limit.per_s : NAN;
    }
}

struct cgroup_periods cgroup_cpu_periods(void)
{
    AUTO(strings) folders = {0};
    struct cgroup_periods periods = {0};
    double least_cpus = INFINITY;
    list_folders("", "cpu", &folders);
    EACH(folder, folders) {
        const double cpus = cpu_limit(*folder);
        if (!(cpus < least_cpus))
            continue;
        least_cpus = cpus;
        periods = (struct cgroup_periods){number_in_line(*folder, "cpu.stat", "nr_periods", " "),
                                          number_in_line(*folder, "cpu.stat", "nr_throttled", " ")};
    }
    return periods;
}
