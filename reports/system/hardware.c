#include "reports/system/hardware.h"

void hardware_drives(json_object *devices, json_object *drives)
{
    JS_EACH(device, devices) {
        bool listed = js_length(js_get(device, "members")) > 0;
        JS_EACH(drive, drives)
            listed = listed || js_text_is(drive, "name", js_text(device, "name"));
        if (!listed)
            js_append(drives, json_object_get(device));
        hardware_drives(js_get(device, "members"), drives);
    }
}

bool hardware_is_in_memory(json_object *mount)
{
    AUTO_JSON json_object *drives = js_new_array();
    hardware_drives(js_get(mount, "devices"), drives);
    JS_EACH(drive, drives) {
        const char *name = js_text_or(drive, "name", "");
        if (text_starts_with(name, "zram") || text_starts_with(name, "ram"))
            return true;
    }
    return js_text_is(mount, "type", "tmpfs") || js_text_is(mount, "type", "ramfs") ||
           js_text_is(mount, "type", "rootfs") || js_text_is(mount, "type", "devtmpfs");
}

static bool agree(json_object *a, json_object *b, const struct strings *keys)
{
    for (size_t i = 0; i < keys->count; i++)
        if (!json_object_equal(js_get(a, keys->items[i]), js_get(b, keys->items[i])))
            return false;
    return true;
}

void hardware_group(json_object *items, const char *keys, json_object *groups)
{
    AUTO_STRINGS struct strings names = {0};
    strings_split(&names, keys, " ");
    JS_EACH(item, items) {
        json_object *own = NULL;
        JS_EACH(group, groups)
            if (agree(js_get(group, "first"), item, &names))
                own = group;
        if (!own) {
            own = js_append(groups, js_new_object());
            js_set(own, "first", json_object_get(item));
        }
        js_set_count(own, "count", js_count(own, "count") + 1);
    }
}

struct label hardware_capacity(double bytes)
{
    if (isnan(bytes))
        return label_of("unknown");
    return bytes >= 1e12 ? label_of("%.2f TB", bytes / 1e12)
                         : label_of("%.*f GB", bytes < 1e10 ? 2 : 0, bytes / 1e9);
}

struct label hardware_kind(json_object *device)
{
    const char *kind = js_text_or(device, "kind", "unknown");
    if (js_text(device, "level") && js_count(device, "chunk_bytes"))
        return label_of("%s %s, %s chunk", kind, js_text(device, "level"),
                        format_size(js_number(device, "chunk_bytes")).text);
    if (js_text(device, "level"))
        return label_of("%s %s", kind, js_text(device, "level"));
    if (text_equal(kind, "loop"))
        return label_of("loop file, %s", js_flag(device, "direct_io") ? "direct I/O" : "cached");
    if (js_length(js_get(device, "paths")) > 1)
        return label_of("%s, %zu paths", kind, js_length(js_get(device, "paths")));
    return label_of("%s", kind);
}

const char *hardware_value(json_object *object, const char *path)
{
    json_object *value = js_get(object, path);
    if (json_object_is_type(value, json_type_boolean))
        return json_object_get_boolean(value) ? "on" : "off";
    return value ? json_object_get_string(value) : "unknown";
}

/* A partition has no queue of its own. */
static json_object *top_queue(json_object *mount)
{
    json_object *top = js_at(js_get(mount, "devices"), 0);
    return js_text_is(top, "kind", "partition") ? js_at(js_get(top, "members"), 0) : top;
}

json_object *hardware_read_ahead(json_object *mount)
{
    return js_get(js_get(mount, "read_ahead_bytes") ? mount : top_queue(mount), "read_ahead_bytes");
}

uint32_t hardware_sector_bytes(json_object *mount)
{
    return (uint32_t)js_count(top_queue(mount), "sector_bytes");
}

static void add_io_limits(json_object *devices, struct strings *phrases)
{
    static const struct {
        const char *key, *unit;
        double scale;
    } kinds[] = {{"read_iops", "read IOPS", 1},
                 {"write_iops", "write IOPS", 1},
                 {"read_bytes_per_s", "MB/s read", 1e6},
                 {"write_bytes_per_s", "MB/s written", 1e6}};
    JS_EACH(device, devices) {
        for (size_t i = 0; i < COUNT_OF(kinds); i++) {
            const double limit = js_number(js_get(device, "io_limits"), kinds[i].key);
            if (!isnan(limit))
                strings_add_once(phrases, label_of("%.7g %s on %s", limit / kinds[i].scale,
                                                   kinds[i].unit, hardware_value(device, "name"))
                                              .text);
        }
        add_io_limits(js_get(device, "members"), phrases);
    }
}

char *hardware_io_limits(json_object *mount)
{
    AUTO_STRINGS struct strings phrases = {0};
    add_io_limits(js_get(mount, "devices"), &phrases);
    return phrases.count ? strings_join(&phrases, ", ") : NULL;
}

static void add_device_rows(xmlNode *table, json_object *devices, int depth)
{
    static const char *const details[] = {"model", "firmware", "pcie_link", "write_cache",
                                          "scheduler"};
    JS_EACH(device, devices) {
        const bool is_drive = js_text_is(device, "kind", "drive");
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_cell(row, "%.*s%s%s", 2 * depth, "----------------", depth ? " " : "",
                      hardware_value(device, "name"));
        document_cell(row, "%s", hardware_kind(device).text);
        document_cell(row, "%s", hardware_capacity(js_number(device, "size_bytes")).text);
        for (size_t i = 0; i < COUNT_OF(details); i++)
            document_cell(row, "%s",
                          is_drive ? hardware_value(device, details[i])
                                   : js_text_or(device, details[i], ""));
        if (js_get(device, "read_ahead_bytes"))
            document_cell(row, "%s", format_size(js_number(device, "read_ahead_bytes")).text);
        else
            document_cell(row, "%s", js_text_is(device, "kind", "partition") ? "" : "unknown");
        add_device_rows(table, js_get(device, "members"), depth + 1);
    }
}

void hardware_add_mount(xmlNode *section, json_object *mount)
{
    document_field(section, "Folder", "%s", hardware_value(mount, "path"));
    document_field(section, "File system", "%s from %s on %s", hardware_value(mount, "type"),
                   hardware_value(mount, "source"), hardware_value(mount, "mount_point"));
    document_field(section, "Capacity", "%s",
                   hardware_capacity(js_number(mount, "capacity_bytes")).text);
    document_field(section, "Options", "%s", hardware_value(mount, "options"));
    if (js_get(mount, "read_ahead_bytes"))
        document_field(section, "Read-ahead", "%s",
                       format_size(js_number(mount, "read_ahead_bytes")).text);
    if (js_flag(mount, "dax"))
        document_field(section, "DAX", "yes: no page cache, and no block I/O");
    AUTO_FREE char *limits = hardware_io_limits(mount);
    if (limits)
        document_field(section, "cgroup I/O limits", "%s", limits);
    if (js_count(mount, "xfs.stripe_unit_bytes"))
        document_field(section, "XFS stripe", "unit %s, width %s (%.0f units)",
                       format_size(js_number(mount, "xfs.stripe_unit_bytes")).text,
                       format_size(js_number(mount, "xfs.stripe_width_bytes")).text,
                       js_number(mount, "xfs.stripe_width_bytes") /
                           js_number(mount, "xfs.stripe_unit_bytes"));
    else if (js_get(mount, "xfs"))
        document_field(section, "XFS stripe", "none");
    if (js_length(js_get(mount, "devices")))
        add_device_rows(
            document_table(
                section,
                "Device|Kind|>Size|Model|Firmware|PCIe link|Write cache|Scheduler|>Read-ahead"),
            js_get(mount, "devices"), 0);
}

static void add_each(xmlNode *section, json_object *object, const char *prefix)
{
    AUTO_STRINGS struct strings keys = {0};
    js_keys(object, &keys);
    for (size_t i = 0; i < keys.count; i++)
        document_field(section, label_of("%s%s", prefix, keys.items[i]).text, "%s",
                       hardware_value(object, keys.items[i]));
    if (keys.count == 0)
        document_paragraph(section, TONE_PLAIN, "unknown");
}

static void add_memory(xmlNode *section, json_object *host)
{
    AUTO_JSON json_object *groups = js_new_array();
    hardware_group(js_get(host, "memory.dimms"), "size_bytes type speed_mt_per_s", groups);
    document_field(section, "Memory", "%s",
                   js_get(host, "memory.total_bytes")
                       ? format_size(js_number(host, "memory.total_bytes")).text
                       : "unknown");
    JS_EACH(group, groups)
        document_field(
            section, "DIMMs", "%s x %s, type %s, %s MT/s", hardware_value(group, "count"),
            format_size(js_number(group, "first.size_bytes")).text,
            hardware_value(group, "first.type"), hardware_value(group, "first.speed_mt_per_s"));
    if (js_length(groups) == 0)
        document_field(section, "DIMMs", "unknown");
    JS_EACH(node, js_get(host, "numa_nodes"))
        document_field(section, label_of("NUMA node %s", hardware_value(node, "node")).text,
                       "CPUs %s, %s", js_text_or(node, "cpus", "none"),
                       format_size(js_number(node, "memory_bytes")).text);
}

char *hardware_report(json_object *host)
{
    static const char *const facts[][2] = {
        {"Host", "name"},
        {"Vendor", "system.vendor"},
        {"Model", "system.model"},
        {"BIOS", "system.bios"},
        {"OS", "os"},
        {"Kernel", "kernel.release"},
        {"Command line", "kernel.command_line"},
        {"Clock source", "kernel.clock_source"},
        {"Huge pages", "kernel.transparent_hugepage"},
        {"Their defrag", "kernel.transparent_hugepage_defrag"},
        {"CPU", "cpu.model"},
        {"Sockets", "cpu.sockets"},
        {"Cores", "cpu.cores"},
        {"Threads", "cpu.threads"},
        {"SMT", "cpu.smt"},
        {"Governor", "cpu.governor"},
    };
    AUTO_TREE xmlNode *root = document_new("inventory", "aiload inventory");
    xmlNode *section = document_section(root, "host", NULL);
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        document_field(section, facts[i][0], "%s", hardware_value(host, facts[i][1]));
    add_memory(section, host);
    JS_EACH(mount, js_get(host, "mounts"))
        hardware_add_mount(document_section(root, "storage", "Storage"), mount);
    add_each(document_section(root, "vm", "Virtual memory"), js_get(host, "vm"), "vm.");
    add_each(document_section(root, "vulnerabilities", "CPU vulnerabilities"),
             js_get(host, "vulnerabilities"), "");
    return document_to_text(root);
}
