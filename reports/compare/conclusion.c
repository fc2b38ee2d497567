#include "reports/compare/conclusion.h"

#include "reports/compare/published.h"
#include "reports/formats/document.h"
#include "reports/judge/differences.h"
#include "reports/record/warnings.h"

static size_t count_verdicts(const struct comparison *comparison, enum verdict verdict)
{
    size_t count = 0;
    EACH(variant, comparison->variants)
        count += variant->judgement.verdict == verdict;
    return count;
}

static bool any_met_errors(const struct comparison *comparison)
{
    EACH(variant, comparison->variants)
        if (judgement_finding(&variant->judgement, FIGURE_ERRORS))
            return true;
    return false;
}

/* Whether some variant's own sentence holds more than a plain "faster" or "slower". */
static bool has_reservation(const struct comparison *comparison)
{
    EACH_CHALLENGER(variant, comparison) {
        const struct judgement *judgement = &variant->judgement;
        if (judgement->opposing || judgement->verdict == VERDICT_UNKNOWN)
            return true;
        if (variant->rank == 1 &&
            judgement_largest_doubt(judgement)->max_loss > SAME_WITHIN_PERCENT)
            return true;
    }
    return false;
}

void conclusion_add_choice(xmlNode *section, const struct comparison *comparison)
{
    if (published_is_among(comparison))
        return;
    AUTO(strings) first = {0};
    EACH(variant, comparison->variants)
        if (variant->rank == 1)
            strings_add(&first, variant->label);
    AUTO_FREE char *names = strings_join(&first, first.count > 2 ? "; " : " and ");
    if (comparison->variants.count < 2)
        document_paragraph(
            section, TONE_LEAD,
            "All the results are runs of %s, so there is no other variant to compare it with.",
            names);
    else if (has_warning(&comparison->warnings, NOT_ALIKE_CODE))
        document_paragraph(
            section, TONE_LEAD,
            "No best variant can be named, because not all were measured in the same way.");
    else if (any_met_errors(comparison))
        document_paragraph(section, TONE_LEAD,
                           "No best variant can be named, because some runs failed or met errors.");
    else if (first.count == 1)
        document_paragraph(section, TONE_LEAD, "The best variant is %s%s.", names,
                           has_reservation(comparison) ? ", with the reservations below" : "");
    else if (comparison->axes > 1 && comparison->to_use.variant)
        document_paragraph(section, TONE_LEAD, "Use %s: no other variant is shown to be better.",
                           comparison->to_use.variant);
    else if (count_verdicts(comparison, VERDICT_BETTER))
        document_paragraph(
            section, TONE_LEAD,
            "%s share first place: none of them is shown to be the best in every respect.", names);
    else if (count_verdicts(comparison, VERDICT_UNKNOWN))
        document_paragraph(
            section, TONE_LEAD,
            "No best variant can be named: these measurements do not decide between %s.", names);
    else if (comparison->metric == FIGURE_SCORE)
        document_paragraph(section, TONE_LEAD,
                           "%s reach the same score. Their latencies were not judged.", names);
    else
        document_paragraph(section, TONE_LEAD, "%s perform the same, so choose on other grounds.",
                           names);
}

static void add_confidence(xmlNode *section, const struct comparison *comparison)
{
    const struct until *until = &comparison->until;
    const bool of_slices = comparison_is_of_slices(comparison);
    uint64_t min_runs = UINT64_MAX;
    bool has_interval = false;
    EACH(variant, comparison->variants) {
        min_runs = MIN(min_runs, variant->runs);
        has_interval |= isfinite(variant->headline.contrast.percent_low) != 0;
    }
    const struct label samples =
        of_slices
            ? label_of("%" PRIu64 " turn%s of each variant", until->rounds, plural(until->rounds))
            : label_of("%" PRIu64 " or more runs of each variant", min_runs);
    if (!of_slices && min_runs < 2)
        document_caveat(section, "How sure",
                        "Not very: a variant has only one run, so its noise is not known.");
    else if (!has_interval)
        document_caveat(section, "How sure", "There is no confidence interval, from %s.",
                        samples.text);
    else if (of_slices && !until->settled)
        document_caveat(
            section, "How sure",
            "Less than was asked: the test ended after %s, before it reached \u00b1%g%%.",
            samples.text, until->percent);
    else if (count_verdicts(comparison, VERDICT_UNKNOWN) == comparison->variants.count - 1)
        document_caveat(section, "How sure", "Not sure enough to choose, from %s.", samples.text);
    else
        document_field(section, "How sure",
                       "%g%% confident that each true difference lies in its interval, from %s.",
                       100 * CONFIDENCE, samples.text);
}

/* The largest part of any variant's reads that the page cache served. */
static double max_cache_share(const struct comparison *comparison)
{
    double share = 0;
    EACH(variant, comparison->variants)
        EACH(detail, variant->details)
            if (text_equal(detail->figure, "cache share"))
                share = fmax(share, detail->contrast.mean);
    return share;
}

static void add_load(xmlNode *section, const struct comparison *comparison)
{
    const struct load_choice *choice = &comparison->load_choice;
    if (!choice->probed || !comparison->shared_loads.count)
        return;
    const struct label load =
        load_text(comparison->shared_loads.items[0], comparison->business_metric);
    if (!choice->carried)
        document_caveat(section, "Load",
                        "%s, the lowest there is. %s did not hold even that in a short probe.",
                        load.text, choice->probed);
    else if (choice->lowered_by)
        document_caveat(section, "Load",
                        "%s, although %s carries %" PRIu64
                        ". The time limit left no room to write a larger data set in each round.",
                        load.text, choice->probed, choice->carried);
    else if (limit_specs[choice->stopped_by].at_least)
        document_caveat(section, "Load",
                        "%s, about two thirds of the %" PRIu64
                        " that %s held. The storage may carry more, and so be less busy: the "
                        "probes were stopped by %s.",
                        load.text, choice->carried, choice->probed,
                        limit_specs[choice->stopped_by].meaning);
    else
        document_field(section, "Load",
                       "%s. Short probes showed that %s carries about %" PRIu64
                       ", and aiload compares at about two thirds of that.",
                       load.text, choice->probed, choice->carried);
}

void conclusion_add_trust(xmlNode *section, const struct comparison *comparison)
{
    const struct warning_list *warnings = &comparison->warnings;
    if (comparison->variants.count > 1 && published_leaves_a_ranking(comparison))
        add_confidence(section, comparison);
    add_load(section, comparison);
    if (has_warning(warnings, ESTIMATED_CODES))
        document_caveat(section, "Estimated",
                        "The times are scaled up from a part of the data, and so are estimates.");
    if (has_warning(warnings, MEMORY_SERVED_CODES))
        document_caveat(
            section, "Caches",
            "Memory served most reads or writes of a variant, so this says little of its drives.");
    else if (max_cache_share(comparison) > SLIGHT_CACHE_SHARE)
        document_caveat(section, "Caches", "The page cache served up to %s of a variant's reads.",
                        format_percent(max_cache_share(comparison)).text);
    else if (has_warning(warnings, MEMORY_MAY_HAVE_SERVED_CODES))
        document_caveat(section, "Caches",
                        "Memory may have served a variant, in place of its drives.");
    else if (has_warning(warnings, "small-data-set shrunken-data-set"))
        document_caveat(
            section, "Caches",
            "The data set was small, so a cache in a drive or server may have held it.");
    if (warnings->sentences.count)
        document_caveat(section, "Warnings", "%zu, listed below.", warnings->sentences.count);
}
