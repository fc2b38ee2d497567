#include "reports/judge/slice_findings.h"

#include "reports/judge/write_back.h"

#define LONG_ROUNDS_SECONDS 120
/* A flush differs only if that is this sure and this large, and by more than the jitter of a call,
 * a block or two of the journal, or a trifle beside what the drives move in a slice. */
#define FLUSH_CONFIDENCE 0.99
#define FLUSH_MIN_RATIO 1.1
#define FLUSH_MIN_SECONDS 0.002
#define FLUSH_MIN_BYTES (8.0 * KIB)
#define FLUSH_MIN_SHARE 0.001
/* Misses or stalls are suspected of falling on one side if that is this sure. It is lower than for
 * a verdict, since a suspicion only makes the sweep go on. */
#define SUSPICION_CONFIDENCE 0.8
/* A slice has stalled if it is this much further from its partner than is usual. */
#define STALL_RATIO 1.5

double slices_min_rounds(struct rounds rounds)
{
    const double spanning =
        ceil(LONG_ROUNDS_SECONDS * (double)rounds.count / rounds_seconds(rounds));
    return fmin(MIN_ROUNDS, fmax(MIN_LONG_ROUNDS, spanning));
}

bool slices_are_settled(const struct matchup *matchup, const struct contrast *contrast)
{
    const struct rounds rounds = matchup->variant->rounds;
    return (double)rounds.count >= slices_min_rounds(rounds) &&
           contrast_half_width(contrast) <= matchup->question.until_percent;
}

/* A metric such as utilisation is itself the measure of falling short, and stands for the rate. */
static bool either_keeps_missing(const struct matchup *matchup)
{
    return !figure_specs[matchup->question.metric].is_achieved_rate &&
           (group_keeps_missing(matchup->reference) || group_keeps_missing(matchup->variant));
}

static double ratio_of_means(const struct matchup *matchup, enum figure_kind kind)
{
    return figure_mean_at(matchup->variant, kind, 0) / figure_mean_at(matchup->reference, kind, 0);
}

/* A miss now and then is the machine's noise, and would keep the rate's interval wide for long. */
static bool rate_matters(const struct matchup *matchup)
{
    if (figure_specs[matchup->question.metric].is_achieved_rate)
        return false;
    const double percent = 100 * (ratio_of_means(matchup, FIGURE_RATE) - 1);
    const double chance = statistics_sign_test(group_missed_rounds(matchup->reference),
                                               group_missed_rounds(matchup->variant));
    return either_keeps_missing(matchup) || chance < 1 - SUSPICION_CONFIDENCE ||
           !interval_is_narrow((struct interval){percent, percent});
}

struct judged_figures slices_figures_to_settle(const struct matchup *matchup)
{
    const struct judged_figures all = matchup_figures(matchup);
    if (!rate_matters(matchup))
        return all;
    struct judged_figures figures = {.items = {FIGURE_RATE}, .count = 1};
    EACH(kind, all) {
        const bool is_misleading = figure_specs[*kind].is_per_op && either_keeps_missing(matchup);
        if (!figure_specs[*kind].is_achieved_rate && !is_misleading)
            figures.items[figures.count++] = *kind;
    }
    return figures;
}

static struct finding finding_of(const struct matchup *matchup, enum figure_kind kind)
{
    const struct contrast contrast = matchup_contrast(matchup, kind);
    return finding_from_contrast(matchup, kind, contrast, slices_are_settled(matchup, &contrast));
}

static struct finding rate_finding(const struct matchup *matchup)
{
    const bool variant_misses = group_keeps_missing(matchup->variant);
    const bool reference_misses = group_keeps_missing(matchup->reference);
    struct finding finding = finding_of(matchup, FIGURE_RATE);
    finding_state(&finding, "it achieved %.1f%% of the load, against %.1f%%",
                  100 * finding.contrast.mean, 100 * contrast_reference_mean(&finding.contrast));
    finding.is_of_capacity = variant_misses || reference_misses;
    if (!finding.is_of_capacity)
        return finding;
    if (finding.verdict == VERDICT_SAME)
        finding.verdict = VERDICT_UNKNOWN;

    /* A side that keeps missing does not win on its rate against one that mostly holds. */
    if (variant_misses != reference_misses) {
        finding.leaning = variant_misses ? VERDICT_WORSE : VERDICT_BETTER;
        if (finding.verdict != finding.leaning)
            finding.verdict = VERDICT_UNKNOWN;
    }
    /* The ops that a side did issue can look fast, so their cost is open unless its rate wins. */
    if (finding.verdict != VERDICT_BETTER)
        finding.max_loss = INFINITY;
    if (finding.verdict != VERDICT_WORSE)
        finding.min_loss = -INFINITY;
    if (finding.verdict == VERDICT_WORSE && !reference_misses)
        finding.min_loss = INFINITY;
    if (finding.verdict == VERDICT_UNKNOWN)
        finding_state(&finding, "%s, and latencies say nothing where a load is not held",
                      finding.statement);
    finding_advise(&finding, "Start a new sweep with a --load that both variants can hold.");
    return finding;
}

/* A side that keeps missing its rate cannot win on the cost of its ops, but it can lose on it. */
static void add_cost_against_missing_side(const struct matchup *matchup, struct findings *findings)
{
    const bool variant_misses = group_keeps_missing(matchup->variant);
    if (variant_misses && group_keeps_missing(matchup->reference))
        return;
    struct finding cost = finding_of(matchup, matchup->question.metric);
    if (cost.verdict == (variant_misses ? VERDICT_WORSE : VERDICT_BETTER))
        *APPEND(*findings) = cost;
    else
        finding_free(&cost);
}

/* Stalls that the machine causes fall on either side alike. */
struct stalls slices_count_stalls(const struct matchup *matchup)
{
    const struct figure figure = {.kind = matchup->question.metric};
    struct stalls stalls = {.plain_mean_percent = NAN};
    if (!figure_specs[figure.kind].is_per_op || either_keeps_missing(matchup))
        return stalls;
    const struct contrast usual = matchup_contrast(matchup, figure.kind);
    const double usual_ratio = 1 + usual.percent / 100;
    AUTO_FREE struct numbers reference_values = figure_values(matchup->reference, &figure);
    AUTO_FREE struct numbers values = figure_values(matchup->variant, &figure);
    for (size_t i = 0; i < values.count; i++) {
        const double ratio = values.items[i] / reference_values.items[i] / usual_ratio;
        stalls.own += ratio > STALL_RATIO;
        stalls.reference += ratio < 1 / STALL_RATIO;
    }
    const double plain_ratio = ratio_of_means(matchup, figure.kind);
    const double margin = 1 + matchup->question.until_percent / 100;
    stalls.plain_mean_percent = 100 * (plain_ratio - 1);
    stalls.move_the_mean = stalls.own + stalls.reference > 0 &&
                           (plain_ratio > (1 + usual.percent_high / 100) * margin ||
                            plain_ratio < (1 + usual.percent_low / 100) / margin);

    const double chance = statistics_sign_test(stalls.own, stalls.reference);
    const double excess = plain_ratio / usual_ratio;
    if (chance < 1 - CONFIDENCE) {
        stalls.leaning = stalls.own > stalls.reference ? VERDICT_WORSE : VERDICT_BETTER;
        stalls.beyond_chance = stalls.leaning;
    } else if (stalls.move_the_mean &&
               (chance < 1 - SUSPICION_CONFIDENCE || fmax(excess, 1 / excess) > STALL_RATIO)) {
        stalls.leaning = excess > 1 ? VERDICT_WORSE : VERDICT_BETTER;
    }
    stalls.matter = verdict_differs(stalls.beyond_chance) || stalls.move_the_mean;
    return stalls;
}

static void add_stalls(const struct matchup *matchup, struct findings *findings)
{
    const struct stalls stalls = slices_count_stalls(matchup);
    if (stalls.leaning == VERDICT_UNKNOWN)
        return;
    struct finding finding = finding_of_doubt(FIGURE_STALLS, stalls.leaning);
    if (verdict_differs(stalls.beyond_chance)) {
        finding_state(&finding, "it stalls %s often",
                      stalls.leaning == VERDICT_WORSE ? "more" : "less");
        finding_advise(&finding,
                       "The interval leaves stalls out. To count them in, start a new sweep "
                       "with a --runtime so long that every slice has some.");
    } else {
        finding_state(&finding, "a few stalls, which may be chance, make its plain mean %s %s",
                      percent_size(stalls.plain_mean_percent).text,
                      stalls.plain_mean_percent > 0 ? "higher" : "lower");
        finding_advise(&finding, "Take more rounds: resume the sweep.");
    }
    *APPEND(*findings) = finding;
}

static enum verdict judge_flush(const struct matchup *matchup, enum figure_kind kind,
                                double min_difference)
{
    const struct contrast flush = contrast_of(matchup->reference, matchup->variant,
                                              &(struct figure){.kind = kind}, FLUSH_CONFIDENCE);
    const double other = contrast_reference_mean(&flush);
    if (!contrast_differs(&flush) || fabs(flush.difference) < min_difference ||
        fmax(flush.mean, other) < FLUSH_MIN_RATIO * fmin(flush.mean, other))
        return VERDICT_UNKNOWN;
    return flush.difference > 0 ? VERDICT_WORSE : VERDICT_BETTER;
}

static double drive_bytes_per_s(const struct group *group)
{
    return figure_mean_at(group, FIGURE_DRIVE_READ_BYTES, 0) +
           figure_mean_at(group, FIGURE_DRIVE_WRITE_BYTES, 0);
}

struct deferred_cost slices_deferred_cost(const struct matchup *matchup)
{
    const struct record *reference = matchup->reference->runs.items[0];
    const struct record *variant = matchup->variant->runs.items[0];
    const double slice_s = matchup->variant->rounds.items[0].slice_s;
    const double slice_bytes =
        slice_s * fmin(drive_bytes_per_s(matchup->reference), drive_bytes_per_s(matchup->variant));
    struct deferred_cost cost = {
        .flush = judge_flush(matchup, FIGURE_FLUSH_BYTES,
                             fmax(FLUSH_MIN_BYTES, FLUSH_MIN_SHARE * slice_bytes)),
        .outlasts_slices =
            slice_s < fmax(write_back_seconds(reference), write_back_seconds(variant))};
    if (cost.flush == VERDICT_UNKNOWN)
        cost.flush = judge_flush(matchup, FIGURE_FLUSH_SECONDS, FLUSH_MIN_SECONDS);
    write_back_differences(reference, variant, &cost.settings);
    return cost;
}

void deferred_cost_free(struct deferred_cost *cost)
{
    strings_free(&cost->settings);
}

static void add_write_back(const struct matchup *matchup, struct findings *findings)
{
    AUTO(deferred_cost) cost = slices_deferred_cost(matchup);
    if (!cost.outlasts_slices || (cost.flush == VERDICT_UNKNOWN && !cost.settings.count))
        return;
    const double slice_s = matchup->variant->rounds.items[0].slice_s;
    struct finding finding =
        finding_of_doubt(FIGURE_WRITE_BACK, cost.settings.count ? VERDICT_UNKNOWN : cost.flush);
    AUTO_FREE char *settings = strings_join(&cost.settings, ", ");
    if (cost.settings.count)
        finding_state(&finding,
                      "the two differ in write-back (%s), which can cost later than slices of %g s "
                      "show",
                      settings, slice_s);
    else
        finding_state(&finding, "it leaves %s to write later, after a slice of %g s has ended",
                      cost.flush == VERDICT_WORSE ? "more" : "less", slice_s);
    finding_advise(&finding, "Take slices that outlast the write-back: a sweep goes on to those if "
                             "its --time-limit allows and --runtime was not typed.");
    *APPEND(*findings) = finding;
}

struct findings slice_findings_of(const struct matchup *matchup)
{
    struct findings findings = {0};
    const struct judged_figures figures = slices_figures_to_settle(matchup);
    EACH(kind, figures) {
        const struct finding finding =
            *kind == FIGURE_RATE ? rate_finding(matchup) : finding_of(matchup, *kind);
        *APPEND(findings) = finding;
    }
    if (either_keeps_missing(matchup))
        add_cost_against_missing_side(matchup, &findings);
    add_stalls(matchup, &findings);
    add_write_back(matchup, &findings);
    return findings;
}
