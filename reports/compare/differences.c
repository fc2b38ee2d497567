#include "reports/compare/differences.h"

#include <xxhash.h>

#include "reports/system/hardware.h"

static void copy_fact(json_object *facts, const char *name, json_object *object, const char *path)
{
    if (js_get(object, path))
        js_set_text(facts, name, hardware_value(object, path));
}

static void add_storage_facts(json_object *facts, json_object *mount)
{
    static const char *const of_drive[][2] = {{"drive model", "model"},
                                              {"drive firmware", "firmware"},
                                              {"scheduler", "scheduler"},
                                              {"write cache", "write_cache"}};
    json_object *top = js_at(js_get(mount, "devices"), 0);
    AUTO_JSON json_object *drives = js_new_array();
    hardware_drives(js_get(mount, "devices"), drives);
    copy_fact(facts, "file system", mount, "type");
    copy_fact(facts, "mount options", mount, "options");
    if (js_get(mount, "xfs"))
        js_set_textf(facts, "XFS stripe unit/width", "%s/%s",
                     format_size(js_number(mount, "xfs.stripe_unit_bytes")).text,
                     format_size(js_number(mount, "xfs.stripe_width_bytes")).text);
    if (top)
        js_set_textf(facts, "device", "%s, %zu drive%s", hardware_kind(top).text, js_length(drives),
                     plural(js_length(drives)));
    copy_fact(facts, "read-ahead bytes", hardware_read_ahead(mount), "");
    AUTO_FREE char *limits = hardware_io_limits(mount);
    if (top)
        js_set_text(facts, "cgroup I/O limits", limits ? limits : "none");
    for (size_t i = 0; i < COUNT_OF(of_drive); i++)
        copy_fact(facts, of_drive[i][0], js_at(drives, 0), of_drive[i][1]);
    JS_EACH(command, js_get(mount, "provisioned.commands")) {
        const char *line = js_text_or(command, "", "");
        if (text_starts_with(line, "mkfs.") && strrchr(line, ' ')) /* less the device's name */
            js_set_textf(facts, "mkfs", "%.*s", (int)(strrchr(line, ' ') - line), line);
    }
}

static void add_mounts(json_object *host, struct strings *kinds)
{
    JS_EACH(mount, js_get(host, "mounts")) {
        AUTO_FREE char *kind =
            xasprintf("%s (%s; read-ahead %s)", hardware_value(mount, "type"),
                      hardware_value(mount, "options"),
                      format_size(js_number(hardware_read_ahead(mount), "")).text);
        strings_add_once(kinds, kind);
    }
}

/* The first mount is described in full; any that is unlike it, on any client, by its options. */
static void add_other_mounts(json_object *facts, json_object *run)
{
    AUTO_STRINGS struct strings kinds = {0};
    add_mounts(js_get(run, "host"), &kinds);
    JS_EACH(client, js_get(run, "clients"))
        add_mounts(js_get(client, "host"), &kinds);
    AUTO_FREE char *others =
        kinds.count > 1 ? strings_join(&(struct strings){kinds.items + 1, kinds.count - 1}, "; ")
                        : xstrdup("like the first");
    if (kinds.count)
        js_set_text(facts, "other mounts", others);
}

static json_object *system_facts(json_object *run)
{
    static const char *const paths[][2] = {
        {"kernel", "host.kernel.release"},
        {"kernel command line", "host.kernel.command_line"},
        {"OS", "host.os"},
        {"system", "host.system.model"},
        {"CPU", "host.cpu.model"},
        {"CPU threads", "host.cpu.threads"},
        {"governor", "host.cpu.governor"},
        {"memory bytes", "host.memory.total_bytes"},
        {"huge pages", "host.kernel.transparent_hugepage"},
        {"huge page defrag", "host.kernel.transparent_hugepage_defrag"},
        {"clock source", "host.kernel.clock_source"},
        {"NUMA nodes used", "numa.nodes"},
        {"aiload", "version"},
    };
    json_object *facts = js_new_object();
    add_storage_facts(facts, js_at(js_get(run, "host.mounts"), 0));
    add_other_mounts(facts, run);
    if (js_get(run, "settings.mounts"))
        js_set_textf(facts, "mounts", "%zu", js_length(js_get(run, "settings.mounts")));
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        copy_fact(facts, paths[i][0], run, paths[i][1]);
    AUTO_STRINGS struct strings names = {0};
    js_keys(js_get(run, "host.vm"), &names);
    for (size_t i = 0; i < names.count; i++)
        copy_fact(facts, label_of("vm.%s", names.items[i]).text, js_get(run, "host.vm"),
                  names.items[i]);
    return facts;
}

static json_object *method_facts(json_object *run)
{
    const char *source = js_text(run, "workload.source");
    json_object *facts = js_new_object();
    copy_fact(facts, "workload", run, "workload.name");
    if (source)
        js_set_textf(facts, "workload's definition", "%08x", XXH32(source, strlen(source), 0));
    copy_fact(facts, "engine", run, "engine");
    if (js_text(run, "engine"))
        js_set_textf(facts, "number of clients", "%zu", MAX(js_length(js_get(run, "clients")), 1));
    copy_fact(facts, "I/O mode", run, "io");
    copy_fact(facts, "verifying", run, "settings.verify");
    if (js_get(run, "workload.dataset_bytes_per_job"))
        js_set_text(facts, "data set size",
                    format_size(js_number(run, "workload.dataset_bytes_per_job")).text);
    if (js_get(run, "settings.runtime_s"))
        js_set_textf(facts, "timing", "%g s of warm-up and %g s measured",
                     js_number(run, "settings.warmup_s"), js_number(run, "settings.runtime_s"));
    AUTO_FREE char *loads = js_join(js_get(run, "settings.loads"), " ");
    if (*loads)
        js_set_text(facts, "ladder", loads);
    return facts;
}

/* {fact: [[its values in variant 0], [in variant 1], ...]} */
static json_object *gather(json_object *groups, json_object *(*facts_of)(json_object *run))
{
    json_object *table = js_new_object();
    JS_EACH(group, groups) {
        JS_EACH(run, js_get(group, "runs")) {
            AUTO_JSON json_object *facts = facts_of(run);
            AUTO_STRINGS struct strings names = {0};
            js_keys(facts, &names);
            for (size_t i = 0; i < names.count; i++) {
                json_object *row = json_object_object_get(table, names.items[i]);
                row = row ? row : js_set(table, names.items[i], js_new_array());
                while (js_length(row) < js_length(groups))
                    js_append(row, js_new_array());
                js_append(js_at(row, group_index),
                          js_copy(json_object_object_get(facts, names.items[i])));
            }
        }
    }
    return table;
}

static void add_distinct(json_object *values, struct strings *distinct)
{
    JS_EACH(value, values)
        strings_add_once(distinct, js_text(value, ""));
}

static json_object *differing(json_object *groups, json_object *(*facts_of)(json_object *run))
{
    AUTO_JSON json_object *table = gather(groups, facts_of);
    AUTO_STRINGS struct strings names = {0};
    js_keys(table, &names);
    json_object *differences = js_new_array();
    for (size_t i = 0; i < names.count; i++) {
        AUTO_STRINGS struct strings all = {0};
        AUTO_JSON json_object *difference = js_new_object();
        js_set_text(difference, "what", names.items[i]);
        json_object *texts = js_set(difference, "values", js_new_array());
        JS_EACH(values, json_object_object_get(table, names.items[i])) {
            AUTO_STRINGS struct strings own = {0};
            add_distinct(values, &own);
            add_distinct(values, &all);
            AUTO_FREE char *text = strings_join(&own, " or ");
            js_append(texts, own.count ? js_new_text(text) : NULL);
        }
        if (all.count > 1)
            js_append(differences, json_object_get(difference));
    }
    return differences;
}

json_object *differences_of_systems(json_object *groups)
{
    return differing(groups, system_facts);
}

static void warn_of_method(json_object *warnings, json_object *groups, json_object *difference)
{
    AUTO_STRINGS struct strings parts = {0};
    JS_EACH(value, js_get(difference, "values"))
        if (value)
            strings_addf(&parts, "%s: %s", js_text(js_at(groups, value_index), "label"),
                         js_text(value, ""));
    AUTO_FREE char *list = strings_join(&parts, "; ");
    js_append_textf(warnings, "NOT LIKE FOR LIKE: the %s differs (%s).",
                    js_text(difference, "what"), list);
}

/* Notes the variant under each of its remarks, so that one which all share is said once. */
static void gather_remarks(json_object *labels_by_remark, json_object *group)
{
    AUTO_STRINGS struct strings remarks = {0};
    JS_EACH(run, js_get(group, "runs")) {
        if (js_text_is(run, "kind", "import"))
            strings_add_once(&remarks,
                             "It was imported, so its engine, data set and system are unknown, and "
                             "it may not come from aiload's emulation at all.");
        if (!js_text_is(run, "status", "complete"))
            strings_add_once(&remarks, "A run is not complete, so its score may be too low.");
        if (js_text_is(run, "kind", "run") &&
            js_number(run, "workload.dataset_bytes_per_job") <
                js_number(run, "workload.full_dataset_bytes_per_job"))
            strings_add_once(
                &remarks,
                "The data set was shrunken, so caches below the file system may have served it.");
        JS_EACH(warning, js_get(run, "warnings"))
            strings_add_once(&remarks, js_text_or(warning, "", ""));
    }
    for (size_t i = 0; i < remarks.count; i++) {
        json_object *labels = json_object_object_get(labels_by_remark, remarks.items[i]);
        js_append(labels ? labels : js_set(labels_by_remark, remarks.items[i], js_new_array()),
                  js_copy(js_get(group, "label")));
    }
}

json_object *differences_warnings(json_object *groups)
{
    AUTO_JSON json_object *differences = differing(groups, method_facts);
    json_object *warnings = js_new_array();
    JS_EACH(difference, differences)
        warn_of_method(warnings, groups, difference);
    AUTO_JSON json_object *labels_by_remark = js_new_object();
    AUTO_STRINGS struct strings remarks = {0};
    JS_EACH(group, groups)
        gather_remarks(labels_by_remark, group);
    js_keys(labels_by_remark, &remarks);
    for (size_t i = 0; i < remarks.count; i++) {
        json_object *labels = json_object_object_get(labels_by_remark, remarks.items[i]);
        AUTO_FREE char *list = js_join(labels, ", ");
        js_append_textf(warnings, "%s: %s",
                        js_length(labels) == js_length(groups) ? "Every variant" : list,
                        remarks.items[i]);
    }
    return warnings;
}
