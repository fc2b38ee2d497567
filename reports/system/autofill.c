#include "reports/system/autofill.h"

#include "config/base/json.h"
#include "reports/system/claims.h"
#include "reports/system/hardware.h"
#include "reports/system/marks.h"
#include "reports/system/sut.h"
#include "reports/system/sut_rows.h"

/* The values are those of the list's attributes, in order, and then its text. */
static void add_item(json_object *sut, const char *list, const char *const *values)
{
    AUTO(strings) keys = strings_of(sut_field_named(list)->attributes, " ");
    strings_add(&keys, "text");
    json_object *items = js_list(sut, list);
    json_object *item = js_append(items, js_new_object());
    for (size_t i = 0; i < keys.count; i++)
        js_set_text(item, keys.items[i], values[i]);
}

#define ADD_ITEM(sut, list, ...) add_item(sut, list, (const char *const[5]){__VA_ARGS__})

PRINTF_LIKE(3)
static void add_note(json_object *sut, const char *element, const char *format, ...)
{
    FORMATTED(note, format);
    const char *earlier = js_text(sut, element);
    AUTO_FREE char *line = text_one_line(note); /* a line end would start a paragraph */
    js_set_textf(sut, element, "%s%s%s", text_or(earlier, ""), earlier ? "\n" : "", line);
}

/* A client's maker and model are not those of the storage under test. */
static void fill_machine(json_object *sut, json_object *host, bool is_client)
{
    const char *component = is_client ? "Client" : "SUT";
    if (js_text(host, "system.vendor") && !is_client)
        js_set_text(sut, "vendor", js_text(host, "system.vendor"));
    if (js_text(host, "system.model") && !is_client)
        js_set_text(sut, "product", js_text(host, "system.model"));
    const struct label memory = js_get(host, "memory.total_bytes")
                                    ? format_size(js_number(host, "memory.total_bytes"))
                                    : label_of("an unknown amount");
    AUTO_FREE char *summary = xasprintf(
        "%s x %s, %s cores, %s of usable memory", hardware_value(host, "cpu.sockets"),
        hardware_value(host, "cpu.model"), hardware_value(host, "cpu.cores"), memory.text);
    ADD_ITEM(sut, "bill-of-materials", "1", is_client ? "Client" : "Server",
             hardware_value(host, "system.vendor"), hardware_value(host, "system.model"), summary);
    ADD_ITEM(sut, "software", component, "Operating system", hardware_value(host, "os"),
             "Runs the load generator");
    ADD_ITEM(sut, "software", component, "Kernel",
             label_of("Linux %s", hardware_value(host, "kernel.release")).text, "");
    ADD_ITEM(sut, "processors", hardware_value(host, "cpu.sockets"), "CPU",
             is_client ? "Client" : "System Under Test",
             is_client ? "Load generation, file system client" : "Load generation, file system",
             hardware_value(host, "cpu.model"));
    add_note(sut, "memory-notes", "The %soperating system could use %s of memory.",
             is_client ? "client's " : "", memory.text);
    add_note(sut, "configuration-notes", "The load generator ran on %s (%s), under %s.",
             hardware_value(host, "name"), summary, hardware_value(host, "os"));
}

static void add_memory(json_object *sut, const char *description, double bytes, const char *count)
{
    const double gib = bytes / (double)GIB;
    ADD_ITEM(sut, "memory", format_number(gib, gib != floor(gib)).text, count, "V", description);
}

static void fill_memory(json_object *sut, json_object *host, bool is_client)
{
    const char *owner = is_client ? "Client: " : "";
    AUTO_JSON json_object *groups = js_new_array();
    hardware_group(js_get(host, "memory.dimms"), "size_bytes type speed_mt_per_s", groups);
    JS_EACH(group, groups) {
        const struct label speed =
            js_get(group, "first.speed_mt_per_s")
                ? label_of(" at %s MT/s", hardware_value(group, "first.speed_mt_per_s"))
                : label_of("%s", "");
        add_memory(
            sut,
            label_of("%s%s%s", owner, js_text_or(group, "first.type", "DIMM"), speed.text).text,
            js_number(group, "first.size_bytes"), hardware_value(group, "count"));
    }
    if (js_length(groups) == 0)
        add_memory(sut, label_of("%sUsable memory; modules unknown", owner).text,
                   js_number(host, "memory.total_bytes"), "1");
}

static void fill_hardware_tuning(json_object *sut, json_object *host)
{
    ADD_ITEM(sut, "hardware-tuning", "SMT", hardware_value(host, "cpu.smt"),
             label_of("%s threads on %s cores", hardware_value(host, "cpu.threads"),
                      hardware_value(host, "cpu.cores"))
                 .text);
    ADD_ITEM(sut, "hardware-tuning", "NUMA nodes",
             js_get(host, "numa_nodes")
                 ? label_of("%zu", js_length(js_get(host, "numa_nodes"))).text
                 : "unknown",
             "");
    ADD_ITEM(sut, "hardware-tuning", "BIOS version", hardware_value(host, "system.bios"), "");
}

static void fill_tuning(json_object *sut, json_object *host)
{
    JS_EACH_KEY(name, member, js_get(host, "vm"))
        ADD_ITEM(sut, "software-tuning", label_of("vm.%s", name).text, hardware_value(member, ""),
                 "");
    ADD_ITEM(sut, "software-tuning", "CPU governor", hardware_value(host, "cpu.governor"), "");
    ADD_ITEM(sut, "software-tuning", "Clock source", hardware_value(host, "kernel.clock_source"),
             "");
    ADD_ITEM(sut, "software-tuning", "Transparent huge pages",
             hardware_value(host, "kernel.transparent_hugepage"), "");
    if (js_text(host, "kernel.transparent_hugepage_defrag"))
        ADD_ITEM(sut, "software-tuning", "Transparent huge pages: defrag",
                 js_text(host, "kernel.transparent_hugepage_defrag"), "");
    add_note(sut, "software-tuning-notes", "Kernel command line: %s",
             hardware_value(host, "kernel.command_line"));
}

static void fill_vulnerabilities(json_object *sut, json_object *host)
{
    AUTO(strings) unaffected = {0};
    add_note(sut, "other-notes", "CPU vulnerabilities, as the kernel reports them:%s",
             js_first_member(js_get(host, "vulnerabilities")) ? "" : " unknown");
    JS_EACH_KEY(name, member, js_get(host, "vulnerabilities")) {
        const char *state = hardware_value(member, "");
        if (text_equal(state, "Not affected"))
            strings_add(&unaffected, name);
        else
            add_note(sut, "other-notes", "%s: %s", name, state);
    }
    AUTO_FREE char *list = strings_join(&unaffected, ", ");
    if (unaffected.count)
        add_note(sut, "other-notes", "Not affected: %s", list);
}

static const char *protection_in(struct devices devices)
{
    EACH(device, devices) {
        const char *level = text_or(device->level, protection_in(device->members));
        if (level)
            return level;
    }
    return NULL;
}

static void fill_drives(json_object *sut, struct devices stack, struct devices *listed)
{
    AUTO_JSON json_object *fresh = js_new_array();
    AUTO_JSON json_object *groups = js_new_array();
    const size_t before = listed->count;
    devices_list_drives(stack, listed);
    for (size_t i = before; i < listed->count; i++)
        js_append(fresh, fields_store(&device_fields, &listed->items[i]));
    hardware_group(fresh, "kind model firmware size_bytes pcie_link", groups);
    JS_EACH(group, groups) {
        AUTO(device) drive = {0};
        fields_load(&device_fields, js_get(group, "first"), &drive);
        const char *model = drive.kind == DEVICE_DRIVE ? text_or(drive.model, "unknown model")
                                                       : "Loop device on a file";
        AUTO_FREE char *details =
            xasprintf("%s%s%s%s%s", hardware_capacity(drive.size_bytes).text,
                      drive.firmware ? ", firmware " : "", text_or(drive.firmware, ""),
                      drive.pcie_link ? ", " : "", text_or(drive.pcie_link, ""));
        AUTO_FREE char *description = xasprintf("%s, %s", model, details);
        ADD_ITEM(sut, "bill-of-materials", hardware_value(group, "count"), "Drive", "unknown",
                 model, details);
        ADD_ITEM(sut, "storage", text_or(protection_in(stack), "none seen"), "unknown",
                 hardware_value(group, "count"), description);
    }
}

/* Follows the first member down, since the members of an array are nearly always alike. */
static void fill_dataflow(json_object *sut, const struct mount *mount)
{
    AUTO(strings) stages = {0};
    struct devices layer = mount->devices;
    strings_addf(&stages, "The load generator reads and writes files in %s, on %s",
                 or_unknown(mount->path), or_unknown(mount->type));
    if (layer.count == 0)
        strings_addf(&stages, "served by %s", or_unknown(mount->source));
    for (size_t count = layer.count; layer.count; count *= layer.count) {
        const struct device *first = layer.items;
        strings_addf(&stages, "over %s (%s)%s", or_unknown(first->name), hardware_kind(first).text,
                     count > 1 ? label_of(" and %zu more", count - 1).text : "");
        layer = first->members;
    }
    AUTO_FREE char *sentence = strings_join(&stages, ", ");
    add_note(sut, "dataflow", "%s.", sentence);
}

static bool has_row(json_object *sut, const char *list, const char *text)
{
    JS_EACH(item, js_get(sut, list))
        if (js_text_is(item, "text", text))
            return true;
    return false;
}

static void fill_export(json_object *sut, const struct mount *mount)
{
    AUTO(nfs_export) export = mount_nfs_export(mount);
    AUTO_FREE char *server = xasprintf("At %s", export.server);
    AUTO_FREE char *storage = xasprintf("NFS export %s", or_unknown(mount->source));
    AUTO_FREE char *link = xasprintf("To %s, on %s", or_unknown(mount->source), mount->mount_point);
    if (!has_row(sut, "bill-of-materials", server))
        ADD_ITEM(sut, "bill-of-materials", "1", "NFS server", "unknown", "unknown", server);
    if (!has_row(sut, "storage", storage))
        ADD_ITEM(sut, "storage", "unknown", "unknown", "1", storage);
    ADD_ITEM(sut, "transports", hardware_nfs_transport(&export).text, "unknown", link);
}

static void fill_mount_tuning(json_object *sut, const struct mount *mount)
{
    AUTO_FREE struct devices drives = {0};
    AUTO(strings) schedulers = {0};
    devices_list_drives(mount->devices, &drives);
    EACH(drive, drives)
        if (drive->scheduler)
            strings_add_once(&schedulers, drive->scheduler);
    ADD_ITEM(sut, "software-tuning", MOUNT_OPTIONS_ROW, or_unknown(mount->options),
             mount->mount_point);
    if (!isnan(mount_read_ahead_bytes(mount)))
        ADD_ITEM(sut, "software-tuning", "Read-ahead",
                 label_of("%.0f KiB", mount_read_ahead_bytes(mount) / KIB).text,
                 mount->mount_point);
    EACH(scheduler, schedulers)
        ADD_ITEM(sut, "software-tuning", "I/O scheduler", *scheduler, mount->mount_point);
}

static void fill_bucket(json_object *sut, const struct mount *mount)
{
    const struct bucket_facts *bucket = &mount->bucket;
    AUTO_FREE char *server = xasprintf("At %s", or_unknown(mount->source));
    AUTO_FREE char *storage = xasprintf("S3 bucket %s", bucket->name);
    if (!has_row(sut, "bill-of-materials", server)) {
        ADD_ITEM(sut, "bill-of-materials", "1", "S3 server", "unknown", or_unknown(bucket->server),
                 server);
        ADD_ITEM(sut, "transports", bucket->tls ? "S3 over HTTPS" : "S3 over HTTP", "unknown",
                 server);
    }
    if (!has_row(sut, "storage", storage))
        ADD_ITEM(sut, "storage", "unknown", "unknown", "1", storage);
    add_note(sut, "dataflow",
             "The load generator gets and puts objects under %s, with no file system or cache on "
             "the client.",
             or_unknown(mount->path));
}

static void fill_mount(json_object *sut, const struct mount *mount, struct devices *listed_drives)
{
    if (mount->bucket.name) {
        fill_bucket(sut, mount);
        return;
    }
    if (mount->mount_point && !has_row(sut, "software-tuning", mount->mount_point)) {
        fill_mount_tuning(sut, mount);
        if (mount_is_nfs(mount))
            fill_export(sut, mount);
    }
    fill_drives(sut, mount->devices, listed_drives);
    fill_dataflow(sut, mount);
    add_note(sut, "storage-notes", "%s was mounted with the options %s.",
             or_unknown(mount->mount_point), or_unknown(mount->options));
    if (mount->provisioned.format)
        add_note(sut, "filesystem-creation-notes",
                 "aiload provision made %s at %s with these commands:",
                 or_unknown(mount->mount_point), or_unknown(mount->provisioned.created_utc));
    EACH(command, mount->provisioned.commands)
        add_note(sut, "filesystem-creation-notes", "$ %s", *command);
}

static bool are_all_on_pcie(struct mounts mounts, struct devices drives)
{
    EACH(mount, mounts)
        if (!mount->devices.count)
            return false;
    EACH(drive, drives)
        if (!drive->pcie_link)
            return false;
    return drives.count > 0;
}

json_object *autofill_from_host(json_object *host)
{
    json_object *sut = js_new_object();
    if (!host)
        return sut;
    AUTO(mounts) mounts = {0};
    AUTO_FREE struct devices drives = {0};
    fields_load(&mounts_fields, js_get(host, "mounts"), &mounts);
    fill_machine(sut, host, mounts_are_remote(mounts));
    fill_memory(sut, host, mounts_are_remote(mounts));
    fill_hardware_tuning(sut, host);
    fill_tuning(sut, host);
    fill_vulnerabilities(sut, host);
    EACH(mount, mounts)
        fill_mount(sut, mount, &drives);
    if (are_all_on_pcie(mounts, drives)) {
        ADD_ITEM(sut, "transports", "N/A", "N/A", "The drives are attached by PCIe");
        ADD_ITEM(sut, "switches", "N/A", "N/A", "N/A", "N/A", "");
    }
    return sut;
}

#define REPLACED                                                                                   \
    "vendor product bill-of-materials software storage transports switches processors memory"

static bool has_row_named(json_object *rows, const char *name)
{
    JS_EACH(row, rows)
        if (claim_names(js_text_or(row, "name", ""), name))
            return true;
    return false;
}

/* A person's rows come first, and stand for the detected ones of their name. */
static json_object *merged_rows(json_object *own, json_object *found)
{
    json_object *items = js_copy(own);
    JS_EACH(item, found)
        if (!has_row_named(own, js_text_or(item, "name", "")))
            js_append(items, js_copy(item));
    return items;
}

json_object *autofill_merged(json_object *record)
{
    json_object *merged = autofill_from_host(js_get(record, "host"));
    json_object *sut = js_get(record, "sut");
    const bool is_complete = js_flag(sut, "complete");
    for (const struct sut_field *field = sut_fields; field->element; field++) {
        const char *element = field->element;
        json_object *own = js_get(sut, element);
        json_object *found =
            is_complete || text_is_one_of(element, REPLACED) ? NULL : js_get(merged, element);
        if (field->attributes && js_length(own))
            js_set(merged, element, merged_rows(own, found));
        else if (!field->attributes && js_text(own, ""))
            js_set_textf(merged, element, "%s%s%s", js_text(own, ""), found ? "\n" : "",
                         js_text_or(found, "", ""));
        else if (is_complete && !marks_were_empty(js_text(sut, MARKS_ELEMENT), element))
            json_object_object_del(merged, element);
    }
    return merged;
}

double autofill_memory_gib(json_object *item)
{
    return sut_cell_number(js_text_or(item, "size-gib", "")) *
           sut_cell_number(js_text_or(item, "instances", ""));
}
