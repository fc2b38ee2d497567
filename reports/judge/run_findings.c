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

static size_t add_runs_with_errors(struct strings *names, const struct group *group)
{
    const size_t before = names->count;
    EACH(run, group->runs)
        if ((*run)->status == RECORD_FAILED || score_any_failed((*run)->points) ||
            score_any_failed((*run)->probes))
            strings_add(names, group_run_name(group, *run));
    return names->count - before;
}

/* A failed op or wrong data is not the same as being slow, even where it ends a ladder at the same
 * load. */
static void add_errors(const struct matchup *matchup, struct findings *findings)
{
    AUTO(strings) names = {0};
    const bool in_variant = add_runs_with_errors(&names, matchup->variant) > 0;
    const bool in_reference = add_runs_with_errors(&names, matchup->reference) > 0;
    if (names.count == 0)
        return;
    enum verdict leaning = VERDICT_UNKNOWN;
    if (in_variant != in_reference)
        leaning = in_variant ? VERDICT_WORSE : VERDICT_BETTER;
    struct finding finding = finding_of_doubt(FIGURE_ERRORS, leaning);
    AUTO_FREE char *list = strings_join(&names, ", ");
    finding_state(&finding, "there were errors or wrong data in %s", list);
    finding_advise(&finding, "Read the errors with aiload report, mend their cause, and replace "
                             "those runs with new ones.");
    *APPEND(*findings) = finding;
}

struct findings run_findings_of(const struct matchup *matchup)
{
    struct findings findings = {0};
    add_errors(matchup, &findings);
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
