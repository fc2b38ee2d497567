#include "reports/compare/paired.h"

#include "config/base/json.h"
#include "reports/compare/write_back.h"

static const char *more_or_less(int sign)
{
    return sign ? (sign > 0 ? "more" : "less") : NULL;
}

static json_object *flush_of(const struct group *group, int more)
{
    json_object *flush = js_new_object();
    js_set_number(flush, "seconds", figure_mean(group, &(struct figure){.what = FLUSH_SECONDS}));
    js_set_number(flush, "bytes", figure_mean(group, &(struct figure){.what = FLUSH_BYTES}));
    js_set_text(flush, "against_reference", more_or_less(more));
    return flush;
}

/* The headline leaves stalls out, and a mean over all ops would not. */
static json_object *stalls_of(const struct group *reference, const struct group *group,
                              const struct standing *standing, const struct question *question)
{
    const struct figure figure = {.what = question->metric};
    const double percent =
        100 * (figure_mean(group, &figure) / figure_mean(reference, &figure) - 1);
    json_object *stalls = js_new_object();
    js_set_count(stalls, "own", standing->stalls);
    js_set_count(stalls, "reference", standing->reference_stalls);
    js_set_text(stalls, "against_reference", more_or_less(standing->stalls_more));
    js_set_number(stalls, "plain_mean_percent", percent);
    js_set_flag(stalls, "matter",
                !standing->by_rate &&
                    (standing->stalls_more ||
                     percent < standing->deciding.percent_low - question->until_percent ||
                     percent > standing->deciding.percent_high + question->until_percent));
    return stalls;
}

void paired_judge(json_object *variant, struct groups groups, const struct group *group,
                  const struct question *question)
{
    const struct group *reference = &groups.items[0];
    const struct standing standing = standing_of(groups, group, question);
    const struct contrast achieved =
        contrast_of(reference, group, &(struct figure){ACHIEVED, .direction = HIGHER_IS_BETTER},
                    contrast_headline_confidence(groups.count));
    AUTO(strings) settings = {0};
    write_back_differences(reference->runs.items[0], group->runs.items[0], &settings);
    js_set_count(variant, "slices", group_slices(group));
    js_set_count(variant, "missed_slices", group_missed_slices(group));
    js_set_flag(variant, "keeps_missing", group_keeps_missing(group));
    js_set(variant, "achieved", fields_store(&contrast_fields, &achieved));
    js_set(variant, "flush", flush_of(group, standing.flushes_more));
    if (group == reference)
        return;
    js_set_flag(js_get(variant, "headline"), "settled", standing.settled);
    js_set(variant, "write_back_settings", js_new_strings(&settings));
    js_set(variant, "stalls", stalls_of(reference, group, &standing, question));
    js_set_flag(variant, "withheld", standing.withheld);
    js_set_flag(variant, "may_cost_more", standing.may_cost_more);
    js_set_flag(variant, "decided_by_rate", standing.by_rate);
    if (!standing.by_rate)
        return;
    js_set_text(variant, "verdict", reading_names[achieved.verdict]);
    js_set_flag(variant, "decided_by_score",
                contrast_differs(&achieved) &&
                    group_keeps_missing(group) != group_keeps_missing(reference));
}

static void warn_of_misses(json_object *warnings, const struct group *group)
{
    const enum limit limit = group_typical_slice(group)->point.limited_by;
    if (!group_missed_slices(group))
        return;
    js_append_textf(
        warnings, "%s fell short of the load in %zu of its %zu slices.%s", group->label,
        group_missed_slices(group), group_slices(group),
        limit == LIMIT_GENERATOR
            ? " The generator was the limit there, and not the storage; use a lower --load."
            : "");
}

void paired_sum_up(json_object *comparison, struct groups groups, const struct question *question)
{
    const struct rounds rounds = groups.items[0].rounds;
    const struct outlook outlook = outlook_of(groups, question);
    json_object *until = js_set(comparison, "until", js_new_object());
    js_set_number(until, "percent", question->until_percent);
    js_set_flag(until, "settled", outlook.settled);
    js_set_number(until, "reached_percent", contrast_reach(&outlook.contrast));
    js_set_count(until, "rounds", rounds.count);
    js_set_number(until, "slice_s", rounds.items[0].slice_s);
    js_set_number(until, "seconds", SUM(double, EACH(round, rounds), round->took_s));
    js_set_number(until, "seconds_needed", outlook.seconds_needed);
    js_set_number(until, "long_slice_s",
                  outlook.withheld && outlook.long_slice_s > rounds.items[0].slice_s
                      ? outlook.long_slice_s
                      : NAN);
    EACH(group, groups)
        warn_of_misses(js_get(comparison, "warnings"), group);
}
