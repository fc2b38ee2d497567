#include "reports/judge/forecast.h"

#include "reports/judge/judge.h"
#include "reports/judge/slice_findings.h"
#include "reports/judge/write_back.h"

/* An interval narrows with the root of the number of rounds. */
static double seconds_to_settle(struct rounds rounds, const struct contrast *contrast,
                                double until_percent)
{
    const double half_width = contrast_half_width(contrast);
    if (isnan(half_width))
        return NAN;
    const double count = (double)rounds.count;
    const double steady = fmin(contrast->steady_half_width, half_width);
    double needed = ceil(count * pow(steady / until_percent, 2));
    needed = fmax(needed, half_width > until_percent ? count + 1 : count);
    needed = fmax(needed, slices_min_rounds(rounds));
    return (needed - count) * rounds_seconds(rounds) / count;
}

struct forecast forecast_of(struct groups groups, struct question question)
{
    struct forecast forecast = {.settled = true};
    struct matchup matchup = matchup_of(groups, 1, question);
    for (size_t i = 1; i < groups.count; i++) {
        matchup.variant = &groups.items[i];
        const struct judged_figures figures = slices_figures_to_settle(&matchup);
        EACH(kind, figures) {
            const struct contrast contrast = matchup_contrast(&matchup, *kind);
            if (!slices_are_settled(&matchup, &contrast))
                forecast.settled = false;
            if (!forecast.widest_variant ||
                contrast_half_width(&contrast) > contrast_half_width(&forecast.widest)) {
                forecast.widest_variant = matchup.variant;
                forecast.widest = contrast;
            }
        }
    }
    for (size_t i = 1; forecast.settled && i < groups.count; i++) {
        matchup.variant = &groups.items[i];
        const struct stalls stalls = slices_count_stalls(&matchup);
        forecast.awaits_stalls =
            stalls.leaning != VERDICT_UNKNOWN && stalls.beyond_chance == VERDICT_UNKNOWN;
        forecast.settled = !forecast.awaits_stalls;
    }
    matchup.variant = forecast.widest_variant;
    forecast.headline = matchup_contrast(&matchup, question.metric);
    forecast.seconds_needed =
        seconds_to_settle(matchup.reference->rounds, &forecast.widest, question.until_percent);
    return forecast;
}

static bool needs_longer_slices(const struct matchup *matchup, double gate_percent)
{
    AUTO(judgement) judgement = judge(matchup);
    const struct finding *stalls = judgement_finding(&judgement, FIGURE_STALLS);
    const struct finding *write_back = judgement_finding(&judgement, FIGURE_WRITE_BACK);
    if (!write_back && !stalls)
        return false;
    if (judgement.deciding == write_back || judgement.deciding == stalls)
        return true;
    if (!write_back || isnan(gate_percent) || write_back->max_loss <= gate_percent)
        return false;
    EACH(finding, judgement.findings)
        if (finding != write_back && finding != stalls && finding->max_loss > gate_percent)
            return false;
    return true;
}

double forecast_long_slice_s(struct groups groups, struct question question, double gate_percent)
{
    double write_back_s = 0;
    EACH(group, groups)
        write_back_s = fmax(write_back_s, write_back_seconds(group->runs.items[0]));
    const double long_slice_s = floor(write_back_s) + 1;
    if (long_slice_s <= groups.items[0].rounds.items[0].slice_s)
        return NAN;
    for (size_t i = 1; i < groups.count; i++) {
        const struct matchup matchup = matchup_of(groups, i, question);
        if (needs_longer_slices(&matchup, gate_percent))
            return long_slice_s;
    }
    return NAN;
}
