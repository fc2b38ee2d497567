#include "reports/compare/ranks.h"

/* No rank may contradict a verdict, so the reference parts the better from the worse. */
enum tier { TIER_BETTER, TIER_OF_REFERENCE, TIER_WORSE };

static enum tier tier_of(const struct compared_variant *variant)
{
    if (variant->judgement.verdict == VERDICT_BETTER)
        return TIER_BETTER;
    if (variant->judgement.verdict == VERDICT_WORSE)
        return TIER_WORSE;
    return TIER_OF_REFERENCE;
}

/* What `second` is beside `first`. */
static enum verdict order_of(struct compared_variants variants, struct matchup matchup,
                             struct groups groups, size_t first, size_t second)
{
    const enum tier first_tier = tier_of(&variants.items[first]);
    const enum tier second_tier = tier_of(&variants.items[second]);
    if (first_tier != second_tier)
        return second_tier < first_tier ? VERDICT_BETTER : VERDICT_WORSE;
    if (first_tier == TIER_OF_REFERENCE)
        return VERDICT_UNKNOWN;
    matchup.reference = &groups.items[first];
    matchup.variant = &groups.items[second];
    AUTO(judgement) judgement = judge(&matchup);
    return judgement.verdict;
}

/* A rank is one more than the number of variants that are ahead. */
void ranks_assign(struct compared_variants variants, struct groups groups, struct question question)
{
    const struct matchup matchup = matchup_of(groups, 0, question);
    EACH(variant, variants)
        variant->rank = 1;
    for (size_t first = 0; first < variants.count; first++) {
        for (size_t second = first + 1; second < variants.count; second++) {
            const enum verdict order = order_of(variants, matchup, groups, first, second);
            if (order == VERDICT_BETTER)
                variants.items[first].rank++;
            else if (order == VERDICT_WORSE)
                variants.items[second].rank++;
        }
    }
}
