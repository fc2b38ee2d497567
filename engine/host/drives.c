#include "engine/host/drives.h"

#include "engine/host/sysfs.h"
#include "reports/hardware.h"

/* The columns of /sys/block/NAME/stat. */
enum {
    READS,
    READ_SECTORS = 2,
    READ_MS,
    WRITES,
    WRITE_SECTORS = 6,
    WRITE_MS,
    BUSY_MS = 9,
    COLUMNS
};

static void add_sample(json_object *samples, const char *sysroot, const char *name,
                       const char *array)
{
    AUTO_FREE char *line = sysfs_text("%s/sys/class/block/%s/stat", sysroot, name);
    uint64_t columns[COLUMNS] = {0};
    char *rest = line;
    if (!line)
        return;
    for (int i = 0; i < COLUMNS; i++)
        columns[i] = strtoull(rest, &rest, 10);
    json_object *sample = js_append(samples, js_new_object());
    js_set_text(sample, "name", name);
    js_set_text(sample, "array", array);
    js_set_count(sample, "ops", columns[READS] + columns[WRITES]);
    js_set_count(sample, "read_bytes", 512 * columns[READ_SECTORS]);
    js_set_count(sample, "write_bytes", 512 * columns[WRITE_SECTORS]);
    js_set_count(sample, "op_ms", columns[READ_MS] + columns[WRITE_MS]);
    js_set_count(sample, "busy_ms", columns[BUSY_MS]);
}

json_object *drives_sample(const char *sysroot, json_object *host)
{
    json_object *samples = js_new_array();
    AUTO_JSON json_object *drives = js_new_array();
    JS_EACH(mount, js_get(host, "mounts")) {
        const size_t known = js_length(drives);
        hardware_drives(js_get(mount, "devices"), drives);
        for (size_t i = known; i < js_length(drives); i++)
            add_sample(samples, sysroot, js_text(js_at(drives, i), "name"),
                       js_text(js_at(js_get(mount, "devices"), 0), "name"));
    }
    return samples;
}
