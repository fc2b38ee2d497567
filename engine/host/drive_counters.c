#include "engine/host/drive_counters.h"

#include "engine/host/cgroup.h"
#include "engine/host/sysfs.h"
#include "reports/system/hardware.h"

/* The columns of /sys/block/NAME/stat. */
enum {
    READS,
    READ_MERGES,
    READ_SECTORS,
    READ_MS,
    WRITES,
    WRITE_MERGES,
    WRITE_SECTORS,
    WRITE_MS,
    IN_FLIGHT,
    BUSY_MS,
    COLUMNS
};

/* Returns why there is nothing to add, or NULL. */
static const char *add_counters(uint64_t columns[COLUMNS], const char *sysroot, const char *name)
{
    AUTO_FREE char *line = sysfs_text("%s/sys/class/block/%s/stat", sysroot, name);
    char *rest = line;
    if (!line)
        return "the kernel's counters could not be read";
    for (int i = 0; i < COLUMNS; i++)
        columns[i] += strtoull(rest, &rest, 10);
    /* md and device mapper count whatever this switch says, in many kernels. */
    return sysfs_number("%s/sys/class/block/%s/queue/iostats", sysroot, name) == 0 &&
                   !text_starts_with(name, "md") && !text_starts_with(name, "dm-")
               ? "its queue/iostats is off"
               : NULL;
}

/* A multipath drive's I/O is counted on its paths, and not always on the drive. */
static json_object *sample_of(const char *sysroot, json_object *mount, json_object *device)
{
    AUTO_STRINGS struct strings counted = {0};
    js_strings(js_get(device, "paths"), &counted);
    if (counted.count == 0)
        strings_add(&counted, js_text(device, "name"));
    uint64_t columns[COLUMNS] = {0};
    const char *reason = js_flag(mount, "dax") ? "a DAX mount makes no block I/O" : NULL;
    for (size_t i = 0; !reason && i < counted.count; i++)
        reason = add_counters(columns, sysroot, counted.items[i]);

    json_object *sample = js_new_object();
    js_set_text(sample, "name", js_text(device, "name"));
    js_set_text(sample, "array", js_text(js_at(js_get(mount, "devices"), 0), "name"));
    js_set_text(sample, "reason", reason);
    if (reason)
        return sample;
    js_set_count(sample, "ops", columns[READS] + columns[WRITES]);

    js_set_count(sample, "read_bytes", 512 * columns[READ_SECTORS]);
    js_set_count(sample, "write_bytes", 512 * columns[WRITE_SECTORS]);
    js_set_count(sample, "op_ms", columns[READ_MS] + columns[WRITE_MS]);
    js_set_count(sample, "busy_ms", columns[BUSY_MS]);
    return sample;
}

json_object *drives_sample(const char *sysroot, json_object *host)
{
    json_object *samples = js_new_array();
    AUTO_JSON json_object *drives = js_new_array();
    JS_EACH(mount, js_get(host, "mounts")) {
        const size_t known = js_length(drives);
        hardware_drives(js_get(mount, "devices"), drives);
        for (size_t i = known; i < js_length(drives); i++)
            js_append(samples, sample_of(sysroot, mount, js_at(drives, i)));
    }
    return samples;
}

static void add_limits(json_object *samples, json_object *devices)
{
    JS_EACH(device, devices) {
        AUTO_FREE char *number = js_get(device, "io_limits") ? sysfs_text("/sys/class/block/%s/dev",
                                                                          js_text(device, "name"))
                                                             : NULL;
        if (number)
            cgroup_add_io_use(number, samples);
        add_limits(samples, js_get(device, "members"));
    }
}

json_object *drives_sample_limits(json_object *host)
{
    json_object *samples = js_new_array();
    JS_EACH(mount, js_get(host, "mounts"))
        add_limits(samples, js_get(mount, "devices"));
    return samples;
}
