#include "reports/compare/standing.h"

#include "reports/compare/write_back.h"

#define LONG_ROUNDS_SECONDS 120
/* A flush differs only if that is this sure and this large, and by more than the jitter of a call,
 * a block or two of the journal, or a trifle beside what the drives move in a slice. */
#define FLUSH_CONFIDENCE 0.99
#define FLUSH_LEAST_PERCENT 10
#define FLUSH_LEAST_SECONDS 0.002
#define FLUSH_LEAST_BYTES (8.0 * KIB)
#define FLUSH_LEAST_SHARE 0.001
/* Misses fall on one side only if that is this sure. */
#define MISSES_CONFIDENCE 0.99

/* A slice has stalled if it is this much further from its partner than is usual. */
#define STALL_RATIO 1.5

static double seconds_taken(struct rounds rounds)
{
    return SUM(double, EACH(round, rounds), round->took_s);
}

static double least_rounds(struct rounds rounds)
{
    const double spanning =
        ceil(LONG_ROUNDS_SECONDS * (double)rounds.count / seconds_taken(rounds));
    return fmin(LEAST_ROUNDS, fmax(LEAST_LONG_ROUNDS, spanning));
}

static int sign_of_flush(const struct group *reference, const struct group *group, unsigned what,
                         double least)
{
    const struct contrast flush =
        contrast_of(reference, group, &(struct figure){.what = what}, FLUSH_CONFIDENCE);
    if (!contrast_differs(&flush) || fabs(flush.difference) < least ||
        fabs(flush.percent) < FLUSH_LEAST_PERCENT)
        return 0;
    return flush.difference > 0 ? 1 : -1;
}

/* Stalls that the machine causes fall on either side alike. */
static void count_stalls(struct standing *standing, const struct group *reference,
                         const struct group *group, const struct figure *figure)
{
    AUTO_FREE struct numbers theirs = figure_values(reference, figure);
    AUTO_FREE struct numbers own = figure_values(group, figure);
    for (size_t i = 0; figure_is_time(figure) && i < own.count; i++) {
        const double ratio =
            own.items[i] / theirs.items[i] / (1 + standing->deciding.percent / 100);
        standing->stalls += ratio > STALL_RATIO;
        standing->reference_stalls += ratio < 1 / STALL_RATIO;
    }
    if (statistics_sign_test(standing->stalls, standing->reference_stalls) < 1 - CONFIDENCE)
        standing->stalls_more = standing->stalls > standing->reference_stalls ? 1 : -1;
}

static double write_back_of(struct groups groups)
{
    return FOLD(double, 0, EACH(group, groups),
                fmax(so_far, write_back_seconds(group->runs.items[0])));
}

static struct figure deciding_figure(bool by_rate, const struct question *question)
{
    return by_rate ? (struct figure){ACHIEVED, .direction = HIGHER_IS_BETTER}
                   : (struct figure){question->metric,
                                     .direction = metric_specs[question->metric].direction};
}

static double least_flush_bytes(const struct group *reference)
{
    const double bytes_per_s = figure_mean(reference, &(struct figure){.what = DRIVE_READ_BYTES}) +
                               figure_mean(reference, &(struct figure){.what = DRIVE_WRITE_BYTES});
    return fmax(FLUSH_LEAST_BYTES,
                FLUSH_LEAST_SHARE * bytes_per_s * reference->rounds.items[0].slice_s);
}

static bool rate_decides(const struct group *reference, const struct group *group)
{
    return group_keeps_missing(reference) || group_keeps_missing(group) ||
           statistics_sign_test(group_missed_rounds(reference), group_missed_rounds(group)) <
               1 - MISSES_CONFIDENCE;
}

/* Without what the interval may hide. */
static struct standing headline_standing(struct groups groups, const struct group *group,
                                         const struct question *question)
{
    const struct group *reference = &groups.items[0];
    /* Utilisation is itself the measure of falling short. */
    struct standing standing = {.by_rate = question->metric != METRIC_UTILISATION &&
                                           rate_decides(reference, group)};
    const struct figure figure = deciding_figure(standing.by_rate, question);
    standing.deciding =
        contrast_of(reference, group, &figure, contrast_headline_confidence(groups.count));
    /* Only the width counts. Stopping when a difference first looks real would find false ones. */
    standing.settled = (double)group->rounds.count >= least_rounds(group->rounds) &&
                       contrast_reach(&standing.deciding) <= question->until_percent;
    return standing;
}

struct standing standing_of(struct groups groups, const struct group *group,
                            const struct question *question)
{
    const struct group *reference = &groups.items[0];
    struct standing standing = headline_standing(groups, group, question);
    const struct figure figure = deciding_figure(standing.by_rate, question);
    standing.flushes_more =
        sign_of_flush(reference, group, FLUSH_BYTES, least_flush_bytes(reference));
    if (!standing.flushes_more)
        standing.flushes_more = sign_of_flush(reference, group, FLUSH_SECONDS, FLUSH_LEAST_SECONDS);
    AUTO(strings) settings = {0};
    write_back_differences(reference->runs.items[0], group->runs.items[0], &settings);
    count_stalls(&standing, reference, group, &figure);
    const bool is_short = group->rounds.items[0].slice_s < write_back_of(groups);
    standing.may_cost_more = is_short && (standing.flushes_more > 0 || settings.count);
    standing.withheld =
        !standing.by_rate && standing.deciding.verdict == READS_ALIKE &&
        (standing.may_cost_more || (is_short && standing.flushes_more) || standing.stalls_more);
    return standing;
}

static bool needs_longer_slices(struct groups groups, const struct group *group,
                                const struct question *question)
{
    const struct standing standing = standing_of(groups, group, question);
    const bool rises_are_good =
        deciding_figure(standing.by_rate, question).direction == HIGHER_IS_BETTER;
    const double most_loss =
        rises_are_good ? -standing.deciding.percent_low : standing.deciding.percent_high;
    return standing.withheld || (standing.may_cost_more && question->gate_percent > 0 &&
                                 most_loss <= question->gate_percent);
}

/* An interval narrows with the root of the number of rounds. */
static double seconds_to_settle(struct rounds rounds, const struct contrast *contrast,
                                double until_percent)
{
    const double count = (double)rounds.count;
    const double least =
        fmax(least_rounds(rounds), count + (contrast_reach(contrast) > until_percent));
    const double reach = fmin(contrast->steady_percent, contrast_reach(contrast));
    const double needed = fmax(least, ceil(count * pow(reach / until_percent, 2)));
    return isnan(contrast_reach(contrast)) ? NAN : (needed - count) * seconds_taken(rounds) / count;
}

struct outlook outlook_of(struct groups groups, const struct question *question)
{
    struct outlook outlook = {.settled = true, .long_slice_s = floor(write_back_of(groups)) + 1};
    for (const struct group *group = groups.items + 1; group < groups.items + groups.count;
         group++) {
        const struct standing standing = headline_standing(groups, group, question);
        outlook.settled = outlook.settled && standing.settled;
        if (!outlook.widest ||
            contrast_reach(&standing.deciding) > contrast_reach(&outlook.contrast)) {
            outlook.widest = group->variant;
            outlook.contrast = standing.deciding;
        }
    }
    outlook.withheld =
        outlook.settled && ANY(for (size_t i = 1; i < groups.count; i++),
                               needs_longer_slices(groups, &groups.items[i], question));
    outlook.seconds_needed =
        seconds_to_settle(groups.items[0].rounds, &outlook.contrast, question->until_percent);
    return outlook;
}
