/* How many accelerators the storage feeds, in a buyer's words, and whether more readers would help.
 */
#include "reports/kinds/training/answer.h"

#include "reports/measure/blame.h"
#include "reports/sections/brief.h"

/* Batches come in order, so even starved readers spend some time waiting for the slowest. */
#define BUSY_READERS_SHARE 0.75

static bool is_starved(const struct point *point)
{
    return rules_find(point->failed_rules, "utilisation") ||
           rules_find(point->failed_rules, "supply");
}

bool training_wants_readers(const struct point *point)
{
    if (!is_starved(point))
        return false;
    if (point->limited_by != LIMIT_STORAGE && point->limited_by != LIMIT_UNCLEAR)
        return false;
    if (drives_deepest_queue(point->devices) >= DEEP_QUEUE)
        return false;
    return point->parts.training.readers_busy_share >= BUSY_READERS_SHARE;
}

struct label training_unit(const struct stored_workload *workload)
{
    const char *name = workload->parts.training.accelerator;
    struct label unit = label_of("%.64s%saccelerators", text_or(name, ""), name ? " " : "");
    /* The built-in models name products, such as the H100. */
    for (char *at = unit.text; workload->built_in && name && *at != ' '; at++)
        *at = (char)toupper(*at);
    return unit;
}

char *training_conclude(const struct record *record)
{
    const struct score *score = &record->score;
    const char *model = or_unknown(record->workload.name);
    if (score->load)
        return xasprintf("This storage feeds %s%s training %s.", score->at_least ? "at least " : "",
                         record_load_text(record, score->load).text, model);
    const struct point *failed = record_failure_at_lowest_load(record);
    if (!failed)
        return xstrdup("There is no score, because the test ended before it had confirmed a load.");
    const struct label load = record_load_text(record, failed->load);
    if (point_met_errors(failed))
        return xasprintf("There is no score, because ops failed or read wrong data at the lowest "
                         "load, %s training %s.",
                         load.text, model);
    if (!is_starved(failed))
        return xasprintf(
            "There is no score, because the lowest load, %s training %s, was not valid.", load.text,
            model);
    const double demand = (double)failed->load * record->workload.parts.training.demand_bytes_per_s;
    const bool is_to_blame = blame_why_invalid(failed) == LIMIT_STORAGE;
    return xasprintf(
        "%s %s training %s: it delivered %.*f of the %.*f MB/s that are needed.",
        is_to_blame ? "This storage cannot feed" : "In this test the storage did not feed",
        load.text, model, demand < 1e7, failed->read_bytes_per_s / 1e6, demand < 1e7, demand / 1e6);
}

/* A window catches the opens of large files unevenly, so those models are counted in samples. Both
 * figures are the point's own, and are rounded as its table rounds them. */
static struct label describe_pace(const struct record *record, const struct point *point)
{
    if (record->workload.parts.training.samples_per_file > 1)
        return label_of("%.1f samples a second", point->parts.training.samples_per_s);
    return label_of("%.1f files a second", point->files_per_s);
}

static void say_fed(struct strings *sentences, const struct sizing *sizing,
                    const struct record *record)
{
    const struct score *score = &record->score;
    const struct point *point = points_at_load(record->points, score->load);
    const struct checkpoint_figures *checkpoint = &point->parts.checkpoint;
    strings_addf(sentences, "Their utilisation is %.1f%%.", point->parts.training.utilisation);
    strings_addf(
        sentences,
        "That takes %.1f MB/s of reads, %s, and %s of capacity for the model's full set%s.",
        point->read_bytes_per_s / 1e6, describe_pace(record, point).text,
        format_size(sizing->capacity_bytes).text, checkpoint->count ? " and its checkpoints" : "");
    if (checkpoint->count) {
        strings_addf(
            sentences,
            "A checkpoint of %s stalls them for %s and is restored in %s; with one every "
            "%s, the goodput is %.1f%%.",
            format_size((double)checkpoint->bytes).text, format_duration(checkpoint->seconds).text,
            format_duration(checkpoint->restore_seconds).text,
            format_duration(record->workload.parts.checkpoint.every_s).text, checkpoint->goodput);
    }
    bool is_of_memory = point_mostly_cached(point);
    EACH(mount, record->host.mounts)
        is_of_memory |= mount_is_in_memory(mount);
    if (is_of_memory)
        strings_add(sentences, "But memory served those reads, so this says little of any drive.");
}

/* Each accelerator brings readers of its own. If 25% more readers gained less than 10% in
 * throughput, the storage was at its limit. */
#define MORE_READERS_RATIO 1.25
#define NO_GAIN_RATIO 1.1

static bool more_readers_gained_nothing(const struct record *record, const struct point *failed)
{
    EACH(probe, record->probes)
        if ((double)probe->load >= MORE_READERS_RATIO * (double)failed->load &&
            probe->read_bytes_per_s < NO_GAIN_RATIO * failed->read_bytes_per_s)
            return true;
    return false;
}

void training_answer(struct strings *sentences, struct sizing *sizing, const struct record *record)
{
    const struct point *failed = record_first_failure(record);
    *APPEND(sizing->subject) = (struct tag){
        xstrdup("accelerator"), text_clone(record->workload.parts.training.accelerator)};
    strings_take(sentences, training_conclude(record));
    strings_addf(sentences, "The search was stopped by %s.", sizing->cause);
    if (record->score.load)
        say_fed(sentences, sizing, record);
    else if (failed && rules_find(failed->failed_rules, "utilisation"))
        strings_addf(sentences, "The utilisation was %.1f%%, where %g%% is needed.",
                     failed->parts.training.utilisation, record->workload.limits.utilisation);
}

static double utilisation_of(const struct point *point)
{
    return point->parts.training.utilisation;
}

void training_abridge(struct brief *brief, const struct record *record,
                      const struct brief_context *context)
{
    const struct point *scored = points_at_load(record->points, record->score.load);
    const struct point *point = scored ? scored : record_failure_at_lowest_load(record);
    if (!point)
        return;
    const struct label speed = format_throughput(point->read_bytes_per_s);
    brief_add_figure(brief, "read_bytes_per_s",
                     label_of("Reads of %s", or_unknown(record->workload.name)).text,
                     point->read_bytes_per_s, speed.text)
        ->is_at_load = true;
    const struct point *failed = record_first_failure(record);
    if (failed && has_warning(&record->warnings, "readers-busy") &&
        failed->read_bytes_per_s < NEAR_RAW_LIMIT_SHARE * context->raw_read_bytes_per_s)
        brief_append(&brief->limited_by, "A loader with more readers may get more.");
    if (scored) {
        brief_append(&brief->answer, "That takes %s of reads.", speed.text);
        brief_plot(brief, record, "Utilisation (%)", utilisation_of);
        brief->chart.limit = record->workload.limits.utilisation;
        return;
    }
    brief_add_speed(brief, "Delivered", point->read_bytes_per_s, false);
    brief_add_speed(brief, "Raw read limit", context->raw_read_bytes_per_s, true);
    brief_add_speed(brief, "Needed",
                    (double)point->load * record->workload.parts.training.demand_bytes_per_s, true);
}

void training_warn_of_readers(struct warning_list *warnings, const struct record *record)
{
    const struct point *failed = record_first_failure(record);
    if (!failed || record->score.at_least || !training_wants_readers(failed) ||
        more_readers_gained_nothing(record, failed))
        return;
    const double depth = drives_deepest_queue(failed->devices);
    const struct label drives = isnan(depth)
                                    ? label_of("aiload could not see how busy the drives were")
                                    : label_of("no drive's mean queue depth was above %.1f", depth);
    add_warning(
        warnings, "readers-busy",
        "At %s, the loader's readers were busy for %s of the time, and %s. The storage "
        "was too slow for these readers, but a loader with more of them may get more from it.",
        record_load_text(record, failed->load).text,
        format_percent(failed->parts.training.readers_busy_share).text, drives.text);
}
