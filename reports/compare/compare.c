#include "reports/compare/compare.h"

#include "reports/compare/profile.h"
#include "reports/compare/ranks.h"
#include "reports/compare/remarks.h"
#include "reports/compare/sentence.h"
#include "reports/compare/why.h"
#include "reports/judge/forecast.h"
#include "reports/record/derive.h"
#include "workloads/load_kind.h"

/* The reference is shown as the first variant that shares a load with it saw it. */
static struct overlap overlap_of_reference(struct groups groups, struct matchup matchup)
{
    for (size_t i = 1; i < groups.count; i++) {
        matchup.variant = &groups.items[i];
        struct overlap overlap = overlap_of(&matchup, matchup.question.metric);
        if (!overlap_is_empty(&overlap))
            return overlap;
        overlap_free(&overlap);
    }
    matchup.variant = matchup.reference;
    return overlap_of(&matchup, matchup.question.metric);
}

static struct compared_variant reference_of(struct groups groups, const struct matchup *matchup)
{
    struct compared_variant reference = {.judgement.verdict = VERDICT_REFERENCE};
    AUTO(overlap) overlap = overlap_of_reference(groups, *matchup);
    profile_variant(&reference, matchup, &overlap);
    why_explain(&reference, matchup, &overlap);
    return reference;
}

static struct compared_variant challenger_of(const struct matchup *matchup)
{
    struct compared_variant variant = {.judgement = judge(matchup)};
    variant.decided_by = text_clone(judgement_ground_name(&variant.judgement));
    variant.sentence = sentence_of(&variant.judgement, matchup);
    variant.advice = sentence_of_advice(&variant.judgement);
    AUTO(overlap) overlap = overlap_of(matchup, matchup->question.metric);
    profile_variant(&variant, matchup, &overlap);
    why_explain(&variant, matchup, &overlap);
    return variant;
}

/* A variant that never scored need not silence the others. */
static struct counts loads_valid_in_every_run(struct groups groups)
{
    AUTO_FREE struct groups scoring = {0};
    EACH(group, groups)
        if (figure_mean_at(group, FIGURE_SCORE, 0) > 0)
            *APPEND(scoring) = *group;
    if (scoring.count == 0)
        return (struct counts){0};
    struct counts loads = profile_shared_loads(scoring);
    EACH(group, scoring)
        EACH(run, group->runs)
            while (loads.count && loads.items[loads.count - 1] > (*run)->score.load)
                loads.count--;
    return loads;
}

static void compare_groups(struct comparison *comparison, struct groups groups,
                           struct question question)
{
    struct matchup matchup = matchup_of(groups, 0, question);
    *comparison = (struct comparison){
        .kind = xstrdup("comparison"),
        .notice = xstrdup(EMULATION_NOTICE),
        .metric = question.metric,
        .metric_description = xstrdup(figure_specs[question.metric].heading),
        .business_metric = xstrdup(record_metric(groups.items[0].runs.items[0])),
        .headline_confidence = matchup.confidence,
        .valid_loads = loads_valid_in_every_run(groups),
        .shared_loads = profile_shared_loads(groups),
        .differences = differences_of_systems(groups, question.io_varies)};
    remarks_add(&comparison->warnings, groups, question);
    *APPEND(comparison->variants) = reference_of(groups, &matchup);
    for (size_t i = 1; i < groups.count; i++) {
        matchup.variant = &groups.items[i];
        *APPEND(comparison->variants) = challenger_of(&matchup);
    }
    ranks_assign(comparison->variants, groups, question);
}

static bool make_groups(struct groups *groups, struct records records, struct question question,
                        struct error *error)
{
    if (records_are_baselines(records))
        return refuse(error, "damaged-sweep",
                      "the sweep is damaged, since it holds baselines; start a new sweep");
    if (!groups_make(groups, records, error))
        return false;
    const struct figure_spec *spec = &figure_specs[question.metric];
    const char *element = kind_specs[spec->load_kind]->element;
    EACH(record, records)
        if (!figure_applies(question.metric, (*record)->workload.has))
            return refuse(error, "wrong-metric",
                          "--metric %s needs a workload with <%s>, and not every result has <%s>; "
                          "choose another --metric",
                          spec->name, element, element);
    return true;
}

bool compare_records(struct comparison *comparison, struct records records,
                     struct question question, struct error *error)
{
    AUTO(groups) groups = {0};
    if (!make_groups(&groups, records, question, error))
        return false;
    compare_groups(comparison, groups, question);
    return true;
}

static struct until until_of(struct groups groups, struct question question, double gate_percent)
{
    const struct rounds rounds = groups.items[0].rounds;
    const struct forecast forecast = forecast_of(groups, question);
    return (struct until){
        .percent = question.until_percent,
        .settled = forecast.settled,
        .awaits_stalls = forecast.awaits_stalls,
        .reached_percent = contrast_half_width(&forecast.widest),
        .rounds = rounds.count,
        .slice_s = rounds.items[0].slice_s,
        .seconds = rounds_seconds(rounds),
        .seconds_needed = forecast.seconds_needed,
        .long_slice_s =
            forecast.settled ? forecast_long_slice_s(groups, question, gate_percent) : NAN};
}

bool compare_rounds(struct comparison *comparison, struct records variants, struct rounds rounds,
                    struct question question, double gate_percent, struct error *error)
{
    AUTO(groups) groups = {0};
    if (!make_groups(&groups, variants, question, error))
        return false;
    if (question.metric == FIGURE_SCORE)
        return refuse(error, "wrong-metric", SLICES_HAVE_NO_SCORE);
    if (groups.count != variants.count)
        return refuse(error, "damaged-sweep",
                      "the sweep is damaged, since two of its variants have the same label; start "
                      "a new sweep");
    groups_take_rounds(groups, rounds);
    EACH(group, groups) { /* for the warnings that any run would get */
        record_append(group->runs.items[0], "points", &point_fields,
                      &group_typical_slice(group)->point);
        record_update(group->runs.items[0], RECORD_COMPLETE);
    }
    compare_groups(comparison, groups, question);
    comparison->until = until_of(groups, question, gate_percent);
    return true;
}
