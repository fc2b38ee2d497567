/* How many accelerators the storage feeds, in a buyer's words, and whether more readers would help.
 */
#include "reports/kinds/training/answer.h"

/* Batches come in order, so even starved readers spend some time waiting for the slowest. */
#define BUSY_READERS_SHARE 0.75
/* This many requests fill a SATA drive's queue, and bring an NVMe drive to its full bandwidth at
 * the sizes that loaders read. A drive's busy share is no such sign: one request makes it 100%. */
#define DEEP_QUEUE 32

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

void training_advise(const struct point *point, struct strings *sentences)
{
    if (!training_wants_readers(point))
        return;
    const double depth = drives_deepest_queue(point->devices);
    const struct label drives = isnan(depth)
                                    ? label_of("no drive could be watched")
                                    : label_of("no drive's mean queue depth was above %.1f", depth);
    strings_addf(sentences,
                 "The readers were busy for %s of the time while %s, so more --readers may help.",
                 format_percent(point->parts.training.readers_busy_share).text, drives.text);
}

/* "3 h100 accelerators training RESNET50" */
static char *name_accelerators(const struct record *record, uint64_t count)
{
    const char *kind = record->workload.parts.training.accelerator;
    return xasprintf("%" PRIu64 " %s%saccelerator%s training %s", count, text_or(kind, ""),
                     kind ? " " : "", plural(count), or_unknown(record->workload.name));
}

/* The attempt that failed at the lowest load above the score; of several, the last. */
static const struct point *first_failure(const struct record *record, uint64_t load)
{
    const struct point *first = NULL;
    const struct points lists[] = {record->probes, record->points};
    EACH_IN_ARRAY(list, lists)
        EACH(point, *list)
            if (!point->valid && point->load > load && (!first || point->load <= first->load))
                first = point;
    return first;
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
    AUTO_FREE char *accelerators = name_accelerators(record, score->load);
    strings_addf(sentences, "This storage feeds %s%s, at %.1f%% utilisation.",
                 score->at_least ? "at least " : "", accelerators,
                 point->parts.training.utilisation);
    strings_addf(sentences, "The search was stopped by %s.", sizing->cause);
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

static void say_starved(struct strings *sentences, const struct sizing *sizing,
                        const struct record *record, const struct point *failed)
{
    AUTO_FREE char *accelerator = name_accelerators(record, 1);
    const bool starved = failed && is_starved(failed);
    if (starved && sizing->stopped_by == LIMIT_STORAGE)
        strings_addf(sentences, "This storage cannot feed %s.", accelerator);
    else
        strings_addf(sentences, "No valid point was found for %s. The search was stopped by %s.",
                     accelerator, sizing->cause);
    if (!starved)
        return;
    const double demand = record->workload.parts.training.demand_bytes_per_s;
    strings_addf(sentences, "It read %.*f MB/s of the %.*f MB/s that would keep it busy.",
                 demand < 1e7, failed->read_bytes_per_s / 1e6, demand < 1e7, demand / 1e6);
    if (rules_find(failed->failed_rules, "utilisation"))
        strings_addf(sentences, "That gave %.1f%% utilisation, where %g%% is needed.",
                     failed->parts.training.utilisation, record->workload.limits.utilisation);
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
    const struct score *score = &record->score;
    const struct stored_training *training = &record->workload.parts.training;
    const struct point *failed = first_failure(record, score->load);
    *APPEND(sizing->subject) =
        (struct tag){xstrdup("accelerator"), text_clone(training->accelerator)};
    if (score->load)
        say_fed(sentences, sizing, record);
    else
        say_starved(sentences, sizing, record, failed);
    if (score->stopped_by == LIMIT_CAPACITY)
        strings_add(sentences, "The test's files met the free space or --max-space; a smaller "
                               "--dataset-per-job leaves room for more accelerators.");
    if (failed && !score->at_least && training_wants_readers(failed) &&
        !more_readers_gained_nothing(record, failed))
        strings_addf(sentences,
                     "At %" PRIu64 ", the readers were busy and nothing shows that the storage "
                     "was saturated, so try more than %" PRIu64 " --readers.",
                     failed->load, training->readers);
}
