#include "reports/sections/sections.h"

#include "reports/measure/blame.h"

static void describe_consequences(xmlNode *section, const struct sizing *sizing,
                                  const struct point *point)
{
    document_field(section, "Latency", "%.3f ms mean, %.3f ms at p99", point->latency_ms.mean,
                   point->latency_ms.p99);
    document_field(section, "Capacity needed", "%s, for this load with its data set at full size",
                   format_size(sizing->capacity_bytes).text);
    document_field(section, "Written per day", "%s",
                   format_size(sizing->bytes_written_per_day).text);
}

void sizing_describe(xmlNode *section, const struct record *record)
{
    const struct sizing *sizing = &record->sizing;
    const uint64_t load = record->score.load;
    if (!sizing->cause)
        return;
    if (sizing->slowed_first.op && !record->lead->has_own_mix)
        document_field(section, "Slowed first",
                       "%s ops, which took %.1f times as long at %s as at a light load",
                       sizing->slowed_first.op, sizing->slowed_first.ratio,
                       record_load_text(record, sizing->slowed_first.load).text);
    if (load && !record->lead->has_own_mix)
        describe_consequences(section, sizing, points_at_load(record->points, load));
    if (!record->lead->has_own_mix)
        document_field(section, "Data set", "%s per job%s",
                       format_size(record->workload.dataset_bytes_per_job).text,
                       record_is_of_bucket(record)
                           ? ""
                           : label_of(", with %s I/O", or_unknown(record->io)).text);
    /* A load that is a rate lengthens its windows where it must. */
    double probe_s = record->search.probe_runtime_s;
    double confirming_s = record->settings.runtime_s;
    if (record->lead->has_own_mix) {
        EACH(probe, record->probes)
            probe_s = fmax(probe_s, probe->seconds);
        confirming_s = record->points.count ? record->points.items[0].seconds : 0;
    }
    document_field(section, "Search", "%zu probe%s, each with %s of warm-up and up to %s measured",
                   record->probes.count, plural(record->probes.count),
                   format_duration(record->search.probe_warmup_s).text,
                   format_duration(probe_s).text);
    if (record->points.count)
        document_field(section, "Confirmation", "%s of warm-up and %s measured",
                       format_duration(record->settings.warmup_s).text,
                       format_duration(confirming_s).text);
}

void sizing_describe_probes(xmlNode *root, const struct record *record)
{
    if (record->probes.count == 0)
        return;
    xmlNode *section = document_section(root, "probes", "Probes");
    AUTO_FREE struct points by_load = record_probes_by_load(record);
    if (!record->lead->is_a_task && !record->lead->has_own_mix)
        curves_draw_load(section, record, by_load);
    AUTO_FREE char *columns = xasprintf(">Load|>Seconds|%s%s|Verdict", record->lead->probe_columns,
                                        record->lead->has_own_mix ? "" : "|>Mean (ms)|>p99 (ms)");
    xmlNode *table = document_table(section, columns);
    EACH(probe, record->probes) {
        xmlNode *row = point_row(table, probe);
        document_number_cell(row, probe->seconds, 1);
        record->lead->add_probe_cells(row, probe);
        if (!record->lead->has_own_mix) {
            document_number_cell(row, probe->latency_ms.mean, 3);
            document_number_cell(row, probe->latency_ms.p99, 3);
        }
        document_cell(row, "%s%s", probe->valid ? "passed" : "failed; limit: ",
                      probe->valid ? "" : limit_specs[blame_why_invalid(probe)].name);
    }
    document_paragraph(section, TONE_NOTE,
                       "A probe is a short trial of one load. They are listed in the order tried, "
                       "and count towards neither the score nor the response time.");
}
