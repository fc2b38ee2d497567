#include "reports/record/answer.h"

#include "config/base/json.h"
#include "reports/measure/blame.h"
#include "reports/record/warnings.h"

/* "3 h100 accelerators training RESNET50" */
static char *name_accelerators(const struct record *record, uint64_t count)
{
    const char *kind = record->workload.training.accelerator;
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
    if (record->workload.training.samples_per_file > 1)
        return label_of("%.1f samples a second", point->training.samples_per_s);
    return label_of("%.1f files a second", point->files_per_s);
}

static void say_fed(struct strings *sentences, json_object *sizing, const struct record *record,
                    const struct score *score, const char *cause)
{
    const struct point *point = points_at_load(record->points, score->load);
    AUTO_FREE char *accelerators = name_accelerators(record, score->load);
    strings_addf(sentences, "This storage feeds %s%s, at %.1f%% utilisation.",
                 score->at_least ? "at least " : "", accelerators, point->training.utilisation);
    strings_addf(sentences, "The search was stopped by %s.", cause);
    strings_addf(
        sentences,
        "That takes %.1f MB/s of reads, %s, and %s of capacity for the model's full set%s.",
        point->read_bytes_per_s / 1e6, describe_pace(record, point).text,
        format_size(js_number(sizing, "capacity_bytes")).text,
        point->checkpoint.count ? " and its checkpoints" : "");
    if (point->checkpoint.count) {
        strings_addf(sentences,
                     "A checkpoint of %s stalls them for %s and is restored in %s; with one every "
                     "%s, the goodput is %.1f%%.",
                     format_size((double)point->checkpoint.bytes).text,
                     format_duration(point->checkpoint.seconds).text,
                     format_duration(point->checkpoint.restore_seconds).text,
                     format_duration(record->workload.checkpoint.every_s).text,
                     point->checkpoint.goodput);
    }
    if (warnings_mostly_cached(point) ||
        ANY(EACH(mount, record->host.mounts), mount_is_in_memory(mount)))
        strings_add(sentences, "But memory served those reads, so this says little of any drive.");
}

static void say_starved(struct strings *sentences, const struct record *record,
                        const struct score *score, const struct point *failed, const char *cause)
{
    AUTO_FREE char *accelerator = name_accelerators(record, 1);
    const bool starved = failed && rules_starved(failed->failed_rules);
    if (starved && score->stopped_by == LIMIT_STORAGE)
        strings_addf(sentences, "This storage cannot feed %s.", accelerator);
    else
        strings_addf(sentences, "No valid point was found for %s. The search was stopped by %s.",
                     accelerator, cause);
    if (!starved)
        return;
    const double demand = record->workload.training.demand_bytes_per_s;
    strings_addf(sentences, "It read %.*f MB/s of the %.*f MB/s that would keep it busy.",
                 demand < 1e7, failed->read_bytes_per_s / 1e6, demand < 1e7, demand / 1e6);
    if (rules_include(failed->failed_rules, RULE_UTILISATION))
        strings_addf(sentences, "That gave %.1f%% utilisation, where %g%% is needed.",
                     failed->training.utilisation,
                     js_number(record->tree, "workload.limits.utilisation"));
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

void answer_copies(json_object *sizing, const struct score *score, const char *cause)
{
    if (score->load)
        js_set_textf(sizing, "answer",
                     "This storage carries %s%" PRIu64
                     " cop%s of the program. The search was stopped by %s.",
                     score->at_least ? "at least " : "", score->load,
                     score->load == 1 ? "y" : "ies", cause);
    else
        js_set_textf(
            sizing, "answer",
            "Not even one copy of the program kept its pace. The search was stopped by %s.", cause);
}

void answer_training(json_object *sizing, const struct record *record, const struct score *score,
                     const char *cause)
{
    AUTO(strings) sentences = {0};
    const struct point *failed = first_failure(record, score->load);
    js_set_text(sizing, "accelerator", record->workload.training.accelerator);
    if (score->load)
        say_fed(&sentences, sizing, record, score, cause);
    else
        say_starved(&sentences, record, score, failed, cause);
    if (score->stopped_by == LIMIT_CAPACITY)
        strings_add(&sentences, "The test's files met the free space or --max-space; a smaller "
                                "--dataset-per-job leaves room for more accelerators.");
    if (failed && !score->at_least && verdict_wants_readers(failed) &&
        !more_readers_gained_nothing(record, failed))
        strings_addf(&sentences,
                     "At %" PRIu64 ", the readers were busy and nothing shows that the storage "
                     "was saturated, so try more than %" PRIu64 " --readers.",
                     failed->load, record->workload.training.readers);
    AUTO_FREE char *answer = strings_join(&sentences, " ");
    js_set_text(sizing, "answer", answer);
}
