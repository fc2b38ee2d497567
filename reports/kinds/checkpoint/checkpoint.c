/* Checkpoints: how long saving stalls the accelerators, and how long restoring takes. */
#include "reports/kinds/checkpoint/brief.h"
#include "reports/kinds/checkpoint/cycles.h"
#include "reports/measure/blame.h"
#include "reports/measure/figure_specs.h"
#include "reports/record/warnings.h"
#include "reports/sections/sections.h"
#include "workloads/load_kind.h"

/* Above this, a checkpoint's time says as much of the CPU as of the storage. */
#define MAKING_SHARE_LIMIT 0.25

enum { OF_CYCLES = 1 };

static uint32_t traits_of(const void *value)
{
    return ((const struct checkpoint_figures *)value)->measured_bytes ? OF_CYCLES : 0;
}

DEFINE_FIELDS_BY_TRAITS(checkpoint_figures, traits_of,
                        FIELDS(checkpoint_figures, count, bytes, seconds, max_seconds),
                        FIELDS(checkpoint_figures, restore_seconds, goodput, halted_seconds,
                               making_share),
                        FIELDS(checkpoint_figures, save_bytes_per_s, restore_bytes_per_s),
                        FIELD(checkpoint_figures, measured_bytes, .only = OF_CYCLES),
                        FIELD(checkpoint_figures, estimated, .only = OF_CYCLES),
                        FIELD(checkpoint_figures, min_seconds, .only = OF_CYCLES),
                        FIELD(checkpoint_figures, min_restore_seconds, .only = OF_CYCLES),
                        FIELD(checkpoint_figures, max_restore_seconds, .only = OF_CYCLES));

DEFINE_FIELDS(stored_checkpoint,
              FIELDS(stored_checkpoint, size_bytes, keep, every_s, repeats, largest_part_bytes));

static const struct figure_spec figures[] = {
    {KIND_FIGURE(checkpoint.seconds), .name = "checkpoint-save",
     .heading = "Checkpoint save time (s)", .noun = "checkpoint save time",
     .detail = "checkpoint s", .column = "checkpoint_seconds", .gauge = "checkpoint_seconds",
     .help = "The mean stall of a checkpoint.", .is_judged = true},
    {KIND_FIGURE(checkpoint.restore_seconds), .name = "checkpoint-restore",
     .heading = "Checkpoint restore time (s)", .noun = "checkpoint restore time",
     .detail = "restore s", .column = "restore_seconds", .gauge = "restore_seconds",
     .help = "Reading a checkpoint back.", .is_judged = true},
    {KIND_FIGURE(checkpoint.goodput), .detail = "goodput %", .column = "goodput",
     .gauge = "goodput_ratio", .scale = 0.01, .help = "The utilisation, with checkpoints.",
     .direction = HIGHER_IS_BETTER},
    {KIND_FIGURE(checkpoint.save_bytes_per_s), .gauge = "checkpoint_save_bytes_per_second",
     .help = "The speed of saving a checkpoint.", .direction = HIGHER_IS_BETTER},
    {KIND_FIGURE(checkpoint.restore_bytes_per_s), .gauge = "checkpoint_restore_bytes_per_second",
     .help = "The speed of reading a checkpoint back.", .direction = HIGHER_IS_BETTER},
    {0},
};

static bool is_in_point(const struct point_parts *parts)
{
    return parts->checkpoint.count > 0;
}

static bool is_in_workload(const struct workload_parts *parts)
{
    return parts->checkpoint.size_bytes > 0;
}

static void fill_point(struct point *point, const struct measurement *m)
{
    struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
    const double every_s = seconds_of(workload_demands(m->workload).side.every_ns);
    checkpoint->goodput =
        point->parts.training.utilisation * every_s / (every_s + checkpoint->seconds);
    if (m->workload->checkpoint.is_alone)
        cycles_fill_point(point, m);
    checkpoint->save_bytes_per_s = (double)checkpoint->bytes / checkpoint->seconds;
    checkpoint->restore_bytes_per_s = (double)checkpoint->bytes / checkpoint->restore_seconds;
}

static double halted_seconds(const struct point *point)
{
    return fmax(0, point->parts.checkpoint.halted_seconds);
}

static bool was_slow_to_make(const struct point *point)
{
    return point->parts.checkpoint.making_share > MAKING_SHARE_LIMIT;
}

/* On a bucket, the parts flow while their data is made, so only a whole CPU holds them up. */
static bool used_up_its_cpu(const struct point *point)
{
    return point->parts.checkpoint.making_share >= CPU_BOUND_SHARE;
}

static bool is_alone(const struct stored_workload *workload)
{
    return workload->parts.checkpoint.repeats > 0;
}

static void warn(struct warning_list *warnings, const struct record *record)
{
    if (record_is_of_bucket(record))
        warn_where(warnings, record, used_up_its_cpu, "checkpoint-cpu-bound",
                   "each rank's thread used nearly a whole CPU on a checkpoint's data, so the "
                   "bucket may be faster than this with more ranks.");
    else
        warn_where(warnings, record, was_slow_to_make, "checkpoint-cpu-bound",
                   "aiload spent over a quarter of a checkpoint's time generating its data, so the "
                   "storage could save faster than this.");
    cycles_warn(warnings, record);
}

/* The oldest checkpoint is removed only once the new one is whole. */
static double space_bytes(const struct stored_checkpoint *checkpoint)
{
    return (double)checkpoint->size_bytes * (double)(checkpoint->keep + 1);
}

static void add_needs(struct sizing *sizing, const struct record *record, const struct point *point)
{
    const struct stored_checkpoint *checkpoint = &record->workload.parts.checkpoint;
    sizing->capacity_bytes += space_bytes(checkpoint);
    if (is_in_point(&point->parts))
        sizing->bytes_written_per_day += SECONDS_PER_DAY * (double)checkpoint->size_bytes /
                                         (checkpoint->every_s + point->parts.checkpoint.seconds);
}

static void add_headlines(xmlNode *section, const struct point *scored)
{
    const struct checkpoint_figures *checkpoint = &scored->parts.checkpoint;
    if (checkpoint->measured_bytes)
        cycles_add_headlines(section, checkpoint);
    else if (checkpoint->count)
        document_headline(section, "Checkpoint save", "%s",
                          format_duration(checkpoint->seconds).text);
}

static void describe(xmlNode *section, const struct stored_workload *workload)
{
    const struct stored_checkpoint *checkpoint = &workload->parts.checkpoint;
    if (is_alone(workload))
        cycles_describe(section, checkpoint);
    else
        document_field(section, "Checkpoint", "%s every %s, keeping %" PRIu64,
                       format_size((double)checkpoint->size_bytes).text,
                       format_duration(checkpoint->every_s).text, checkpoint->keep);
}

/* What storage of any speed would make of it, which a buyer can hold against a data sheet. */
static void describe_plan(xmlNode *section, const struct stored_workload *workload,
                          const struct plan_parts *parts, double load)
{
    (void)parts;
    static const double rates[] = {1e9, 5e9, 20e9, 50e9};
    const struct stored_checkpoint *checkpoint = &workload->parts.checkpoint;
    const double bytes = (double)checkpoint->size_bytes;
    if (is_alone(workload)) {
        cycles_describe_plan(section, checkpoint);
        return;
    }
    document_field(section, "Checkpoint space",
                   "%s, for those kept and the one being written; shards of %s at the top",
                   format_size(space_bytes(checkpoint)).text, format_size(bytes / load).text);
    xmlNode *table = document_table(section, ">If it saves at|>Save time|>Goodput at most");
    EACH_IN_ARRAY(rate, rates) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_cell(row, "%g GB/s", *rate / 1e9);
        document_text_cell(row, format_duration(bytes / *rate).text);
        document_percent_cell(row, checkpoint->every_s / (checkpoint->every_s + bytes / *rate));
    }
}

static void add_tables(xmlNode *section, const struct record *record)
{
    if (is_alone(&record->workload)) {
        cycles_add_table(section, record);
        return;
    }
    xmlNode *table = document_table(section, ">Load|>Checkpoints|>Size|>Save time (s)|>Longest "
                                             "(s)|>Save MB/s|>Restore time (s)|>Goodput");
    EACH(point, record->points) {
        const struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
        xmlNode *row = point_row(table, point);
        document_number_cell(row, checkpoint->count, 0);
        document_size_cell(row, checkpoint->bytes);
        document_number_cell(row, checkpoint->seconds, 3);
        document_number_cell(row, checkpoint->max_seconds, 3);
        document_number_cell(row, (double)checkpoint->bytes / checkpoint->seconds / 1e6, 0);
        document_number_cell(row, checkpoint->restore_seconds, 3);
        document_percent_cell(row, checkpoint->goodput / 100);
    }
    document_paragraph(section, TONE_NOTE,
                       "The accelerators wait while a checkpoint is saved. Goodput is the share of "
                       "a long run in which they compute, with a checkpoint every %s. "
                       "All other figures leave the checkpoints' time out, although the readers "
                       "refill their queues during it.",
                       format_duration(record->workload.parts.checkpoint.every_s).text);
}

/* In training, that kind states it. */
static void add_method(struct tags *facts, const struct stored_workload *workload)
{
    if (is_alone(workload))
        facts_add(facts, "checkpoint",
                  format_size((double)workload->parts.checkpoint.size_bytes).text);
}

/* It leads only where there is no training. */
const struct kind_report checkpoint_report = {.is_in_point = is_in_point,
                                              .is_in_workload = is_in_workload,
                                              .fill_point = fill_point,
                                              .figures = figures,
                                              .halted_seconds = halted_seconds,
                                              .warn = warn,
                                              .add_headlines = add_headlines,
                                              .describe = describe,
                                              .describe_plan = describe_plan,
                                              .add_tables = add_tables,
                                              .add_needs = add_needs,
                                              .add_method = add_method,
                                              .achieved = cycles_achieved,
                                              .draw = cycles_draw,
                                              .evicts = true,
                                              .margins = "errors",
                                              .is_a_task = true,
                                              .metric = METRIC_CHECKPOINT_SAVE,
                                              .metric_across_stores = METRIC_CHECKPOINT_SAVE,
                                              .conclude = cycles_conclude,
                                              .abridge = checkpoint_abridge,
                                              .suggest = checkpoint_suggest,
                                              .progress = cycles_progress};
