#include "reports/history/usual.h"

#include "reports/judge/finding.h"
#include "reports/judge/overlap.h"
#include "reports/measure/score.h"

/* An outlier lies this many standard deviations from the median. Few values give a poor estimate of
 * that deviation, so the distance grows as their number shrinks. */
#define OUTLIER_DEVIATIONS 3.5
#define FEW_VALUES 8
/* The median distance from the median is this share of a normal standard deviation. */
#define MEDIAN_DISTANCE_SHARE 0.6745
/* A load that fails in more of the runs than this is simply at the edge of what the storage does.
 */
#define RARE_SHARE 0.1

struct sifting {
    struct group *earlier;
    struct left_outs *left_out;
};

static void leave_out(struct sifting sifting, const struct record *run, const char *reason)
{
    struct records *runs = &sifting.earlier->runs;
    size_t kept = 0;
    EACH(other, *runs)
        if (*other != run)
            runs->items[kept++] = *other;
    runs->count = kept;
    *APPEND(*sifting.left_out) = (struct left_out){text_clone(run->path), xstrdup(reason)};
}

static void leave_out_unsound(struct sifting sifting)
{
    for (size_t i = sifting.earlier->runs.count; i-- > 0;) {
        const struct record *run = sifting.earlier->runs.items[i];
        if (score_any_failed(run->points) || score_any_failed(run->probes))
            leave_out(sifting, run, "it met errors");
        else if (run->status != RECORD_COMPLETE)
            leave_out(sifting, run, "it is not complete");
    }
}

/* Low scores at the end are a regression that has lasted, until they are half of all. */
static void leave_out_low_scores(struct sifting sifting)
{
    const struct records runs = sifting.earlier->runs;
    AUTO_FREE struct numbers scores =
        figure_values(sifting.earlier, &(struct figure){.kind = FIGURE_SCORE});
    const double usual = floor(statistics_quantile(scores, 0.5));
    size_t lasting_from = scores.count;
    while (lasting_from > 0 && scores.items[lasting_from - 1] < usual)
        lasting_from--;
    double earlier_lows = 0;
    for (size_t i = 0; i < lasting_from; i++)
        earlier_lows += scores.items[i] < usual;
    const bool are_rare = earlier_lows <= fmax(1, RARE_SHARE * (double)scores.count);
    for (size_t i = scores.count; i-- > 0;)
        if (scores.items[i] < usual && (are_rare || i >= lasting_from))
            leave_out(sifting, runs.items[i], "its score was unusually low");
}

/* For each value, how much worse it is than the median as a change in its logarithm; 0 unless it is
 * an outlier. The caller frees the array. */
static struct numbers outlying_losses(struct numbers values, enum direction direction)
{
    const double median = statistics_quantile(values, 0.5);
    struct numbers losses = {0};
    EACH(value, values)
        *APPEND(losses) = log(*value / median) * (direction == HIGHER_IS_BETTER ? -1 : 1);
    const double deviation = MEDIAN_OF(loss, losses, true, fabs(*loss)) / MEDIAN_DISTANCE_SHARE;
    const double limit =
        fmax(OUTLIER_DEVIATIONS * (1 + FEW_VALUES / (double)values.count) * deviation,
             log1p(SAME_WITHIN_PERCENT / 100.0));
    EACH(loss, losses)
        *loss = fabs(*loss) > limit ? *loss : 0;
    return losses;
}

static void leave_out_outliers(struct sifting sifting, const struct matchup *among,
                               enum figure_kind kind)
{
    AUTO(overlap) overlap = overlap_of(among, kind);
    if (overlap_is_empty(&overlap))
        return;
    const struct figure figure = overlap_figure(&overlap);
    const struct figure_spec *spec = &figure_specs[kind];
    AUTO_FREE struct numbers values = figure_values(&overlap.reference, &figure);
    AUTO_FREE struct numbers losses = outlying_losses(values, spec->direction);
    /* A gain that has lasted is the new standard at once, so that losing it again is noticed. */
    size_t gain_from = losses.count;
    while (gain_from > 0 && losses.items[gain_from - 1] < 0)
        gain_from--;
    const bool has_improved = losses.count - gain_from >= MIN_SERIES;
    for (size_t i = 0; i < losses.count; i++) {
        const struct record *run = overlap.reference.runs.items[i];
        if (has_improved && i < gain_from)
            leave_out(sifting, run,
                      label_of("it is from before a lasting gain in %s", spec->noun).text);
        else if (!has_improved && losses.items[i] != 0)
            leave_out(sifting, run,
                      label_of("its %s was unusually %s", spec->noun,
                               losses.items[i] > 0 ? "bad" : "good")
                          .text);
    }
}

void usual_keep(struct group *earlier, struct question question, struct left_outs *left_out)
{
    const struct sifting sifting = {earlier, left_out};
    leave_out_unsound(sifting);
    if (earlier->runs.count < MIN_SERIES)
        return;
    if (question.metric != FIGURE_SCORE)
        leave_out_low_scores(sifting);
    const struct matchup among = {earlier, earlier, question, CONFIDENCE};
    const struct judged_figures figures = matchup_figures(&among);
    EACH(kind, figures)
        if (earlier->runs.count >= MIN_SERIES)
            leave_out_outliers(sifting, &among, *kind);
}
