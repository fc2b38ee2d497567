#include "reports/sections/workload.h"

#include "config/base/json.h"
#include "reports/formats/document.h"

/* "2000 of 40 KiB to 100 KiB, shared by the component" */
static void add_files(xmlNode *row, json_object *component)
{
    json_object *files = js_get(component, "files");
    const double least = js_number(files, "min_bytes");
    const double most = js_number(files, "max_bytes");
    AUTO(strings) parts = {0};
    strings_addf(&parts, "%.0f of %s%s", js_number(files, "count"), format_size(least).text,
                 most > least ? label_of(" to %s", format_size(most).text).text : "");
    if (js_count(files, "deviation_bytes"))
        strings_addf(&parts, "deviation %s", format_size(js_number(files, "deviation_bytes")).text);
    strings_add(&parts, js_text_is(component, "shared_by", "component") ? "for its streams together"
                        : js_text(component, "shared_by") ? "from each job, shared by all"
                                                          : "for each stream");
    if (js_count(files, "compress_percent"))
        strings_addf(&parts, "%.0f%% compressible", js_number(files, "compress_percent"));
    if (js_text_is(component, "cache", "drop"))
        strings_add(&parts, "evicted once read");
    AUTO_FREE char *text = strings_join(&parts, ", ");
    document_text_cell(row, text);
}

/* "90% read of 256 KiB; 10% write of 4 KiB, sync each" */
static void add_mix(xmlNode *row, json_object *component)
{
    AUTO(strings) parts = {0};
    JS_EACH(op, js_get(component, "ops")) {
        const bool syncs = js_text(op, "sync") && !js_text_is(op, "sync", "never");
        strings_addf(&parts, "%.4g%% %s%s%s%s", js_number(op, "percent"),
                     js_text_or(op, "kind", "unknown"),
                     js_get(op, "size_bytes")
                         ? label_of(" of %s", format_size(js_number(op, "size_bytes")).text).text
                         : "",
                     syncs ? ", sync " : "", syncs ? js_text(op, "sync") : "");
    }
    AUTO_FREE char *text = strings_join(&parts, "; ");
    document_text_cell(row, text);
}

static void add_totals(xmlNode *section, json_object *workload)
{
    document_field(
        section, "One job",
        "%.0f stream%s; %g paced ops/s; %.4g MB/s read and %.4g MB/s written (10^6 bytes)",
        js_number(workload, "streams_per_job"), plural(js_count(workload, "streams_per_job")),
        js_number(workload, "ops_per_s_per_job"),
        js_number(workload, "read_bytes_per_s_per_job") / 1e6,
        js_number(workload, "write_bytes_per_s_per_job") / 1e6);
    document_field(section, "Its files", "%s as run, and %s as defined",
                   format_size(js_number(workload, "dataset_bytes_per_job")).text,
                   format_size(js_number(workload, "full_dataset_bytes_per_job")).text);
    document_field(section, "A valid point",
                   "achieves %g%% of the rate overall and %g%% in each stream, with its components "
                   "within %g points of each other",
                   js_number(workload, "limits.overall-rate"),
                   js_number(workload, "limits.stream-rate"),
                   js_number(workload, "limits.balance"));
}

void workload_describe(xmlNode *root, const struct record *record)
{
    json_object *workload = js_get(record->tree, "workload");
    if (record->workload.built_in || !record_kinds[record->kind].has_score ||
        !js_length(js_get(workload, "components")))
        return;
    xmlNode *section = document_section(root, "workload", "Custom Workload");
    document_paragraph(section, TONE_PLAIN,
                       "%s is the tester's own workload, so its figures compare only with other "
                       "runs of it. result.json holds its definition.",
                       or_unknown(record->workload.name));
    add_totals(section, workload);
    xmlNode *table = document_table(section, "Component|>Streams|>Ops/s of each|Files|Ops");
    JS_EACH(component, js_get(workload, "components")) {
        const double rate = js_number(component, "ops_per_s");
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_text_cell(row, js_text(component, "name"));
        document_number_cell(row, js_number(component, "instances"), 0);
        document_text_cell(row, rate > 0 ? label_of("%g", rate).text : "on demand");
        add_files(row, component);
        add_mix(row, component);
    }
}
