#include "reports/compare/factors.h"

#include "reports/compare/factor_words.h"
#include "reports/judge/pooling.h"
#include "reports/judge/scores.h"
#include "reports/judge/slice_findings.h"

/* Two variants that differ only on one axis, where the reference has that axis's first value. */
struct pair {
    struct matchup matchup;
    struct tags choices; /* the variant's; borrowed */
    struct judgement judgement;
};
DECLARE_LIST(pairs, struct pair);

static void pairs_free(struct pairs *pairs)
{
    EACH(pair, *pairs)
        judgement_free(&pair->judgement);
    free(pairs->items);
}

/* A sweep's groups, with where each stands on the axes. */
struct grid {
    struct groups groups;
    struct design design;
    struct question question;
    struct tags firsts, others; /* each axis's first value, and all the rest; borrowed */
    double confidence;
};

static struct tags choices_of(struct design design, const char *label)
{
    EACH(variant, design)
        if (text_equal(variant->label, label))
            return variant->choices;
    return (struct tags){0};
}

static bool has_choice(struct tags choices, const struct tag *choice)
{
    EACH(own, choices)
        if (text_equal(own->key, choice->key) && text_equal(own->value, choice->value))
            return true;
    return false;
}

static bool is_partner(const struct grid *grid, struct tags candidate, struct tags choices,
                       const char *axis)
{
    EACH(choice, choices) {
        const struct tag wanted = {choice->key, text_equal(choice->key, axis)
                                                    ? tags_value(grid->firsts, axis)
                                                    : choice->value};
        if (!has_choice(candidate, &wanted))
            return false;
    }
    return true;
}

static struct pairs pairs_of(const struct grid *grid, const struct tag *choice)
{
    struct pairs pairs = {0};
    struct matchup matchup = matchup_of(grid->groups, 0, grid->question);
    EACH(group, grid->groups) {
        const struct tags choices = choices_of(grid->design, group->label);
        EACH(other, grid->groups) {
            if (!has_choice(choices, choice) ||
                !is_partner(grid, choices_of(grid->design, other->label), choices, choice->key))
                continue;
            matchup.reference = other;
            matchup.variant = group;
            *APPEND(pairs) = (struct pair){matchup, choices, judge(&matchup)};
        }
    }
    return pairs;
}

/* Adds the mean over the pairs that have `choice`, or over all for NULL. False if there are none.
 */
static bool add_mean(struct weighted_pairs *sum, struct pairs pairs, const struct tag *choice,
                     double sign)
{
    const size_t first = sum->count;
    EACH(pair, pairs)
        if (!choice || has_choice(pair->choices, choice))
            APPEND(*sum)->matchup = pair->matchup;
    for (size_t i = first; i < sum->count; i++)
        sum->items[i].weight = sign / (double)(sum->count - first);
    return sum->count > first;
}

static struct contrast mean_effect(struct pairs pairs, const struct tag *choice, double confidence)
{
    AUTO_FREE struct weighted_pairs sum = {0};
    add_mean(&sum, pairs, choice, 1);
    return pooling_contrast(sum, confidence);
}

/* As where a side fell behind its load, a score is only a lower bound, or the machine drifted. */
static bool metric_misleads(struct pairs pairs, enum figure_kind metric)
{
    EACH(pair, pairs) {
        const struct finding *finding = judgement_finding(&pair->judgement, metric);
        if (!finding || finding->is_drifting || pair->judgement.ground == GROUND_METHOD ||
            (metric == FIGURE_SCORE && scores_are_capped(&pair->matchup)))
            return true;
        if (figure_specs[metric].is_per_op && (group_keeps_missing(pair->matchup.reference) ||
                                               group_keeps_missing(pair->matchup.variant)))
            return true;
    }
    return false;
}

/* An interaction counts if it is beyond chance, and too large for the effects to be the same. */
static void find_interactions(struct factor *factor, struct pairs pairs, const struct grid *grid)
{
    const double confidence =
        confidence_for_each_of(grid->others.count * (grid->others.count - 1) / 2);
    EACH(other, grid->others) {
        const struct tag first = {other->key, tags_value(grid->firsts, other->key)};
        AUTO_FREE struct weighted_pairs sum = {0};
        if (text_equal(other->key, factor->axis) || !add_mean(&sum, pairs, other, 1) ||
            !add_mean(&sum, pairs, &first, -1))
            continue;
        const struct contrast gap = pooling_contrast(sum, confidence);
        if (!contrast_differs(&gap) ||
            interval_is_narrow((struct interval){gap.percent, gap.percent}))
            continue;
        *APPEND(factor->interactions) =
            (struct interaction){.axis = xstrdup(other->key),
                                 .value = xstrdup(other->value),
                                 .against = xstrdup(first.value),
                                 .percent = mean_effect(pairs, other, NAN).percent,
                                 .percent_against = mean_effect(pairs, &first, NAN).percent};
    }
}

/* The verdict that every pair has; otherwise unknown. */
static enum verdict common_verdict(struct pairs pairs)
{
    EACH(pair, pairs)
        if (pair->judgement.verdict != pairs.items[0].judgement.verdict)
            return VERDICT_UNKNOWN;
    return pairs.items[0].judgement.verdict;
}

/* What a single pair shows that forbids the pooled verdict; NULL if none does. Only the metric is
 * pooled, so a pair's other findings still count. */
static const struct finding *find_objection(struct pairs pairs, enum verdict pooled,
                                            const struct pair **objector)
{
    EACH(pair, pairs) {
        const struct judgement *judgement = &pair->judgement;
        *objector = pair;
        if (judgement->ground != GROUND_FIGURE ||
            (verdict_differs(judgement->verdict) && judgement->verdict != pooled &&
             pooled != VERDICT_UNKNOWN))
            return judgement->deciding;
        EACH(finding, judgement->findings) {
            const bool is_metric = finding->figure == pair->matchup.question.metric;
            const bool leans_against = verdict_differs(pooled) && finding->is_of_capacity &&
                                       finding->leaning == verdict_mirrored(pooled);
            if (finding->figure == FIGURE_ERRORS || leans_against ||
                (!is_metric && pooled == VERDICT_SAME && finding->verdict != VERDICT_SAME) ||
                (!is_metric && pooled == VERDICT_UNKNOWN && verdict_differs(finding->verdict)))
                return finding;
        }
    }
    return NULL;
}

static void decide(struct factor *factor, struct pairs pairs, const struct finding *pooled)
{
    const struct pair *objector = NULL;
    const struct finding *objection = find_objection(pairs, pooled->verdict, &objector);
    const enum verdict common = common_verdict(pairs);
    if (pairs.count == 1 || (verdict_differs(common) && common != pooled->verdict)) {
        factor->verdict = common;
        factor->sentence = factor_sentence_by_pair(factor, &pairs.items[0].judgement,
                                                   &pairs.items[0].matchup, pairs.count);
    } else if (objection) {
        factor->verdict = VERDICT_UNKNOWN;
        factor->sentence =
            factor_sentence_of_objection(factor, pooled, objection, &objector->matchup);
    } else {
        const bool hides_differences =
            pooled->verdict == VERDICT_SAME && factor->interactions.count;
        factor->verdict = hides_differences ? VERDICT_UNKNOWN : pooled->verdict;
        factor->sentence = factor_sentence_of_mean(factor, pooled);
    }
}

static struct factor factor_of(const struct grid *grid, const struct tag *choice,
                               struct pairs pairs)
{
    const enum figure_kind metric = grid->question.metric;
    const struct matchup *matchup = &pairs.items[0].matchup;
    struct factor factor = {.axis = xstrdup(choice->key),
                            .value = xstrdup(choice->value),
                            .against = xstrdup(tags_value(grid->firsts, choice->key)),
                            .pairs = pairs.count};
    const struct finding *only =
        pairs.count == 1 ? judgement_finding(&pairs.items[0].judgement, metric) : NULL;
    struct contrast contrast = only ? only->contrast : mean_effect(pairs, NULL, grid->confidence);
    if (!only && metric_misleads(pairs, metric))
        contrast_drop_interval(&contrast);
    else
        find_interactions(&factor, pairs, grid);
    factor.percent = contrast.percent;
    factor.percent_low = contrast.percent_low;
    factor.percent_high = contrast.percent_high;
    const bool is_narrow =
        matchup->variant->rounds.count
            ? slices_are_settled(matchup, &contrast)
            : interval_is_narrow((struct interval){contrast.percent_low, contrast.percent_high});
    AUTO(finding) pooled = finding_from_contrast(matchup, metric, contrast, is_narrow);
    decide(&factor, pairs, &pooled);
    return factor;
}

void factors_find(struct comparison *comparison, struct groups groups, struct question question,
                  struct design design)
{
    comparison->factor_confidence = NAN;
    if (!design.count || !design.items[0].choices.count)
        return;
    AUTO_FREE struct tags others = {0};
    EACH(variant, design)
        EACH(choice, variant->choices)
            if (tags_value(design.items[0].choices, choice->key) && choice->value &&
                !has_choice(design.items[0].choices, choice) && !has_choice(others, choice))
                *APPEND(others) = *choice;
    const struct grid grid = {groups,   design,
                              question, design.items[0].choices,
                              others,   confidence_for_each_of(others.count)};
    comparison->axes = grid.firsts.count;
    comparison->factor_confidence =
        grid.firsts.count > 1 ? grid.confidence : comparison->headline_confidence;
    EACH(first, grid.firsts) {
        EACH(choice, others) {
            if (!text_equal(choice->key, first->key))
                continue;
            AUTO(pairs) pairs = pairs_of(&grid, choice);
            if (pairs.count)
                *APPEND(comparison->factors) = factor_of(&grid, choice, pairs);
        }
    }
}

/* A change that is shown to pay counts by its size. Any other is a change for nothing. */
static double merit_of(const struct comparison *comparison, struct tags choices)
{
    double merit = 0;
    EACH(factor, comparison->factors)
        if (has_choice(choices, &(struct tag){factor->axis, factor->value}))
            merit +=
                factor->verdict == VERDICT_BETTER ? 100 + fmin(fabs(factor->percent), 1e6) : -1;
    return merit;
}

static bool supports_a_choice(const struct comparison *comparison)
{
    bool is_any_known = false;
    EACH_CHALLENGER(variant, comparison) {
        if (variant->judgement.ground == GROUND_METHOD ||
            judgement_finding(&variant->judgement, FIGURE_ERRORS))
            return false;
        is_any_known |= variant->judgement.verdict != VERDICT_UNKNOWN;
    }
    EACH(factor, comparison->factors)
        is_any_known |= factor->verdict != VERDICT_UNKNOWN;
    return is_any_known;
}

const struct compared_variant *factors_choose_variant(const struct comparison *comparison,
                                                      struct design design)
{
    if (!supports_a_choice(comparison))
        return NULL;
    const struct compared_variant *chosen = NULL;
    double best_merit = -INFINITY;
    EACH(variant, comparison->variants) {
        const double merit = merit_of(comparison, choices_of(design, variant->label));
        if (variant->rank == 1 && merit > best_merit) {
            chosen = variant;
            best_merit = merit;
        }
    }
    return chosen;
}
