#include "reports/record/conformance.h"

/* As RUN_RULES.md gives them. */
#define MIN_POINTS 10
#define WINDOW_S 300
#define MIN_WARMUP_S 300

static DEFINE_FIELDS(conformance_rule, FIELDS(conformance_rule, rule, requirement, met, deviation));
DEFINE_LIST_FIELDS(conformance, conformance_rule);

/* Each returns the deviation, or NULL if the rule is met. */

static char *check_complete(const struct record *record)
{
    if (record->kind == KIND_IMPORT)
        return xstrdup("the figures were imported, not measured by aiload");
    if (record->kind != KIND_RUN)
        return xasprintf("this is a %s, not a run of a ladder", record_kinds[record->kind].noun);
    if (record->status != RECORD_COMPLETE)
        return xasprintf("the run is not complete (%s)", record_statuses[record->status].name);
    return record_lacks_points(record) ? xstrdup("the result lacks the last points of its ladder")
                                       : NULL;
}

static char *check_point_count(const struct record *record)
{
    const size_t valid = score_valid_prefix(record->points);
    return valid >= MIN_POINTS ? NULL
                               : xasprintf("%zu valid point%s up to the score, not %d or more",
                                           valid, plural(valid), MIN_POINTS);
}

static char *check_spacing(const struct record *record)
{
    for (size_t i = 1; i < score_valid_prefix(record->points); i++)
        if (record->points.items[i].load != record->points.items[0].load * (i + 1))
            return xstrdup("the loads are not evenly spaced with the first equal to the step");
    return NULL;
}

static char *check_window(const struct record *record)
{
    const double seconds = record->settings.runtime_s;
    if (isnan(seconds))
        return xstrdup("the measuring time is unknown");
    return seconds == WINDOW_S ? NULL : xasprintf("%g s of measuring, not %d s", seconds, WINDOW_S);
}

static char *check_warmup(const struct record *record)
{
    double seconds = record->settings.warmup_s;
    if (record->settings.warmup_word)
        EACH(point, record->points)
            seconds = fmin(seconds, point->warmup_seconds);
    if (isnan(seconds))
        return xstrdup("the warm-up is unknown");
    return seconds >= MIN_WARMUP_S
               ? NULL
               : xasprintf("%g s of warm-up, not %d s or more", seconds, MIN_WARMUP_S);
}

static char *check_dataset(const struct record *record)
{
    const double used = record->workload.dataset_bytes_per_job;
    const double full = record->workload.full_dataset_bytes_per_job;
    if (isnan(used) || isnan(full))
        return xstrdup("the data set's size is unknown");
    return used == full ? NULL
                        : xasprintf("a data set of %s a job, not the full %s",
                                    format_size(used).text, format_size(full).text);
}

static char *check_io(const struct record *record)
{
    if (record_is_of_bucket(record))
        return xstrdup("a bucket, where a file system is required");
    if (!record->io)
        return xstrdup("the I/O mode is unknown");
    if (record->settings.cold_metadata)
        return xstrdup("the metadata caches were dropped before each point");
    if (record_drops_cache(record))
        return xstrdup("files were evicted from the page cache once read");
    return text_equal(record->io, "buffered")
               ? NULL
               : xstrdup("direct I/O, where buffered I/O is required");
}

static char *check_workload(const struct record *record)
{
    if (!record->workload.name)
        return xstrdup("the workload is unknown");
    if (!record->workload.built_in && record->kind != KIND_IMPORT) /* which only names its own */
        return xstrdup("the workload is not the built-in one");
    return text_equal(record->workload.name, "AI_IMAGE")
               ? NULL
               : xasprintf("only AI_IMAGE can be rehearsed, and this is %s", record->workload.name);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the rule takes over the deviation. */
static void add_rule(struct conformance *rules, char *deviation, const char *name,
                     const char *requirement)
{
    *APPEND(*rules) = (struct conformance_rule){.rule = xstrdup(name),
                                                .requirement = xstrdup(requirement),
                                                .met = !deviation,
                                                .deviation = deviation};
}

struct conformance conformance_judge(const struct record *record)
{
    struct conformance rules = {0};
    add_rule(&rules, check_complete(record), "complete", "A complete run");
    add_rule(&rules, check_point_count(record), "points", "At least 10 valid points");
    add_rule(&rules, check_spacing(record), "spacing",
             "Even steps, the first load equal to the step");
    add_rule(&rules, check_window(record), "runtime", "300 s of measuring");
    add_rule(&rules, check_warmup(record), "warmup", "At least 300 s of warm-up");
    add_rule(&rules, check_dataset(record), "dataset", "The full data set");
    add_rule(&rules, check_io(record), "io", "Buffered I/O");
    add_rule(&rules, check_workload(record), "workload", "The built-in workload");
    return rules;
}
