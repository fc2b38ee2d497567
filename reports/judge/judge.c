#include "reports/judge/judge.h"

#include "reports/judge/differences.h"
#include "reports/judge/run_findings.h"
#include "reports/judge/slice_findings.h"

/* The smallest change that the interval allows, as a factor of 1 or more. */
static double shown_factor(const struct finding *finding)
{
    const struct contrast *contrast = &finding->contrast;
    if (!isfinite(contrast->percent_low))
        return INFINITY;
    if (contrast->percent > 0)
        return (100 + contrast->percent_low) / 100;
    return 100 / (100 + contrast->percent_high);
}

/* Of the findings with that verdict, the one about capacity or else the largest. NULL if none. */
static const struct finding *strongest(struct findings findings, enum verdict verdict)
{
    const struct finding *found = NULL;
    EACH(finding, findings) {
        if (finding->verdict != verdict)
            continue;
        if (finding->is_of_capacity)
            return finding;
        if (!found || shown_factor(finding) > shown_factor(found))
            found = finding;
    }
    return found;
}

/* Of the findings with that leaning, the one about capacity or else the first. NULL if none. */
static const struct finding *leaning_to(struct findings findings, enum verdict leaning)
{
    const struct finding *found = NULL;
    EACH(finding, findings)
        if (finding->leaning == leaning && (!found || finding->is_of_capacity))
            found = finding;
    return found;
}

/* No figure is shown to differ, so the verdict is the same only if every figure is. */
static void decide_without_difference(struct judgement *judgement, enum figure_kind metric)
{
    EACH(finding, judgement->findings) {
        if (finding->verdict != VERDICT_UNKNOWN)
            continue;
        if (!judgement->deciding || (finding->is_drifting && !judgement->deciding->is_drifting))
            judgement->deciding = finding;
    }
    if (judgement->deciding)
        return;
    judgement->verdict = VERDICT_SAME;
    judgement->deciding = judgement_finding(judgement, metric);
}

/* Some figure is shown to differ. `better` or `worse` may be NULL. */
static void decide_between(struct judgement *judgement, const struct finding *better,
                           const struct finding *worse)
{
    bool worse_decides = !better;
    if (better && worse) {
        const double smaller = fmin(shown_factor(better), shown_factor(worse));
        if (better->is_of_capacity || worse->is_of_capacity) {
            worse_decides = worse->is_of_capacity;
        } else if (smaller >= 1 + SAME_WITHIN_PERCENT / 100.0) {
            judgement->ground = GROUND_TRADE_OFF;
            judgement->deciding = worse;
            judgement->opposing = better;
            return;
        } else {
            worse_decides = shown_factor(worse) >= shown_factor(better);
        }
    }
    judgement->deciding = worse_decides ? worse : better;
    judgement->opposing = worse_decides ? better : worse;
    judgement->verdict = worse_decides ? VERDICT_WORSE : VERDICT_BETTER;

    /* A side that fails a load in most of its runs is not called the better one. */
    const struct finding *leaning =
        leaning_to(judgement->findings, verdict_mirrored(judgement->verdict));
    if (leaning && leaning->is_of_capacity) {
        judgement->verdict = VERDICT_UNKNOWN;
        judgement->opposing = judgement->deciding;
        judgement->deciding = leaning;
    } else if (!judgement->opposing) {
        judgement->opposing = leaning;
    }
}

struct judgement judge(const struct matchup *matchup)
{
    struct judgement judgement = {.verdict = VERDICT_UNKNOWN};
    if (matchup->variant->rounds.count)
        judgement.findings = slice_findings_of(matchup);
    else
        judgement.findings = run_findings_of(matchup);

    const struct finding *better = strongest(judgement.findings, VERDICT_BETTER);
    const struct finding *worse = strongest(judgement.findings, VERDICT_WORSE);
    if (better || worse)
        decide_between(&judgement, better, worse);
    else
        decide_without_difference(&judgement, matchup->question.metric);

    /* The figures still stand in the report, but they may be the method's and not the storage's. */
    judgement.unlike_methods = differences_in_method(matchup);
    if (group_is_published(matchup->reference) || group_is_published(matchup->variant))
        judgement.ground = GROUND_PUBLISHED;
    else if (judgement.unlike_methods.count)
        judgement.ground = GROUND_METHOD;
    if (judgement.ground != GROUND_FIGURE)
        judgement.verdict = VERDICT_UNKNOWN;
    return judgement;
}

void judgement_free(struct judgement *judgement)
{
    findings_free(&judgement->findings);
    strings_free(&judgement->unlike_methods);
}

const char *judgement_ground_name(const struct judgement *judgement)
{
    static const char *const names[] = {[GROUND_TRADE_OFF] = "trade-off",
                                        [GROUND_METHOD] = "method",
                                        [GROUND_PUBLISHED] = "published"};
    if (!judgement->deciding)
        return NULL;
    if (judgement->ground != GROUND_FIGURE)
        return names[judgement->ground];
    if (judgement->deciding->is_drifting)
        return "drift";
    return figure_specs[judgement->deciding->figure].name;
}

const struct finding *judgement_finding(const struct judgement *judgement, enum figure_kind figure)
{
    EACH(finding, judgement->findings)
        if (finding->figure == figure)
            return finding;
    return NULL;
}

const struct finding *judgement_largest_doubt(const struct judgement *judgement)
{
    const struct finding *largest = judgement->deciding;
    EACH(finding, judgement->findings)
        if (finding->max_loss > largest->max_loss)
            largest = finding;
    return largest;
}
