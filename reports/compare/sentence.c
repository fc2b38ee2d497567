#include "reports/compare/sentence.h"

#include "reports/judge/scores.h"
#include "reports/judge/slice_findings.h"

static const char *comparative(const struct judgement *judgement)
{
    const bool is_better = judgement->verdict == VERDICT_BETTER;
    if (judgement->deciding->figure == FIGURE_CPU)
        return is_better ? "lighter" : "heavier";
    return is_better ? "faster" : "slower";
}

/* What a reader who acts on the verdict must also know. */
static char *reservation_of(const struct judgement *judgement)
{
    if (judgement->opposing)
        return xasprintf(", though %s.", judgement->opposing->statement);
    const struct finding *doubt = judgement_largest_doubt(judgement);
    if (judgement->verdict == VERDICT_BETTER && doubt->max_loss > SAME_WITHIN_PERCENT)
        return xasprintf(". It may still be worse in one respect: %s.", doubt->statement);
    return xstrdup(".");
}

static char *say_different(const struct judgement *judgement, const char *name, const char *other)
{
    AUTO_FREE char *reservation = reservation_of(judgement);
    return xasprintf("%s is %s than %s: %s%s", name, comparative(judgement), other,
                     judgement->deciding->statement, reservation);
}

static char *say_same(const struct judgement *judgement, const struct matchup *matchup)
{
    const char *name = matchup->variant->label;
    const char *other = matchup->reference->label;
    if (judgement->deciding->figure == FIGURE_SCORE)
        return xasprintf("%s is the same as %s by score: %s. A difference smaller than one step of "
                         "the load would not show.",
                         name, other, judgement->deciding->statement);
    AUTO(strings) nouns = {0};
    double within_percent = 0;
    EACH(finding, judgement->findings) {
        if (isnan(finding->contrast.percent_low))
            continue;
        strings_add(&nouns, figure_specs[finding->figure].noun);
        within_percent = fmax(within_percent, fmax(-finding->min_loss, finding->max_loss));
    }
    AUTO_FREE char *list = strings_join(&nouns, ", ");
    const bool stalls_matter =
        matchup->variant->rounds.count && slices_count_stalls(matchup).move_the_mean;
    return xasprintf("%s is the same as %s to within %s, by %s%s.", name, other,
                     percent_size(within_percent).text, list,
                     stalls_matter ? ", stalls aside" : "");
}

static char *say_unknown(const struct judgement *judgement, const struct matchup *matchup)
{
    const struct finding *metric = judgement_finding(judgement, matchup->question.metric);
    const struct finding *known = judgement->opposing;
    if (!known && metric && metric->verdict == VERDICT_SAME)
        known = metric;
    return xasprintf("It is not yet known how %s compares with %s: %s%s%s.",
                     matchup->variant->label, matchup->reference->label,
                     known ? known->statement : "", known ? ", but " : "",
                     judgement->deciding->statement);
}

static char *say_unlike(const struct judgement *judgement, const char *name, const char *other)
{
    AUTO_FREE char *methods = strings_join(&judgement->unlike_methods, ", ");
    return xasprintf(
        "%s cannot be judged against %s, because they were measured in different ways (%s). "
        "As they were measured, %s.",
        name, other, methods, judgement->deciding->statement);
}

/* Its figures are another benchmark's, so neither is called the faster. */
static char *say_beside_published(const struct matchup *matchup)
{
    return xasprintf(
        "%s carries %s %s, against %s for %s. That is a guide, since a published "
        "result is one run of another benchmark.",
        matchup->variant->label, score_range_text(score_range_of(matchup->variant)).text,
        record_metric(matchup->reference->runs.items[0]),
        score_range_text(score_range_of(matchup->reference)).text, matchup->reference->label);
}

char *sentence_of(const struct judgement *judgement, const struct matchup *matchup)
{
    const char *name = matchup->variant->label;
    const char *other = matchup->reference->label;
    if (judgement->ground == GROUND_PUBLISHED)
        return say_beside_published(matchup);
    if (judgement->ground == GROUND_METHOD)
        return say_unlike(judgement, name, other);
    if (judgement->ground == GROUND_TRADE_OFF)
        return xasprintf("%s is a trade-off against %s: %s, but %s.", name, other,
                         judgement->opposing->statement, judgement->deciding->statement);
    if (verdict_differs(judgement->verdict))
        return say_different(judgement, name, other);
    if (judgement->verdict == VERDICT_SAME)
        return say_same(judgement, matchup);
    return say_unknown(judgement, matchup);
}

char *sentence_of_advice(const struct judgement *judgement)
{
    if (judgement->verdict != VERDICT_UNKNOWN || judgement->ground == GROUND_PUBLISHED)
        return NULL;
    if (judgement->ground == GROUND_METHOD)
        return xstrdup("Measure both again with the same options and the same version of aiload, "
                       "since defaults can change between versions.");
    if (judgement->ground == GROUND_TRADE_OFF)
        return xstrdup("Both changes are real, so choose by the figure that matters more to you.");
    return text_clone(judgement->deciding->advice);
}
