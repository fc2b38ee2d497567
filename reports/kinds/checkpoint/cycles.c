#include "reports/kinds/checkpoint/cycles.h"

#include "reports/formats/chart.h"
#include "reports/measure/measurement.h"
#include "reports/record/warnings.h"
#include "reports/sections/sections.h"
#include "workloads/models/models.h"

void cycles_fill_point(struct point *point, const struct measurement *measurement)
{
    struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
    checkpoint->bytes = measurement->workload->checkpoint.size_bytes;
    checkpoint->estimated = checkpoint->measured_bytes < checkpoint->bytes;
    checkpoint->goodput = NAN;
    double *const times[] = {&checkpoint->seconds,
                             &checkpoint->min_seconds,
                             &checkpoint->max_seconds,
                             &checkpoint->restore_seconds,
                             &checkpoint->min_restore_seconds,
                             &checkpoint->max_restore_seconds};
    EACH_IN_ARRAY(time, times)
        **time *= (double)checkpoint->bytes / (double)checkpoint->measured_bytes;
    /* The checkpoint is all the data that a cache could hold. Its saves and restores take turns, so
     * the latency is not meant to be steady. */
    point->dataset_bytes = checkpoint->measured_bytes;
    point->dataset_to_memory = (double)point->dataset_bytes / point->memory_bytes;
    point->dataset_is_small = point->dataset_to_memory < MIN_DATASET_TO_MEMORY;
    point->steady.range_percent = point->files_per_s = NAN;
    point->generator.threads = point->load;
}

double cycles_achieved(const struct point *point)
{
    return point->parts.checkpoint.measured_bytes ? 1 : NAN;
}

void cycles_warn(struct warning_list *warnings, const struct record *record)
{
    const uint64_t largest_bytes = record->workload.parts.checkpoint.largest_part_bytes;
    EACH(point, record->points) {
        const struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
        if (!checkpoint->estimated)
            continue;
        AUTO_FREE char *sentence =
            xasprintf("The times are estimates: the %s allowed for only 1/%.0f of the %s. A whole "
                      "checkpoint can be slower, "
                      "if it outgrows a write cache in the drives or the server.",
                      checkpoint->measured_bytes < largest_bytes ? "time" : "space",
                      (double)checkpoint->bytes / (double)checkpoint->measured_bytes,
                      format_size((double)checkpoint->bytes).text);
        add_warning_once(warnings, "checkpoint-estimated", sentence);
    }
}

static struct label save_and_restore_text(const struct checkpoint_figures *checkpoint)
{
    const char *about = checkpoint->estimated ? "about " : "";
    return label_of("%s%s to save and %s%s to restore", about,
                    format_seconds(checkpoint->seconds).text, about,
                    format_seconds(checkpoint->restore_seconds).text);
}

char *cycles_conclude(const struct record *record)
{
    const struct point *point = points_at_load(record->points, record->score.load);
    if (!point)
        return xstrdup("There is no answer, because saving or restoring failed.");
    const struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
    const struct label estimate = label_of(" That is an estimate, from a part of %s.",
                                           format_size((double)checkpoint->measured_bytes).text);
    return xasprintf(
        "With %s, a checkpoint of %s takes %s.%s", record_load_text(record, point->load).text,
        model_size_text(MODEL_CHECKPOINT, checkpoint->bytes).text,
        save_and_restore_text(checkpoint).text, checkpoint->estimated ? estimate.text : "");
}

struct label cycles_progress(const struct point *point)
{
    const struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
    return checkpoint->count ? save_and_restore_text(checkpoint) : label_of("no checkpoint");
}

void cycles_add_headlines(xmlNode *section, const struct checkpoint_figures *checkpoint)
{
    document_headline(section, checkpoint->estimated ? "Save time, estimated" : "Save time", "%s",
                      format_seconds(checkpoint->seconds).text);
    document_headline(section, "Save speed", "%s",
                      format_throughput(checkpoint->save_bytes_per_s).text);
    document_headline(section, checkpoint->estimated ? "Restore time, estimated" : "Restore time",
                      "%s", format_seconds(checkpoint->restore_seconds).text);
    document_headline(section, "Restore speed", "%s",
                      format_throughput(checkpoint->restore_bytes_per_s).text);
    if (checkpoint->count < 2)
        document_caveat(section, "Spread", "It is not known, from a single save and restore.");
    else
        document_field(section, "Spread",
                       "In %" PRIu64 " cycles, the save took from %s to %s, and the restore from "
                       "%s to %s. Plan with the slowest.",
                       checkpoint->count, format_seconds(checkpoint->min_seconds).text,
                       format_seconds(checkpoint->max_seconds).text,
                       format_seconds(checkpoint->min_restore_seconds).text,
                       format_seconds(checkpoint->max_restore_seconds).text);
}

void cycles_describe(xmlNode *section, const struct stored_checkpoint *checkpoint)
{
    document_field(section, "Checkpoint",
                   "%s, shared equally among the ranks; saved and restored up to %" PRIu64
                   " time%s",
                   model_size_text(MODEL_CHECKPOINT, checkpoint->size_bytes).text,
                   checkpoint->repeats, plural(checkpoint->repeats));
}

void cycles_describe_plan(xmlNode *section, const struct stored_checkpoint *checkpoint)
{
    document_field(
        section, "To be measured",
        "%s, or a smaller part if the storage is too slow for the time; a part gives an estimate",
        checkpoint->largest_part_bytes < checkpoint->size_bytes
            ? label_of("the %s that the space allows",
                       format_size((double)checkpoint->largest_part_bytes).text)
                  .text
            : "the whole checkpoint");
}

void cycles_draw(xmlNode *section, const struct record *record)
{
    if (!record->workload.parts.checkpoint.repeats || record->points.count < 2)
        return;
    struct chart chart = chart_new(record_metric(record), "GB/s");
    chart_series(&chart, "save");
    EACH(point, record->points)
        chart_mark(&chart, (double)point->load, point->parts.checkpoint.save_bytes_per_s / 1e9,
                   !point->valid);
    chart_series(&chart, "restore");
    EACH(point, record->points)
        chart_mark(&chart, (double)point->load, point->parts.checkpoint.restore_bytes_per_s / 1e9,
                   !point->valid);
    chart_draw(&chart, document_figure(section, "Speed against ranks"));
}

static void add_way(xmlNode *table, const struct point *point, const char *way, double mean_s,
                    struct interval range)
{
    const struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
    const double gigabytes = (double)checkpoint->bytes / 1e9;
    const int decimals = mean_s < 10 ? 3 : 1;
    xmlNode *row = point_row(table, point);
    document_text_cell(row, way);
    document_number_cell(row, checkpoint->count, 0);
    document_size_cell(row, checkpoint->measured_bytes);
    document_cell(row, "%s%s", checkpoint->estimated ? "~" : "",
                  format_number(mean_s, decimals).text);
    document_cell(row, "%s to %s", format_number(range.low, decimals).text,
                  format_number(range.high, decimals).text);
    document_number_cell(row, gigabytes / mean_s, 3);
    document_cell(row, "%s to %s", format_number(gigabytes / range.high, 3).text,
                  format_number(gigabytes / range.low, 3).text);
}

void cycles_add_table(xmlNode *section, const struct record *record)
{
    xmlNode *table = document_table(
        section, ">Ranks|Way|>Cycles|>Measured|>Seconds|>Range (s)|>GB/s|>Range (GB/s)");
    EACH(point, record->points) {
        const struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
        if (!checkpoint->count)
            continue;
        add_way(table, point, "save", checkpoint->seconds,
                (struct interval){checkpoint->min_seconds, checkpoint->max_seconds});
        add_way(
            table, point, "restore", checkpoint->restore_seconds,
            (struct interval){checkpoint->min_restore_seconds, checkpoint->max_restore_seconds});
    }
    document_paragraph(
        section, TONE_NOTE,
        "The seconds are for the whole checkpoint, and ~ marks an estimate from the part that was "
        "measured. %s A GB is 10^9 bytes. This is not an MLPerf result.",
        record_is_of_bucket(record)
            ? "A save lasts until the last rank has completed its multipart upload. A restore "
              "reads what "
              "was just written, which the server may still have in its cache."
            : "A save lasts until the last rank has synced its file. Each restore starts with the "
              "files evicted from this host's page cache.");
}
