#include "reports/sections/plan.h"

#include "config/base/json.h"
#include "reports/formats/document.h"
#include "reports/formats/text.h"
#include "reports/record/paths_text.h"

static struct label amount(json_object *need, const char *key)
{
    const double value = js_number(need, key);
    if (isnan(value))
        return label_of("no limit");
    return js_text_is(need, "unit", "bytes") ? format_size(value) : format_number(value, 0);
}

static void add_threads(xmlNode *section, json_object *plan)
{
    const double least = js_number(plan, "least_threads");
    const double most = js_number(plan, "most_threads");
    if (most > least)
        document_field(
            section, "Threads",
            "%.0f needed; slow storage keeps more ops in flight, and can take up to %.0f", least,
            most);
    else
        document_field(section, "Threads", "%.0f needed", least);
}

static void add_overview(xmlNode *section, json_object *plan)
{
    AUTO(stored_workload) workload = {0};
    stored_workload_load(&workload, js_get(plan, "workload"));
    json_object *loads = js_get(plan, "settings.loads");
    AUTO_FREE char *list = js_join(loads, " ");
    const char *metric = js_text(plan, "workload.metric");
    const double top = js_number(plan, "highest_load");
    document_field(section, "Workload", "%s, %s I/O, %s engine", js_text(plan, "workload.name"),
                   js_text(plan, "io"), js_text(plan, "engine"));
    AUTO(kind_paths) paths = {0};
    fields_load(&kind_paths_fields, js_get(plan, "paths"), &paths);
    AUTO_FREE char *words = paths_text(paths);
    document_field(section, "Paths", "%s", words);
    JS_EACH(reason, js_get(plan, "unshared"))
        document_field(section, "No shared ring", "%s", js_text_or(reason, "", ""));
    if (js_length(loads) > 20)
        document_field(section, "Loads", "%zu points from %.0f to %.0f %s", js_length(loads),
                       js_number(js_at(loads, 0), ""), top, metric);
    else if (js_length(loads))
        document_field(section, "Loads", "%s %s", list, metric);
    if (js_get(plan, "search"))
        document_field(section, "Search",
                       "up to %.0f %s (capped by %s); probes of %g s + %g s, confirmed for %g s + "
                       "%g s; the figures below are for the cap",
                       top, metric, js_text(plan, "search.capped_by"),
                       js_number(plan, "search.probe_warmup_s"),
                       js_number(plan, "search.probe_runtime_s"),
                       js_number(plan, "settings.warmup_s"), js_number(plan, "settings.runtime_s"));
    EACH_KIND(kind, workload.has)
        if (kind->describe)
            kind->describe(section, &workload);
    const double ops_per_s = top * js_number(plan, "workload.ops_per_s_per_job");
    document_field(section, "At the top", "%.0f %s, %s%.0f MB/s (10^6 bytes)", top, metric,
                   ops_per_s > 0 ? label_of("%.0f ops/s, ", ops_per_s).text : "",
                   top *
                       (js_number(plan, "workload.read_bytes_per_s_per_job") +
                        js_number(plan, "workload.write_bytes_per_s_per_job")) /
                       1e6);
    document_field(section, "Data set", "%s a job, %s in all, against %s of memory",
                   format_size(js_number(plan, "workload.dataset_bytes_per_job")).text,
                   format_size(js_number(plan, "dataset_bytes")).text,
                   format_size(js_number(plan, "memory_bytes")).text);
    document_field(section, "Expected time", "%s (%s of %s; %s of populating at 1 GB/s)",
                   format_duration(js_number(plan, "expected_seconds")).text,
                   format_duration(js_number(plan, "running_seconds")).text,
                   js_get(plan, "workload.checkpoint")
                       ? "warm-up, measuring and checkpoints at 1 GB/s"
                       : "warm-up and measuring",
                   format_duration(js_number(plan, "populating_seconds")).text);
    add_threads(section, plan);
    EACH_KIND(kind, workload.has)
        if (kind->describe_plan)
            kind->describe_plan(section, &workload, top);
}

static void add_needs(xmlNode *section, json_object *plan)
{
    xmlNode *table = document_table(section, "Resource|>Needed|>Available|Fits|Where");
    JS_EACH(need, js_get(plan, "needs")) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_text_cell(row, js_text(need, "resource"));
        document_cell(row, "%s", amount(need, "needed").text);
        document_cell(row, "%s", amount(need, "available").text);
        document_cell(row, js_flag(need, "fits") ? "yes" : "NO");
        document_text_cell(row, js_text(need, "where"));
    }
    document_paragraph(section, TONE_PLAIN,
                       js_flag(plan, "fits") ? "It fits." : "It does not fit.");
}

static void add_sets(xmlNode *section, json_object *sets)
{
    xmlNode *table = document_table(section, "Name|>Jobs|>Files|>Size|Mount");
    JS_EACH(set, sets) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_text_cell(row, js_text(set, "name"));
        document_number_cell(row, js_number(set, "jobs"), 0);
        document_number_cell(row, js_number(set, "files"), 0);
        document_cell(row, "%s", format_size(js_number(set, "bytes")).text);
        document_text_cell(row, js_text(set, "mount"));
    }
}

char *plan_report_text(json_object *plan)
{
    AUTO_TREE xmlNode *root = document_new("plan", "aiload plan");
    xmlNode *section = document_section(root, "plan", NULL);
    add_overview(section, plan);
    add_needs(section, plan);
    if (js_length(js_get(plan, "sets")))
        add_sets(document_section(root, "sets", "Data sets present"), js_get(plan, "sets"));
    return document_to_text(root);
}

static void add_cells(xmlNode *section, json_object *cells)
{
    xmlNode *table = document_table(section, ">Cell|Variant|>Repeat|State");
    JS_EACH(cell, cells) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_cell(row, "%zu", cell_index + 1);
        document_text_cell(row, js_text(cell, "label"));
        document_number_cell(row, js_number(cell, "repeat"), 0);
        document_text_cell(row, js_text(cell, "status"));
    }
}

static void add_method(xmlNode *section, json_object *sweep)
{
    json_object *settings = js_get(sweep, "settings");
    AUTO_FREE char *loads = js_join(js_get(settings, "loads"), " ");
    const bool sliced = js_get(settings, "until_percent") != NULL;
    const bool io_varies = ANY(JS_EACH(variant, js_get(sweep, "variants")), js_get(variant, "io"));
    JS_EACH(variant, sliced ? js_get(sweep, "variants") : NULL)
        document_field(section, variant_index ? "Variant" : "Reference", "%s",
                       js_text(variant, "label"));
    if (js_flag(settings, "search"))
        document_field(section, "Load", "each cell searches for its highest");
    else
        document_field(section, "Load", "%s", loads);
    document_field(section, sliced ? "Each slice" : "Each point", "%g s of warm-up, %g s measured",
                   js_number(settings, "warmup_s"), js_number(settings, "runtime_s"));
    document_field(
        section, "Data set", "%s a job%s",
        js_get(settings, "dataset_per_job_bytes")
            ? format_size(js_number(settings, "dataset_per_job_bytes")).text
            : "the full size for",
        io_varies ? "" : label_of(", with %s I/O", js_text_or(settings, "io", "buffered")).text);
    if (!sliced)
        add_cells(section, js_get(sweep, "cells"));
}

static void add_changes(xmlNode *section, json_object *changes)
{
    document_paragraph(section, TONE_PLAIN,
                       "These are set for a variant's turn, and restored after it:");
    xmlNode *table = document_table(section, "Variant|Tunable|Of|Now|Set to");
    JS_EACH(change, changes) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        const bool of_queue = text_starts_with(js_text_or(change, "name", ""), "queue/");
        document_text_cell(row, js_text(change, "variant"));
        document_text_cell(row, js_text(change, "name"));
        document_text_cell(
            row, js_text_or(change, "device", of_queue ? "the new device" : "the whole machine"));
        document_text_cell(row, js_text_or(change, "from", "-"));
        document_text_cell(row, js_text(change, "to"));
    }
}

/* Of a variant that shares a file system, only the mounting is its own. */
static void add_commands(xmlNode *section, json_object *sweep, const char *label,
                         json_object *commands)
{
    const char *sharer = NULL;
    JS_EACH(variant, js_get(sweep, "variants"))
        if (js_text_is(variant, "label", label))
            sharer = js_text(variant, "shares_with");
    if (sharer)
        document_paragraph(section, TONE_PLAIN,
                           "'%s' shares the file system and data set of '%s':", label, sharer);
    else
        document_paragraph(section, TONE_PLAIN, "'%s' is built with:", label);
    JS_EACH(command, commands)
        if (!sharer || text_starts_with(js_text_or(command, "", ""), "mount "))
            document_code(section, js_text(command, ""));
}

static struct label duration_of(json_object *sweep)
{
    const struct label limit = format_duration(js_number(sweep, "settings.time_limit_s"));
    const bool limited = js_get(sweep, "settings.time_limit_s") != NULL;
    if (js_get(sweep, "settings.until_percent"))
        return label_of("go on until every difference is known to \u00b1%g%%%s%s",
                        js_number(sweep, "settings.until_percent"), limited ? ", or for " : "",
                        limited ? limit.text : "");
    return label_of("take %s, plus populating%s%s",
                    format_duration(js_number(sweep, "expected_seconds")).text,
                    limited ? ", within " : "", limited ? limit.text : "");
}

char *plan_report_sweep(json_object *sweep)
{
    AUTO_TREE xmlNode *root = document_new("plan", "aiload sweep");
    xmlNode *section = document_section(root, "plan", NULL);
    add_method(section, sweep);
    JS_EACH_KEY(label, commands, js_get(sweep, "commands"))
        add_commands(section, sweep, label, commands);
    if (js_get(sweep, "teardown_commands"))
        document_paragraph(section, TONE_PLAIN, "Each file system is taken apart with:");
    JS_EACH(command, js_get(sweep, "teardown_commands"))
        document_code(section, js_text(command, ""));
    if (js_length(js_get(sweep, "changes")))
        add_changes(section, js_get(sweep, "changes"));
    JS_EACH(warning, js_get(sweep, "warnings"))
        document_paragraph(section, TONE_WARNING, "Warning: %s", js_text(warning, ""));
    document_paragraph(section, TONE_PLAIN,
                       "It would %s. Nothing was changed; add --execute to run it.",
                       duration_of(sweep).text);
    return document_to_text(root);
}
