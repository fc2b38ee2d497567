#include "reports/sections/sections.h"

/* "2000 of 40 KiB to 100 KiB, shared by the component" */
static void add_files(xmlNode *row, const struct stored_component *component)
{
    const struct stored_files *files = &component->files;
    AUTO(strings) parts = {0};
    strings_addf(&parts, "%.0f of %s%s", files->count, format_size(files->min_bytes).text,
                 files->max_bytes > files->min_bytes
                     ? label_of(" to %s", format_size(files->max_bytes).text).text
                     : "");
    if (files->deviation_bytes > 0)
        strings_addf(&parts, "deviation %s", format_size(files->deviation_bytes).text);
    if (!component->shared_by)
        strings_add(&parts, "for each stream");
    else if (text_equal(component->shared_by, "component"))
        strings_add(&parts, "for its streams together");
    else
        strings_add(&parts, "from each job, shared by all");
    if (files->compress_percent > 0)
        strings_addf(&parts, "%.0f%% compressible", files->compress_percent);
    if (text_equal(component->cache, "drop"))
        strings_add(&parts, "evicted once read");
    AUTO_FREE char *text = strings_join(&parts, ", ");
    document_text_cell(row, text);
}

/* "90% read of 256 KiB; 10% write of 4 KiB, sync each" */
static void add_mix(xmlNode *row, const struct stored_component *component)
{
    AUTO(strings) parts = {0};
    EACH(op, component->ops) {
        const bool syncs = op->sync && !text_equal(op->sync, "never");
        strings_addf(&parts, "%.4g%% %s%s%s%s", op->percent, or_unknown(op->kind),
                     op->size_bytes > 0 ? label_of(" of %s", format_size(op->size_bytes).text).text
                                        : "",
                     syncs ? ", sync " : "", syncs ? op->sync : "");
    }
    AUTO_FREE char *text = strings_join(&parts, "; ");
    document_text_cell(row, text);
}

static void add_totals(xmlNode *section, const struct stored_workload *workload)
{
    document_field(
        section, "One job",
        "%.0f stream%s; %g paced ops/s; %.4g MB/s read and %.4g MB/s written (10^6 bytes)",
        workload->streams_per_job, workload->streams_per_job == 1 ? "" : "s",
        workload->ops_per_s_per_job, workload->read_bytes_per_s_per_job / 1e6,
        workload->write_bytes_per_s_per_job / 1e6);
    document_field(section, "Its files", "%s as run, and %s as defined",
                   format_size(workload->dataset_bytes_per_job).text,
                   format_size(workload->full_dataset_bytes_per_job).text);
    document_field(section, "A valid point",
                   "achieves %g%% of the rate overall and %g%% in each stream, with its components "
                   "within %g points of each other",
                   workload->limits.overall_rate, workload->limits.stream_rate,
                   workload->limits.balance);
}

void workload_describe(xmlNode *root, const struct record *record)
{
    const struct stored_workload *workload = &record->workload;
    if (workload->built_in || record->kind == KIND_BASELINE || record->lead->is_a_task ||
        record->lead->has_own_mix || !workload->components.count)
        return;
    xmlNode *section = document_section(root, "workload", "Custom Workload");
    document_paragraph(section, TONE_PLAIN,
                       "%s is the tester's own workload, so its figures compare only with other "
                       "runs of it. result.json holds its definition.",
                       or_unknown(workload->name));
    add_totals(section, workload);
    xmlNode *table = document_table(section, "Component|>Streams|>Ops/s of each|Files|Ops");
    EACH(component, workload->components) {
        const double rate = component->ops_per_s;
        xmlNode *row = document_named_row(table, component->name);
        document_number_cell(row, component->instances, 0);
        document_text_cell(row, rate > 0 ? label_of("%g", rate).text : "on demand");
        add_files(row, component);
        add_mix(row, component);
    }
}
