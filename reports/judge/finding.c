#include "reports/judge/finding.h"

const char *const verdict_names[] = {
    [VERDICT_UNKNOWN] = "unknown", [VERDICT_SAME] = "same",           [VERDICT_BETTER] = "better",
    [VERDICT_WORSE] = "worse",     [VERDICT_REFERENCE] = "reference", NULL};

/* The finding's verdict takes the place of the contrast's reading. */
DEFINE_FIELDS(finding, CHOICE(finding, figure, figure_specs), INLINE(finding, contrast, contrast),
              CHOICE(finding, verdict, verdict_names), LIST(finding, loads, count),
              FIELDS(finding, statement, advice));
DEFINE_LIST_FIELDS(findings, finding);

struct label percent_size(double percent)
{
    const double size = fabs(percent);
    if (size >= 1e5)
        return label_of("over 100000%%");
    if (size >= 100)
        return label_of("%.0f%%", size);
    if (size > 0 && size < 0.1)
        return label_of("%.2f%%", size);
    return label_of("%.1f%%", size);
}

struct label signed_percent(double percent)
{
    if (fabs(percent) < 0.05)
        return label_of("0.0%%");
    return fabs(percent) < 1e5 ? label_of("%+.1f%%", percent) : percent_size(percent);
}

enum verdict verdict_mirrored(enum verdict verdict)
{
    if (!verdict_differs(verdict))
        return verdict;
    return verdict == VERDICT_BETTER ? VERDICT_WORSE : VERDICT_BETTER;
}

bool interval_is_narrow(struct interval percent)
{
    const double widest = 1 + SAME_WITHIN_PERCENT / 100.0;
    return 1 + percent.low / 100 >= 1 / widest && 1 + percent.high / 100 <= widest;
}

void finding_state(struct finding *finding, const char *format, ...)
{
    FORMATTED(text, format);
    free(finding->statement);
    finding->statement = xstrdup(text);
}

void finding_advise(struct finding *finding, const char *format, ...)
{
    FORMATTED(text, format);
    free(finding->advice);
    finding->advice = xstrdup(text);
}

struct finding finding_without_interval(enum figure_kind figure)
{
    struct finding finding = {
        .figure = figure,
        .min_loss = -INFINITY,
        .max_loss = INFINITY,
        .contrast = {.mean = NAN, .deviation = NAN, .difference = NAN, .percent = NAN}};
    contrast_drop_interval(&finding.contrast);
    return finding;
}

struct finding finding_of_doubt(enum figure_kind figure, enum verdict leaning)
{
    struct finding finding = finding_without_interval(figure);
    finding.leaning = leaning;
    if (leaning == VERDICT_WORSE)
        finding.min_loss = 0;
    if (leaning == VERDICT_BETTER)
        finding.max_loss = 0;
    return finding;
}

static void read_interval(struct finding *finding, bool is_narrow)
{
    const struct contrast *contrast = &finding->contrast;
    if (contrast_differs(contrast))
        finding->verdict = contrast->verdict == READS_BETTER ? VERDICT_BETTER : VERDICT_WORSE;
    else if (contrast->verdict == READS_ALIKE && is_narrow)
        finding->verdict = VERDICT_SAME;

    if (isfinite(contrast->percent_low) && isfinite(contrast->percent_high)) {
        const bool rise_is_gain = figure_specs[finding->figure].direction == HIGHER_IS_BETTER;
        finding->min_loss = rise_is_gain ? -contrast->percent_high : contrast->percent_low;
        finding->max_loss = rise_is_gain ? -contrast->percent_low : contrast->percent_high;
    } else if (finding->verdict == VERDICT_WORSE) { /* than a reference of 0 */
        finding->min_loss = INFINITY;
    } else if (finding->verdict == VERDICT_BETTER) {
        finding->max_loss = -INFINITY;
    }

    const struct interval before = contrast->before_drift;
    const bool had_verdict = before.low > 0 || before.high < 0 || interval_is_narrow(before);
    finding->is_drifting =
        finding->verdict == VERDICT_UNKNOWN && contrast->drift_percent != 0 && had_verdict;
}

static const char *higher_or_lower(double percent)
{
    return percent < 0 ? "lower" : "higher";
}

static void state_interval(struct finding *finding, const char *samples)
{
    const struct contrast *contrast = &finding->contrast;
    const char *noun = figure_specs[finding->figure].noun;
    const struct label size = percent_size(contrast->percent);
    const char *way = higher_or_lower(contrast->percent);
    const double nearest = fmin(fabs(contrast->percent_low), fabs(contrast->percent_high));
    const double furthest = fmax(fabs(contrast->percent_low), fabs(contrast->percent_high));

    if (contrast->verdict == READS_NOTHING)
        finding_state(finding, "the %s was not measured on both", noun);
    else if (!isfinite(contrast->percent))
        finding_state(finding, "its %s is %.3g, against 0", noun, contrast->mean);
    else if (contrast->verdict == READS_NOISE_UNKNOWN)
        finding_state(finding, "its %s was %s %s, in too few %s to tell that from noise", noun,
                      size.text, way, samples);
    else if (finding->is_drifting)
        finding_state(finding,
                      "its %s was %s %s, but on both sides it drifted %s by %s from each run to "
                      "the next, which can make or hide a difference",
                      noun, size.text, way, contrast->drift_percent > 0 ? "up" : "down",
                      percent_size(contrast->drift_percent).text);
    else if (verdict_differs(finding->verdict))
        finding_state(finding, "its %s is %s %s (%s to %s)", noun, size.text, way,
                      percent_size(nearest).text, percent_size(furthest).text);
    else if (finding->verdict == VERDICT_SAME)
        finding_state(finding, "its %s is the same to within %s", noun,
                      percent_size(furthest).text);
    else
        finding_state(finding, "its %s may be anywhere from %s lower to %s higher", noun,
                      percent_size(contrast->percent_low).text,
                      percent_size(contrast->percent_high).text);
}

static void advise_on_interval(struct finding *finding, bool of_slices, bool is_narrow)
{
    const struct contrast *contrast = &finding->contrast;
    if (!isfinite(contrast->percent))
        finding_advise(finding, "Measuring more cannot settle this; choose another --metric.");
    else if (of_slices && is_narrow)
        finding_advise(finding, "Resume the sweep with a narrower --until.");
    else if (of_slices)
        finding_advise(finding,
                       "Resume the sweep, with a --time-limit that lets it reach its --until.");
    else if (contrast->verdict == READS_NOISE_UNKNOWN)
        finding_advise(finding, "Make at least three valid runs of each variant, with one --label "
                                "for each variant, and alternate them.");
    else if (finding->is_drifting)
        finding_advise(finding, "Measure again, and alternate the runs of the variants, so that "
                                "the drift falls on both alike.");
    else
        finding_advise(finding,
                       "Make more runs, alternating between the variants, while nothing else uses "
                       "the storage. Four times as many runs halve the uncertainty.");
}

struct finding finding_from_contrast(const struct matchup *matchup, enum figure_kind figure,
                                     struct contrast contrast, bool is_narrow)
{
    const bool of_slices = matchup->variant->rounds.count > 0;
    struct finding finding = finding_without_interval(figure);
    finding.contrast = contrast;
    read_interval(&finding, is_narrow);
    state_interval(&finding, of_slices ? "slices" : "runs");
    if (matchup->reference->is_history)
        finding_advise(&finding, "The results scatter too much for so small a limit. Allow more, "
                                 "measure for longer, or keep other work off the storage.");
    else
        advise_on_interval(&finding, of_slices, is_narrow);
    return finding;
}
