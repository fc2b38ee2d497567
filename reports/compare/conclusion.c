#include "reports/compare/conclusion.h"

#include "reports/compare/published.h"
#include "reports/formats/document.h"
#include "reports/judge/differences.h"

static size_t count_verdicts(const struct comparison *comparison, enum verdict verdict)
{
    size_t count = 0;
    EACH(variant, comparison->variants)
        count += variant->judgement.verdict == verdict;
    return count;
}

void conclusion_add_choice(xmlNode *section, const struct comparison *comparison)
{
    if (comparison->variants.count < 2 || published_is_among(comparison))
        return;
    AUTO(strings) first = {0};
    EACH(variant, comparison->variants)
        if (variant->rank == 1)
            strings_add(&first, variant->label);
    AUTO_FREE char *names = strings_join(&first, " and ");
    const size_t unknown = count_verdicts(comparison, VERDICT_UNKNOWN);
    const bool any_better = count_verdicts(comparison, VERDICT_BETTER) > 0;
    if (has_warning(&comparison->warnings, NOT_ALIKE_CODE))
        document_paragraph(
            section, TONE_LEAD,
            "No best variant can be named, because not all were measured in the same way.");
    else if (first.count == 1)
        document_paragraph(section, TONE_LEAD, "The best variant is %s%s.", names,
                           unknown ? ", of those whose verdict is known" : "");
    else if (any_better)
        document_paragraph(section, TONE_LEAD,
                           "The best variants are %s. No difference between them is shown.", names);
    else if (unknown)
        document_paragraph(
            section, TONE_LEAD,
            "No best variant can be named: these measurements do not decide between %s.", names);
    else
        document_paragraph(section, TONE_LEAD, "%s perform the same, so choose on other grounds.",
                           names);
}

static void add_confidence(xmlNode *section, const struct comparison *comparison)
{
    const struct until *until = &comparison->until;
    uint64_t min_runs = UINT64_MAX;
    EACH(variant, comparison->variants)
        min_runs = MIN(min_runs, variant->runs);
    if (comparison_is_of_slices(comparison) && isnan(until->seconds_needed))
        document_caveat(section, "How sure",
                        "Not at all: %" PRIu64 " round%s cannot tell a difference from noise.",
                        until->rounds, plural(until->rounds));
    else if (comparison_is_of_slices(comparison) && !until->settled)
        document_caveat(section, "How sure",
                        "%g%% confidence in each range, but the test ended after %" PRIu64
                        " rounds, before it reached \u00b1%g%%.",
                        100 * CONFIDENCE, until->rounds, until->percent);
    else if (comparison_is_of_slices(comparison))
        document_field(section, "How sure",
                       "%g%% confidence in each range, from %" PRIu64
                       " rounds in which the variants took turns.",
                       100 * CONFIDENCE, until->rounds);
    else if (min_runs < 2)
        document_caveat(section, "How sure",
                        "Not very: a variant has only one run, so its noise is not known.");
    else
        document_field(section, "How sure",
                       "%g%% confidence in each range, from %" PRIu64
                       " or more runs of each variant.",
                       100 * CONFIDENCE, min_runs);
}

void conclusion_add_trust(xmlNode *section, const struct comparison *comparison)
{
    const struct warning_list *warnings = &comparison->warnings;
    if (comparison->variants.count > 1 && published_leaves_a_ranking(comparison))
        add_confidence(section, comparison);
    if (has_warning(warnings, "memory-file-system") || has_warning(warnings, "cached-reads"))
        document_caveat(
            section, "Caches",
            "Memory served most reads of at least one variant, so this says little of its drives.");
    else if (has_warning(warnings, "small-data-set") || has_warning(warnings, "shrunken-data-set"))
        document_caveat(
            section, "Caches",
            "The data set was small, so a cache in a drive or server may have held it.");
    if (warnings->sentences.count)
        document_caveat(section, "Warnings", "%zu, listed below.", warnings->sentences.count);
}
