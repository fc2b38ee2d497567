#include "reports/kinds/checkpoint/brief.h"

#include "config/base/words.h"
#include "reports/measure/blame.h"
#include "reports/measure/statistics.h"

static void add_time(struct brief *brief, const char *way,
                     const struct checkpoint_figures *checkpoint, double seconds,
                     struct interval range)
{
    struct brief_figure *figure = brief_add_figure(
        brief, label_of("%s_seconds", way).text,
        label_of("Checkpoint %s (%s)", way, format_size((double)checkpoint->bytes).text).text,
        seconds, format_seconds(seconds).text);
    figure->estimated = checkpoint->estimated;
    figure->lower_is_better = figure->is_headline = true;
    figure->lowest = range.low;
    figure->highest = range.high;
}

static bool used_up_cpus(const struct record *record, const struct point *point)
{
    return has_warning(&record->warnings, "checkpoint-cpu-bound") ||
           point->generator.cpu_share >= CPU_BOUND_SHARE;
}

/* Perhaps by other programs, which shows only that they can have mattered. */
static bool had_busy_cpus(const struct record *record, const struct point *point)
{
    return used_up_cpus(record, point) || point->generator.host_cpu_share >= CPU_BOUND_SHARE;
}

static void say_limit(struct brief *brief, const struct record *record, const struct point *point,
                      const struct brief_context *context)
{
    const struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
    const double save = checkpoint->save_bytes_per_s / context->raw_write_bytes_per_s;
    const double restore = checkpoint->restore_bytes_per_s / context->raw_read_bytes_per_s;
    const char *cause = "Not known.";
    if (save >= NEAR_RAW_LIMIT_SHARE && restore >= NEAR_RAW_LIMIT_SHARE)
        cause = "The raw throughput.";
    else if (used_up_cpus(record, point))
        cause = "At least in part, the test host's CPUs.";
    else if (save >= NEAR_RAW_LIMIT_SHARE)
        cause = "For the save, the raw throughput.";
    else if (restore >= NEAR_RAW_LIMIT_SHARE)
        cause = "For the restore, the raw throughput.";
    else if (!isnan(save + restore))
        cause = "Not known, but not the raw throughput.";
    brief_append(&brief->limited_by, "%s", cause);
    if (!isnan(save + restore))
        brief_append(&brief->limited_by,
                     "The save reached %.0f%% of the raw write limit, and the restore %.0f%% of "
                     "the raw read limit.",
                     100 * save, 100 * restore);
}

void checkpoint_abridge(struct brief *brief, const struct record *record,
                        const struct brief_context *context)
{
    const struct point *point = points_at_load(record->points, record->score.load);
    if (!point)
        return;
    const struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
    add_time(brief, "save", checkpoint, checkpoint->seconds,
             (struct interval){checkpoint->min_seconds, checkpoint->max_seconds});
    add_time(brief, "restore", checkpoint, checkpoint->restore_seconds,
             (struct interval){checkpoint->min_restore_seconds, checkpoint->max_restore_seconds});
    say_limit(brief, record, point, context);
    brief_append(&brief->trust,
                 "In %" PRIu64
                 " cycles, a save took between %s and %s, and a restore between %s and %s.",
                 checkpoint->count, format_seconds(checkpoint->min_seconds).text,
                 format_seconds(checkpoint->max_seconds).text,
                 format_seconds(checkpoint->min_restore_seconds).text,
                 format_seconds(checkpoint->max_restore_seconds).text);
    if (had_busy_cpus(record, point) &&
        !(checkpoint->save_bytes_per_s >= NEAR_RAW_LIMIT_SHARE * context->raw_write_bytes_per_s))
        brief_doubt_busy_host(brief);
    brief_add_speed(brief, "Save", checkpoint->save_bytes_per_s, false);
    brief_add_speed(brief, "Raw write limit", context->raw_write_bytes_per_s, true);
    brief_add_speed(brief, "Restore", checkpoint->restore_bytes_per_s, false);
    brief_add_speed(brief, "Raw read limit", context->raw_read_bytes_per_s, true);
}

/* The fastest save counts, so that one slow cycle is no evidence. */
void checkpoint_suggest(struct suggestions *suggestions, const struct record *record,
                        const struct brief_context *context)
{
    const struct point *point = points_at_load(record->points, record->score.load);
    if (!point || !text_equal(record->io, "buffered") || had_busy_cpus(record, point))
        return;
    const struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
    const double best_bytes_per_s = (double)checkpoint->bytes / checkpoint->min_seconds;
    if (!(best_bytes_per_s < FAR_FROM_RAW_LIMIT_SHARE * context->raw_write_bytes_per_s))
        return;
    struct suggestion *suggestion = APPEND(*suggestions);
    *suggestion = (struct suggestion){
        .code = xstrdup("buffered-checkpoints"),
        .change = xstrdup("Checkpoints may save faster with direct I/O."),
        .evidence = xasprintf("Through the page cache, the fastest save reached %s. Direct writes "
                              "reached %s in the raw tests.",
                              format_throughput(best_bytes_per_s).text,
                              format_throughput(context->raw_write_bytes_per_s).text),
        .test = xstrdup("This compares the two:")};
    AUTO(strings) variants = {0};
    AUTO_FREE char *folder = suggestion_own_folder(record);
    WORDS_ADD(&variants, "--dir", folder, "--io", "buffered", "--io", "direct");
    suggestion_add_sweep(suggestion, or_unknown(record->workload.name), context, &variants);
}
