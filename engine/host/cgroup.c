#include "engine/host/cgroup.h"

#include <libmount/libmount.h>

#include "engine/host/sysfs.h"

/* This process's cgroup for a controller: in version 1 if it has one there, else in version 2. */
static char *own_cgroup(const char *controller, bool *is_version_1)
{
    AUTO_FREE char *text = sysfs_text("/proc/self/cgroup");
    const char *unified = "/";
    for (char *rest = text, *line; (line = text_next_line(&rest));) {
        strsep(&line, ":");
        const char *names = strsep(&line, ":");
        if (!line)
            continue;
        AUTO(strings) controllers = strings_of(names, ",");
        *is_version_1 = strings_contain(&controllers, controller);
        if (*is_version_1)
            return xstrdup(line);
        if (controllers.count == 0)
            unified = line;
    }
    return xstrdup(unified);
}

static bool mounts_hierarchy(struct libmnt_fs *mount, const char *controller, bool is_version_1)
{
    if (!is_version_1)
        return text_equal(mnt_fs_get_fstype(mount), "cgroup2");
    return text_equal(mnt_fs_get_fstype(mount), "cgroup") &&
           mnt_fs_get_option(mount, controller, NULL, NULL) == 0;
}

/* The folder of this process's cgroup, and then that of each visible cgroup above it. */
static struct strings folders_of(const char *controller)
{
    struct strings folders = {0};
    bool is_version_1 = false;
    AUTO_FREE char *cgroup = own_cgroup(controller, &is_version_1);
    AUTO_FREE char *mountinfo = sysfs_path("/proc/self/mountinfo");
    struct libmnt_table *table = mnt_new_table_from_file(mountinfo);
    /* A later mount can hide an earlier one, so the search starts at the end. */
    struct libmnt_iter *iterator = must_have(mnt_new_iter(MNT_ITER_BACKWARD));
    struct libmnt_fs *mount = NULL;
    while (!folders.count && mnt_table_next_fs(table, iterator, &mount) == 0) {
        /* A container may mount only its own part of a hierarchy. */
        const char *below = path_beneath(cgroup, text_or(mnt_fs_get_root(mount), "/"));
        if (!below || !mounts_hierarchy(mount, controller, is_version_1))
            continue;
        const char *top = mnt_fs_get_target(mount);
        AUTO_FREE char *folder = xasprintf("%s/%s", top, below);
        for (; strlen(folder) > strlen(top); *strrchr(folder, '/') = 0)
            strings_add(&folders, folder);
        strings_add(&folders, top);
    }
    mnt_free_iter(iterator);
    mnt_unref_table(table);
    return folders;
}

static double tightest(const char *controller, double (*read_limit)(const char *folder))
{
    AUTO(strings) folders = folders_of(controller);
    double limit = INFINITY;
    EACH(folder, folders)
        limit = fmin(limit, read_limit(*folder));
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

double cgroup_memory_bytes(void)
{
    return tightest("memory", memory_limit);
}

double cgroup_cpus(void)
{
    return tightest("cpu", cpu_limit);
}

double cgroup_spare_tasks(void)
{
    return tightest("pids", task_limit);
}

/* The number after `lead` on the line of a file that starts with the word `first`; or NAN. */
static double number_in_line(const char *folder, const char *file, const char *first,
                             const char *lead)
{
    AUTO_FREE char *text = sysfs_text("%s/%s", folder, file);
    for (char *rest = text, *line; (line = text_next_line(&rest));) {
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
static struct io_limit tightest_io(struct strings folders, const char *device,
                                   const struct io_kind *kind)
{
    AUTO_FREE char *device_number = block_text(device, "dev");
    struct io_limit limit = {NAN, NAN};
    for (size_t i = 0; device_number && i < folders.count; i++) {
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

struct io_limits cgroup_io_limits(const char *device)
{
    AUTO(strings) folders = folders_of("blkio");
    double per_s[COUNT_OF(io_kinds)];
    for (size_t k = 0; k < COUNT_OF(io_kinds); k++)
        per_s[k] = tightest_io(folders, device, &io_kinds[k]).per_s;
    return (struct io_limits){per_s[0], per_s[1], per_s[2], per_s[3]};
}

void cgroup_add_io_use(const char *device, struct numbers *seconds)
{
    AUTO(strings) folders = folders_of("blkio");
    EACH_IN_ARRAY(io_kind, io_kinds) {
        const struct io_limit limit = tightest_io(folders, device, io_kind);
        *APPEND(*seconds) = limit.per_s > 0 ? limit.used / limit.per_s : NAN;
    }
}

struct cgroup_periods cgroup_cpu_periods(void)
{
    AUTO(strings) folders = folders_of("cpu");
    struct cgroup_periods periods = {0};
    double min_cpus = INFINITY;
    EACH(folder, folders) {
        const double cpus = cpu_limit(*folder);
        if (!(cpus < min_cpus))
            continue;
        min_cpus = cpus;
        periods = (struct cgroup_periods){number_in_line(*folder, "cpu.stat", "nr_periods", " "),
                                          number_in_line(*folder, "cpu.stat", "nr_throttled", " ")};
    }
    return periods;
}
