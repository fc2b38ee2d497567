#include "reports/compare/differences.h"

#include <xxhash.h>

#include "config/base/json.h"
#include "reports/record/paths.h"
#include "reports/system/hardware.h"

static void add_fact(json_object *facts, const char *name, const char *text)
{
    if (text)
        js_set_text(facts, name, text);
}

static void copy_fact(json_object *facts, const char *name, json_object *object, const char *path)
{
    if (js_get(object, path))
        js_set_text(facts, name, hardware_value(object, path));
}

static void add_storage_facts(json_object *facts, const struct mount *mount)
{
    AUTO_FREE struct devices drives = {0};
    devices_list_drives(mount->devices, &drives);
    add_fact(facts, "file system", mount->type);
    add_fact(facts, "mount options", mount->options);
    add_fact(facts, "export", mount_is_nfs(mount) ? mount->source : NULL);
    if (text_equal(mount->type, "xfs"))
        js_set_textf(facts, "XFS stripe unit/width", "%s/%s",
                     format_size((double)mount->xfs.stripe_unit_bytes).text,
                     format_size((double)mount->xfs.stripe_width_bytes).text);
    if (drives.count)
        js_set_textf(facts, "device", "%s, %zu drive%s",
                     hardware_kind(&mount->devices.items[0]).text, drives.count,
                     plural(drives.count));
    if (!isnan(mount_read_ahead_bytes(mount)))
        js_set_textf(facts, "read-ahead bytes", "%.0f", mount_read_ahead_bytes(mount));
    if (drives.count) {
        AUTO_FREE char *limits = mount_io_limits(mount);
        add_fact(facts, "cgroup I/O limits", text_or(limits, "none"));
        add_fact(facts, "drive model", drives.items[0].model);
        add_fact(facts, "drive firmware", drives.items[0].firmware);
        add_fact(facts, "scheduler", drives.items[0].scheduler);
        add_fact(facts, "write cache", drives.items[0].write_cache);
    }
    EACH(line, mount->provisioned.commands)
        if (text_starts_with(*line, "mkfs.") && strrchr(*line, ' ')) /* less the device's name */
            js_set_textf(facts, "mkfs", "%.*s", (int)(strrchr(*line, ' ') - *line), *line);
}

static void add_mounts(struct mounts mounts, struct strings *kinds)
{
    EACH(mount, mounts) {
        AUTO_FREE char *kind =
            xasprintf("%s (%s; read-ahead %s)", or_unknown(mount->type), or_unknown(mount->options),
                      format_size(mount_read_ahead_bytes(mount)).text);
        strings_add_once(kinds, kind);
    }
}

/* The first mount is described in full; any that is unlike it, on any client, by its options. */
static void add_other_mounts(json_object *facts, const struct record *run)
{
    AUTO(strings) kinds = {0};
    add_mounts(run->host.mounts, &kinds);
    EACH(client, run->clients)
        add_mounts(client->host.mounts, &kinds);
    AUTO_FREE char *others =
        kinds.count > 1 ? strings_join(&(struct strings){kinds.items + 1, kinds.count - 1}, "; ")
                        : xstrdup("like the first");
    if (kinds.count)
        js_set_text(facts, "other mounts", others);
}

static json_object *system_facts(const struct record *run)
{
    static const char *const paths[][2] = {
        {"kernel", "host.kernel.release"},
        {"kernel command line", "host.kernel.command_line"},
        {"OS", "host.os"},
        {"system", "host.system.model"},
        {"BIOS", "host.system.bios"},
        {"CPU", "host.cpu.model"},
        {"CPU threads", "host.cpu.threads"},
        {"governor", "host.cpu.governor"},
        {"memory bytes", "host.memory.total_bytes"},
        {"huge pages", "host.kernel.transparent_hugepage"},
        {"huge page defrag", "host.kernel.transparent_hugepage_defrag"},
        {"clock source", "host.kernel.clock_source"},
        {"NUMA nodes used", "numa.nodes"},
        {"aiload", "version"}};
    json_object *facts = js_new_object();
    if (run->host.mounts.count)
        add_storage_facts(facts, &run->host.mounts.items[0]);
    add_other_mounts(facts, run);
    if (js_get(run->tree, "settings.mounts"))
        js_set_textf(facts, "mounts", "%zu", js_length(js_get(run->tree, "settings.mounts")));
    EACH_IN_ARRAY(path, paths)
        copy_fact(facts, (*path)[0], run->tree, (*path)[1]);
    JS_EACH_KEY(name, member, js_get(run->tree, "host.vm"))
        copy_fact(facts, label_of("vm.%s", name).text, js_get(run->tree, "host.vm"), name);
    JS_EACH_KEY(name, value, js_get(run->tree, "tuned"))
        if (!text_is_one_of(name, "queue/scheduler queue/read_ahead_kb")) /* the mount has those */
            add_fact(facts, name, js_text(value, ""));
    return facts;
}

static json_object *method_facts(const struct record *run)
{
    const char *source = run->workload.source;
    json_object *facts = js_new_object();
    copy_fact(facts, "workload", run->tree, "workload.name");
    if (source)
        js_set_textf(facts, "workload's definition", "%08x", XXH32(source, strlen(source), 0));
    copy_fact(facts, "engine", run->tree, "engine");
    AUTO_FREE char *paths = record_paths_text(run);
    add_fact(facts, "path to the kernel", paths);
    if (run->engine)
        js_set_textf(facts, "number of clients", "%zu", MAX(run->clients.count, 1));
    copy_fact(facts, "I/O mode", run->tree, "io");
    const struct stored_training *training = &run->workload.training;
    if (text_equal(run->io, "buffered"))
        js_set_text(facts, "use of the page cache", record_drops_cache(run) ? "dropped" : "kept");
    if (run->io)
        js_set_text(facts, "metadata cache", run->settings.cold_metadata ? "cold" : "warm");
    if (training->batch) {
        js_set_textf(facts, "accelerator", "%s, %g ms a step",
                     text_or(training->accelerator, "unnamed"), 1000 * training->compute_s);
        js_set_textf(facts, "loader", "%" PRIu64 " readers, prefetch %" PRIu64, training->readers,
                     training->prefetch);
        js_set_textf(facts, "checkpoint",
                     run->workload.checkpoint.size_bytes ? "%s every %g s" : "none",
                     format_size((double)run->workload.checkpoint.size_bytes).text,
                     run->workload.checkpoint.every_s);
    }
    copy_fact(facts, "verifying", run->tree, "settings.verify");
    if (!isnan(run->workload.dataset_bytes_per_job))
        js_set_text(facts, "data set size", format_size(run->workload.dataset_bytes_per_job).text);
    if (!isnan(run->settings.runtime_s))
        js_set_textf(facts, "timing", "%g s of warm-up and %g s measured", run->settings.warmup_s,
                     run->settings.runtime_s);
    AUTO_FREE char *loads = js_join(js_get(run->tree, "settings.loads"), " ");
    if (*loads)
        js_set_text(facts, "ladder", loads);
    return facts;
}

json_object *differences_facts(const struct record *run)
{
    json_object *facts = system_facts(run);
    AUTO_JSON json_object *of_method = method_facts(run);
    JS_EACH_KEY(name, value, of_method)
        js_set(facts, name, json_object_get(value));
    return facts;
}

/* {fact: [[its values in variant 0], [in variant 1], ...]} */
static json_object *gather(struct groups groups, json_object *(*facts_of)(const struct record *run))
{
    json_object *table = js_new_object();
    EACH(group, groups) {
        EACH(entry, group->runs) {
            const struct record *run = *entry;
            AUTO_JSON json_object *facts = facts_of(run);
            JS_EACH_KEY(name, member, facts) {
                json_object *row = js_list(table, name);
                while (js_length(row) < groups.count)
                    js_append(row, js_new_array());
                js_append(js_at(row, (size_t)(group - groups.items)), js_copy(member));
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

static json_object *differing(struct groups groups,
                              json_object *(*facts_of)(const struct record *run))
{
    AUTO_JSON json_object *table = gather(groups, facts_of);
    json_object *differences = js_new_array();
    JS_EACH_KEY(name, member, table) {
        AUTO(strings) all = {0};
        AUTO_JSON json_object *difference = js_new_object();
        js_set_text(difference, "what", name);
        json_object *texts = js_set(difference, "values", js_new_array());
        JS_EACH(values, member) {
            AUTO(strings) own = {0};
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

static bool is_io_mode(json_object *difference)
{
    return js_text_is(difference, "what", "I/O mode");
}

json_object *differences_of_systems(struct groups groups, bool io_varies)
{
    json_object *differences = differing(groups, system_facts);
    AUTO_JSON json_object *of_method = io_varies ? differing(groups, method_facts) : NULL;
    JS_EACH(difference, of_method)
        if (is_io_mode(difference))
            js_append(differences, json_object_get(difference));
    return differences;
}

static void warn_of_method(json_object *warnings, struct groups groups, json_object *difference)
{
    AUTO(strings) parts = {0};
    JS_EACH(value, js_get(difference, "values"))
        if (value)
            strings_addf(&parts, "%s: %s", groups.items[value_index].label, js_text(value, ""));
    AUTO_FREE char *list = strings_join(&parts, "; ");
    js_append_textf(warnings, NOT_ALIKE ": the %s differs (%s).", js_text(difference, "what"),
                    list);
}

/* Notes the variant under each of its remarks, so that one which all share is said once. */
static void gather_remarks(json_object *labels_by_remark, const struct group *group)
{
    AUTO(strings) remarks = {0};
    EACH(entry, group->runs) {
        const struct record *run = *entry;
        if (run->published.score)
            strings_add_once(&remarks,
                             "Its figures are the licensed benchmark's, whose ops aiload only "
                             "approximates, so equal storage need not give equal figures.");
        else if (run->kind == KIND_IMPORT)
            strings_add_once(&remarks,
                             "It was imported, so its engine, data set and system are unknown, and "
                             "it may not come from aiload's emulation at all.");
        if (run->status != RECORD_COMPLETE)
            strings_add_once(&remarks, "A run is not complete, so its score may be too low.");
        if (run->kind == KIND_RUN &&
            run->workload.dataset_bytes_per_job < run->workload.full_dataset_bytes_per_job)
            strings_add_once(
                &remarks,
                "The data set was shrunken, so caches below the file system may have served it.");
        EACH(warning, run->warnings)
            strings_add_once(&remarks, *warning);
    }
    EACH(remark, remarks)
        js_append(js_list(labels_by_remark, *remark), js_new_text(group->label));
}

json_object *differences_warnings(struct groups groups, bool io_varies)
{
    AUTO_JSON json_object *differences = differing(groups, method_facts);
    json_object *warnings = js_new_array();
    JS_EACH(difference, differences)
        if (!io_varies || !is_io_mode(difference))
            warn_of_method(warnings, groups, difference);
    AUTO_JSON json_object *labels_by_remark = js_new_object();
    EACH(group, groups)
        gather_remarks(labels_by_remark, group);
    JS_EACH_KEY(remark, member, labels_by_remark) {
        json_object *labels = member;
        AUTO_FREE char *list = js_join(labels, ", ");
        js_append_textf(warnings, "%s: %s",
                        js_length(labels) == groups.count ? "Every variant" : list, remark);
    }
    return warnings;
}
