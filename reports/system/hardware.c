#include "reports/system/hardware.h"

#include "config/base/json.h"
#include "reports/formats/document.h"
#include "reports/formats/text.h"

static bool are_alike(json_object *one, json_object *other, const char *keys)
{
    AUTO(strings) names = strings_of(keys, " ");
    EACH(name, names)
        if (!json_object_equal(js_get(one, *name), js_get(other, *name)))
            return false;
    return true;
}

void hardware_group(json_object *items, const char *keys, json_object *groups)
{
    JS_EACH(item, items) {
        json_object *own = NULL;
        JS_EACH(group, groups)
            if (are_alike(js_get(group, "first"), item, keys))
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

struct label hardware_kind(const struct device *device)
{
    const char *kind = device_kind_names[device->kind];
    if (device->level && device->chunk_bytes > 0)
        return label_of("%s %s, %s chunk", kind, device->level,
                        format_size(device->chunk_bytes).text);
    if (device->level)
        return label_of("%s %s", kind, device->level);
    if (device->kind == DEVICE_LOOP)
        return label_of("loop file, %s", device->direct_io ? "direct I/O" : "cached");
    return label_of(device->paths.count > 1 ? "%s, %zu paths" : "%s", kind, device->paths.count);
}

const char *hardware_value(json_object *object, const char *path)
{
    json_object *value = js_get(object, path);
    if (json_object_is_type(value, json_type_boolean))
        return json_object_get_boolean(value) ? "on" : "off";
    return value ? json_object_get_string(value) : "unknown";
}

static void add_device_rows(xmlNode *table, struct devices devices, int depth)
{
    EACH(device, devices) {
        const char *details[] = {device->model, device->firmware, device->pcie_link,
                                 device->write_cache, device->scheduler};
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_cell(row, "%.*s%s%s", 2 * depth, "----------------", depth ? " " : "",
                      or_unknown(device->name));
        document_text_cell(row, hardware_kind(device).text);
        document_text_cell(row, hardware_capacity(device->size_bytes).text);
        EACH_IN_ARRAY(detail, details)
            document_text_cell(row, device->kind == DEVICE_DRIVE ? *detail : text_or(*detail, ""));
        if (!isnan(device->read_ahead_bytes))
            document_text_cell(row, format_size(device->read_ahead_bytes).text);
        else
            document_text_cell(row, device->kind == DEVICE_PARTITION ? "" : NULL);
        add_device_rows(table, device->members, depth + 1);
    }
}

struct label hardware_nfs_transport(const struct nfs_export *export)
{
    return label_of("NFS %.16s over %.16s, nconnect %" PRIu64, or_unknown(export->version),
                    or_unknown(export->transport), export->nconnect);
}

static void add_export(xmlNode *section, const struct mount *mount)
{
    AUTO(nfs_export) export = mount_nfs_export(mount);
    document_field(section, "Export", "%s on %s", or_unknown(export.path), export.server);
    document_field(section, "Transport", "%s", hardware_nfs_transport(&export).text);
}

static void add_bucket(xmlNode *section, const struct mount *mount)
{
    const struct bucket_facts *bucket = &mount->bucket;
    document_field(section, "Bucket", "%s", or_unknown(mount->path));
    document_field(section, "Endpoints", "%s", or_unknown(mount->source));
    document_field(section, "Server", "%s", or_unknown(bucket->server));
    document_field(section, "Region", "%s", or_unknown(bucket->region));
    document_field(section, "TLS", "%s", bucket->tls ? "yes, with the certificate verified" : "no");
    document_field(section, "Encryption at rest", "%s", or_unknown(bucket->encryption));
    document_field(section, "Versioning", "%s", or_unknown(bucket->versioning));
    document_field(section, "Proxy", "%s", text_or(bucket->proxy, "none"));
}

void hardware_add_mount(xmlNode *section, const struct mount *mount)
{
    if (mount->bucket.name) {
        add_bucket(section, mount);
        return;
    }
    document_field(section, "Folder", "%s", or_unknown(mount->path));
    document_field(section, "File system", "%s from %s on %s", or_unknown(mount->type),
                   or_unknown(mount->source), or_unknown(mount->mount_point));
    document_field(section, "Capacity", "%s", hardware_capacity(mount->capacity_bytes).text);
    document_field(section, "Options", "%s", or_unknown(mount->options));
    if (mount_is_nfs(mount))
        add_export(section, mount);
    if (!isnan(mount->read_ahead_bytes))
        document_field(section, "Read-ahead", "%s", format_size(mount->read_ahead_bytes).text);
    if (mount->dax)
        document_field(section, "DAX", "yes: no page cache, and no block I/O");
    AUTO_FREE char *limits = mount_io_limits(mount);
    const double unit_bytes = (double)mount->xfs.stripe_unit_bytes;
    const double width_bytes = (double)mount->xfs.stripe_width_bytes;
    if (limits)
        document_field(section, "cgroup I/O limits", "%s", limits);
    if (unit_bytes > 0)
        document_field(section, "XFS stripe", "unit %s, width %s (%.0f units)",
                       format_size(unit_bytes).text, format_size(width_bytes).text,
                       width_bytes / unit_bytes);
    else if (text_equal(mount->type, "xfs"))
        document_field(section, "XFS stripe", "none");
    AUTO_FREE char *preconditioned = preconditioning_text(&mount->preconditioned);
    if (mount->preconditioned.started_utc || mount_is_on_flash(mount))
        document_field(section, "Preconditioned", "%s", preconditioned);
    if (mount->devices.count)
        add_device_rows(
            document_table(
                section,
                "Device|Kind|>Size|Model|Firmware|PCIe link|Write cache|Scheduler|>Read-ahead"),
            mount->devices, 0);
}

static void add_each(xmlNode *section, json_object *object, const char *prefix)
{
    JS_EACH_KEY(key, member, object)
        document_field(section, label_of("%s%s", prefix, key).text, "%s",
                       hardware_value(member, ""));
    if (!js_first_member(object))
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
    static const char *const facts[][2] = {{"Host", "name"},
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
                                           {"Governor", "cpu.governor"}};
    AUTO_TREE xmlNode *root = document_new("inventory", "aiload inventory");
    xmlNode *section = document_section(root, "host", NULL);
    EACH_IN_ARRAY(fact, facts)
        document_field(section, (*fact)[0], "%s", hardware_value(host, (*fact)[1]));
    add_memory(section, host);
    AUTO(mounts) mounts = {0};
    fields_load(&mounts_fields, js_get(host, "mounts"), &mounts);
    EACH(mount, mounts)
        hardware_add_mount(document_section(root, "storage", "Storage"), mount);
    add_each(document_section(root, "vm", "Virtual memory"), js_get(host, "vm"), "vm.");
    add_each(document_section(root, "vulnerabilities", "CPU vulnerabilities"),
             js_get(host, "vulnerabilities"), "");
    return document_to_text(root);
}
