#include "reports/judge/groups.h"

#include "config/base/json.h"

static struct group *group_named(struct groups groups, const char *label)
{
    EACH(group, groups)
        if (text_equal(group->label, label))
            return group;
    return NULL;
}

static struct group *add_group(struct groups *groups, const char *label, const char *name,
                               size_t number)
{
    struct group *namesake = group_named(*groups, text_or(label, name));
    char *unique =
        namesake && !label ? xasprintf("%s (%zu)", name, number) : xstrdup(text_or(label, name));
    if (namesake && label) {
        free(namesake->label);
        namesake->label = xasprintf("%s (unlabelled)", label);
    }
    struct group *group = APPEND(*groups);
    *group = (struct group){.label = unique, .labelled = label != NULL};
    return group;
}

bool groups_make(struct groups *groups, struct records records, struct error *error)
{
    const bool are_baselines = records_are_baselines(records);
    for (size_t number = 1; number <= records.count; number++) {
        struct record *record = records.items[number - 1];
        AUTO_FREE char *product = record_product(record, NULL);
        const char *name =
            text_or(record->suffix, *product ? product : text_or(record->imported_from, "result"));
        if (!record_has_score(record) && !are_baselines)
            return refuse(error, "nothing-to-compare",
                          "result %zu (%s) is a %s, which has no score or load points to "
                          "compare; give results of run or search, or only baselines",
                          number, name, record_kinds[record->kind].noun);
        struct group *group = group_named(*groups, record->label);
        if (!group || !group->labelled)
            group = add_group(groups, record->label, name, number);
        EACH(run, group->runs)
            if (record->suffix && json_object_equal((*run)->tree, record->tree))
                return refuse(error, "given-twice",
                              "result %zu (%s) is given twice, and would count as a repeat with no "
                              "noise; give each result once",
                              number, name);
        *APPEND(group->runs) = record;
    }
    return true;
}

/* A variant that failed in the trial round has no slices, so the numbers can have gaps. */
static uint64_t lowest_number_from(const struct round *round, uint64_t start)
{
    uint64_t lowest = UINT64_MAX;
    EACH(slice, round->slices)
        if (slice->variant >= start)
            lowest = MIN(lowest, slice->variant);
    return lowest;
}

void groups_take_rounds(struct groups groups, struct rounds rounds)
{
    uint64_t next = 0;
    EACH(group, groups) {
        group->rounds = rounds_to_judge(rounds);
        group->variant = lowest_number_from(&rounds.items[0], next);
        next = group->variant + 1;
    }
}

size_t group_slices(const struct group *group)
{
    size_t count = 0;
    EACH_SLICE(slice, group)
        count++;
    return count;
}

size_t group_missed_slices(const struct group *group)
{
    size_t count = 0;
    EACH_SLICE(slice, group)
        count += !slice->point.valid;
    return count;
}

size_t group_missed_rounds(const struct group *group)
{
    size_t count = 0;
    EACH(round, group->rounds) {
        struct group one_round = *group;
        one_round.rounds = (struct rounds){round, 1};
        count += group_missed_slices(&one_round) > 0;
    }
    return count;
}

bool group_keeps_missing(const struct group *group)
{
    return 2 * group_missed_slices(group) > group_slices(group);
}

const struct slice *group_typical_slice(const struct group *group)
{
    const bool valid = !group_keeps_missing(group);
    AUTO_FREE struct numbers latencies = {0};
    EACH_SLICE(slice, group)
        *APPEND(latencies) = slice->point.valid == valid ? slice->point.latency_ms.mean : NAN;
    const double median = statistics_quantile(latencies, 0.5);
    const struct slice *typical = NULL;
    EACH_SLICE(slice, group)
        if (slice->point.valid == valid &&
            (!typical || fabs(slice->point.latency_ms.mean - median) <
                             fabs(typical->point.latency_ms.mean - median)))
            typical = slice;
    return typical;
}

bool group_is_published(const struct group *group)
{
    EACH(run, group->runs)
        if ((*run)->published.score)
            return true;
    return false;
}

bool group_is_of_searches(const struct group *group)
{
    return group->runs.items[0]->kind == KIND_SEARCH;
}

const char *group_run_name(const struct group *group, const struct record *run)
{
    if (run->suffix && run->path && text_ends_with(run->path, run->suffix))
        return run->suffix;
    return text_or(run->path, group->label);
}

void groups_free(struct groups *groups)
{
    EACH(group, *groups) {
        free(group->label);
        free(group->runs.items);
    }
    free(groups->items);
}
