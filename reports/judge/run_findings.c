#include "reports/judge/run_findings.h"

#include "reports/judge/overlap.h"
#include "reports/judge/scores.h"

static struct finding finding_without_loads(const struct matchup *matchup, enum figure_kind kind)
{
    struct finding finding = finding_without_interval(kind);
    finding_state(&finding, "there is no load at which both have a valid %s",
                  figure_specs[kind].noun);
    if (group_is_of_searches(matchup->variant))
        finding_advise(&finding,
                       "Searches end at different loads, so compare them with --metric score.");
    else if (figure_was_measured(matchup->variant, kind) &&
             figure_was_measured(matchup->reference, kind))
        finding_advise(&finding, "Measure both at a load that is low enough for both to hold.");
    else
        finding_advise(&finding, "Measuring more cannot settle this, since not both record it.");
    return finding;
}

static struct finding finding_of(const struct matchup *matchup, const struct overlap *overlap)
{
    if (overlap_is_empty(overlap))
        return finding_without_loads(matchup, overlap->kind);
    const struct contrast contrast = overlap_contrast(overlap, matchup->confidence);
    const struct interval interval = {contrast.percent_low, contrast.percent_high};
    struct finding finding =
        finding_from_contrast(matchup, overlap->kind, contrast, interval_is_narrow(interval));
    EACH(load, overlap->loads)
        *APPEND(finding.loads) = *load;
    return finding;
}

struct findings run_findings_of(const struct matchup *matchup)
{
    struct findings findings = {0};
    const struct finding score = scores_finding(matchup);
    *APPEND(findings) = score;
    const struct judged_figures figures = matchup_figures(matchup);
    EACH(kind, figures) {
        if (*kind == FIGURE_SCORE)
            continue;
        AUTO(overlap) overlap = overlap_of(matchup, *kind);
        /* A side that holds no load of the other's has lost already, and leaves nothing open. */
        if (overlap_is_empty(&overlap) && verdict_differs(score.verdict))
            continue;
        *APPEND(findings) = finding_of(matchup, &overlap);
    }
    return findings;
}
