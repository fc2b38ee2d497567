#include "reports/sections/sections.h"

#include "reports/measure/blame.h"

static void describe_consequences(xmlNode *section, const struct sizing *sizing,
                                  const struct point *point)
{
    document_field(section, "Throughput", "%.1f MB/s (10^6 bytes)", point->bytes_per_s / 1e6);
    document_field(section, "Latency", "%.3f ms mean, %.3f ms at p99", point->latency_ms.mean,
                   point->latency_ms.p99);
    document_field(section, "Capacity needed", "%s, with the data set at full size",
                   format_size(sizing->capacity_bytes).text);
    document_field(section, "Written a day", "%s", format_size(sizing->bytes_written_per_day).text);
}

static const char *introduce_ladder(const struct record *record)
{
    if (!record->lead->is_rehearsed)
        return "To run a ladder that ends at or below that load:";
    if (record->score.load < 10)
        return "To rehearse a ladder up to that load (a conforming one needs ten loads):";
    return "To rehearse ten or more even steps that end at or below that load:";
}

void sizing_describe(xmlNode *section, const struct record *record)
{
    const struct sizing *sizing = &record->sizing;
    const char *cause = sizing->cause;
    if (!cause)
        return;
    const uint64_t load = record->score.load;
    if (load)
        document_field(section, "Stopped by", "%s%s", cause,
                       record->score.at_least ? ": the storage can do at least this" : "");
    else
        document_field(section, "Stopped by", "%s (already at a load of 1)", cause);
    if (sizing->slowed_first.op)
        document_field(section, "Slowed first", "%s, %.1f times its best by %" PRIu64 " %s",
                       sizing->slowed_first.op, sizing->slowed_first.ratio,
                       sizing->slowed_first.load, record_metric(record));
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
        format_size(record->workload.dataset_bytes_per_job).text, or_unknown(record->io));
    if (sizing->ladder_command) {
        document_paragraph(section, TONE_PLAIN, "%s", introduce_ladder(record));
        document_code(section, sizing->ladder_command);
    }
}

void sizing_describe_probes(xmlNode *root, const struct record *record)
{
    if (record->probes.count == 0)
        return;
    xmlNode *section = document_section(root, "probes", "Probes");
    AUTO_FREE struct points by_load = record_probes_by_load(record);
    curves_draw_load(section, record, by_load);
    AUTO_FREE char *columns =
        xasprintf(">Load|>Seconds|%s|>Mean (ms)|>p99 (ms)|Verdict", record->lead->probe_columns);
    xmlNode *table = document_table(section, columns);
    EACH(probe, record->probes) {
        xmlNode *row = point_row(table, probe);
        document_number_cell(row, probe->seconds, 1);
        record->lead->add_probe_cells(row, probe);
        document_number_cell(row, probe->latency_ms.mean, 3);
        document_number_cell(row, probe->latency_ms.p99, 3);
        document_cell(row, "%s%s", probe->valid ? "passed" : "failed: ",
                      probe->valid ? "" : limit_specs[blame_why_invalid(probe)].name);
    }
    document_paragraph(
        section, TONE_NOTE,
        "Probes are short, in the order tried, and enter neither the score nor the response time.");
}
