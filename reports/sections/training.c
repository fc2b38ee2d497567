#include "reports/sections/training.h"

#include "config/base/json.h"
#include "reports/formats/document.h"
#include "reports/record/sizing.h"
#include "reports/sections/curves.h"

void training_describe_model(xmlNode *section, json_object *workload)
{
    json_object *training = js_get(workload, "training");
    json_object *checkpoint = js_get(workload, "checkpoint");
    if (!training)
        return;
    document_field(
        section, "Accelerator",
        "%s%sa step of %g ms on %.0f sample%s of %s, which takes %.1f MB/s (10^6 bytes)",
        js_text_or(training, "accelerator", ""), js_text(training, "accelerator") ? ": " : "",
        1000 * js_number(training, "compute_s"), js_number(training, "batch"),
        plural(js_count(training, "batch")), format_size(js_number(training, "sample_bytes")).text,
        js_number(training, "demand_bytes_per_s") / 1e6);
    document_field(section, "Loader",
                   "%.0f readers and a prefetch of %.0f batches, over %.0f file%s, for each "
                   "accelerator; %g%% utilisation passes",
                   js_number(training, "readers"), js_number(training, "prefetch"),
                   js_number(training, "files_per_job"),
                   plural(js_count(training, "files_per_job")),
                   js_number(workload, "limits.utilisation"));
    if (checkpoint)
        document_field(section, "Checkpoint", "%s every %s, keeping %.0f",
                       format_size(js_number(checkpoint, "size_bytes")).text,
                       format_duration(js_number(checkpoint, "every_s")).text,
                       js_number(checkpoint, "keep"));
}

static void add_utilisation(struct chart *chart, const char *name, struct points points)
{
    if (points.count)
        chart_series(chart, name);
    EACH(point, points)
        chart_mark(chart, (double)point->load, point->training.utilisation, !point->valid);
}

void training_draw(xmlNode *section, const struct record *record)
{
    if (!record->workload.training.batch || record->points.count + record->probes.count == 0)
        return;
    AUTO_FREE struct points probes = sizing_probes_by_load(record);
    struct chart chart = curves_new(record_metric(record), "Utilisation (%)");
    chart.is_percent = true;
    chart.limit = js_number(record->tree, "workload.limits.utilisation");
    add_utilisation(&chart, probes.count ? "confirming" : "", record->points);
    add_utilisation(&chart, "probes", probes);
    chart_draw(&chart, document_figure(section, "Utilisation against accelerators"));
}

static void add_checkpoints(xmlNode *section, const struct record *record)
{
    xmlNode *table = document_table(
        section,
        ">Load|>Checkpoints|>Size|>Stall (s)|>Longest (s)|>Save MB/s|>Restore (s)|>Goodput");
    EACH(point, record->points) {
        const struct checkpoint_figures *checkpoint = &point->checkpoint;
        xmlNode *row = document_row(table, point->valid ? TONE_PLAIN : TONE_WARNING);
        document_number_cell(row, point->load, 0);
        document_number_cell(row, checkpoint->count, 0);
        document_text_cell(row, format_size((double)checkpoint->bytes).text);
        document_number_cell(row, checkpoint->seconds, 3);
        document_number_cell(row, checkpoint->max_seconds, 3);
        document_number_cell(row, (double)checkpoint->bytes / checkpoint->seconds / 1e6, 0);
        document_number_cell(row, checkpoint->restore_seconds, 3);
        document_text_cell(row, format_percent(checkpoint->goodput / 100).text);
    }
    document_paragraph(
        section, TONE_NOTE,
        "Goodput is the part of a long run that goes on steps, with a checkpoint "
        "every %s. All other figures leave their time out, but readers refill their queues in it.",
        format_duration(record->workload.checkpoint.every_s).text);
}

void training_add_tables(xmlNode *section, const struct record *record)
{
    if (!record->workload.training.batch || !record->points.count)
        return;
    xmlNode *table =
        document_table(section, ">Load|>Utilisation|>Steps|>Samples/s|>Read MB/s|>Files/s|>Mean "
                                "stall (ms)|>p99 stall (ms)|>Cache share|Valid");
    EACH(point, record->points) {
        xmlNode *row = document_row(table, point->valid ? TONE_PLAIN : TONE_WARNING);
        document_number_cell(row, point->load, 0);
        document_text_cell(row, format_percent(point->training.utilisation / 100).text);
        document_number_cell(row, point->training.steps, 0);
        document_number_cell(row, point->training.samples_per_s, 1);
        document_number_cell(row, point->read_bytes_per_s / 1e6, 1);
        document_number_cell(row, point->files_per_s, 1);
        document_number_cell(row, point->training.stall_ms.mean, 2);
        document_number_cell(row, point->training.stall_ms.p99, 2);
        document_text_cell(row, format_percent(point->cache_share).text);
        document_text_cell(row, point->valid ? "yes" : "INVALID");
    }
    document_paragraph(
        section, TONE_NOTE,
        "A MB is 10^6 bytes here. A stall is the wait before a step. Decoding and augmentation, "
        "which cost CPU on a real node, are not emulated. This is not an MLPerf result.");
    if (record->workload.checkpoint.size_bytes)
        add_checkpoints(section, record);
}
