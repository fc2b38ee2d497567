#include "reports/sections/sizing.h"

#include "config/base/json.h"
#include "reports/formats/document.h"
#include "reports/measure/blame.h"
#include "reports/record/sizing.h"
#include "reports/sections/curves.h"

static void describe_consequences(xmlNode *section, json_object *sizing, const struct point *point)
{
    document_field(section, "Throughput", "%.1f MB/s (10^6 bytes)", point->bytes_per_s / 1e6);
    document_field(section, "Latency", "%.3f ms mean, %.3f ms at p99", point->latency_ms.mean,
                   point->latency_ms.p99);
    document_field(section, "Capacity needed", "%s, with the data set at full size",
                   format_size(js_number(sizing, "capacity_bytes")).text);
    document_field(section, "Written a day", "%s",
                   format_size(js_number(sizing, "bytes_written_per_day")).text);
}

static const char *introduce_ladder(const struct record *record)
{
    if (record->workload.training.batch)
        return "To run a ladder that ends at or below that load:";
    if (record->score.load < 10)
        return "To rehearse a ladder up to that load (a conforming one needs ten loads):";
    return "To rehearse ten or more even steps that end at or below that load:";
}

void sizing_describe(xmlNode *section, const struct record *record)
{
    json_object *sizing = js_get(record->tree, "sizing");
    if (!sizing)
        return;
    const uint64_t load = record->score.load;
    const char *cause = sizing_stop_in_words(record, load);
    if (load)
        document_field(section, "Stopped by", "%s%s", cause,
                       record->score.at_least ? ": the storage can do at least this" : "");
    else
        document_field(section, "Stopped by", "%s (already at a load of 1)", cause);
    if (js_get(sizing, "slowed_first"))
        document_field(section, "Slowed first", "%s, %.1f times its best by %.0f %s",
                       js_text_or(sizing, "slowed_first.op", "?"),
                       js_number(sizing, "slowed_first.ratio"),
                       js_number(sizing, "slowed_first.load"), record_metric(record));
    else
        document_field(section, "Slowed first", "no op kind's latency doubled");
    if (load)
        describe_consequences(section, sizing, points_at_load(record->points, load));
    document_field(
        section, "Method",
        "%zu probe%s of up to %s + %s (warm-up + window), confirming for %s + %s; %s a job; %s I/O",
        record->probes.count, plural(record->probes.count),
        format_duration(record->search.probe_warmup_s).text,
        format_duration(record->search.probe_runtime_s).text,
        format_duration(record->settings.warmup_s).text,
        format_duration(record->settings.runtime_s).text,
        format_size(record->workload.dataset_bytes_per_job).text, text_or(record->io, "unknown"));
    if (js_text(sizing, "ladder_command")) {
        document_paragraph(section, TONE_PLAIN, "%s", introduce_ladder(record));
        document_code(section, js_text(sizing, "ladder_command"));
    }
}

void sizing_describe_probes(xmlNode *root, const struct record *record)
{
    if (record->probes.count == 0)
        return;
    xmlNode *section = document_section(root, "probes", "Probes");
    AUTO_FREE struct points by_load = sizing_probes_by_load(record);
    curves_draw_load(section, record, by_load);
    const bool trains = record->workload.training.batch > 0;
    xmlNode *table = document_table(
        section, trains ? ">Load|>Seconds|>Utilisation (%)|>Read MB/s|>Mean (ms)|>p99 (ms)|Verdict"
                        : ">Load|>Seconds|>Ops/s|>Requested|>Mean (ms)|>p99 (ms)|Verdict");
    EACH(probe, record->probes) {
        xmlNode *row = document_row(table, probe->valid ? TONE_PLAIN : TONE_WARNING);
        document_number_cell(row, probe->load, 0);
        document_number_cell(row, probe->seconds, 1);
        document_number_cell(row, trains ? probe->training.utilisation : probe->ops_per_s, trains);
        document_number_cell(
            row, trains ? probe->read_bytes_per_s / 1e6 : probe->requested_ops_per_s, 0);
        document_number_cell(row, probe->latency_ms.mean, 3);
        document_number_cell(row, probe->latency_ms.p99, 3);
        document_cell(row, "%s%s", probe->valid ? "passed" : "failed: ",
                      probe->valid ? "" : limit_specs[blame_why_invalid(probe)].name);
    }
    document_paragraph(
        section, TONE_NOTE,
        "Probes are short, in the order tried, and enter neither the score nor the response time.");
}

void sizing_say_answer(xmlNode *section, const struct record *record)
{
    if (js_text(record->tree, "sizing.answer"))
        document_paragraph(section, TONE_PLAIN, "%s", js_text(record->tree, "sizing.answer"));
}
