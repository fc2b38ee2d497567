#include "reports/compare/answer.h"

#include "config/base/json.h"
#include "reports/compare/contrast.h"

/* Where no --until says what is close enough. */
#define SAME_WITHIN_PERCENT 5

/* What a sentence is about. */
struct subject {
    json_object *comparison, *variant, *reference;
    const char *name, *other; /* their labels */
    json_object *figure;      /* the contrast that decides */
    const char *noun;
    const struct metric_spec *metric;
};

struct label answer_percent(double percent)
{
    const double size = fabs(percent);
    if (size >= 1e5)
        return label_of("over 100000%%");
    return label_of("%.*f%%", size >= 100 ? 0 : size < 0.1 && size > 0 ? 2 : 1, size);
}

struct label answer_scores(json_object *variant)
{
    const double lowest = js_number(variant, "lowest_score");
    const double highest = js_number(variant, "highest_score");
    return label_of("%s%s%s", highest > 0 ? format_number(lowest, 0).text : "none",
                    highest > lowest ? label_of(" to %.0f", highest).text : "",
                    js_flag(variant, "at_least") ? "+" : "");
}

static const char *way_of(double percent)
{
    return percent < 0 ? "lower" : "higher";
}

PRINTF_LIKE(3)
static void say(const struct subject *subject, const char *answer, const char *format, ...)
{
    FORMATTED(sentence, format);
    js_set_text(subject->variant, "answer", answer);
    js_set_text(subject->variant, "sentence", sentence);
}

PRINTF_LIKE(2) static void say_unknown(const struct subject *subject, const char *format, ...)
{
    FORMATTED(reason, format);
    say(subject, "unknown", "How %s compares with %s is not yet known: %s.", subject->name,
        subject->other, reason);
}

PRINTF_LIKE(2) static void say_differs(const struct subject *subject, const char *format, ...)
{
    FORMATTED(reason, format);
    const bool better = js_text_is(subject->variant, "verdict", "better");
    const bool of_metric =
        subject->noun == subject->metric->noun && !js_flag(subject->variant, "decided_by_score");
    const struct metric_spec *words = of_metric ? subject->metric : &metric_specs[METRIC_SCORE];
    say(subject, better ? "faster" : "slower", "%s is %s than %s: %s.", subject->name,
        better ? words->better : words->worse, subject->other, reason);
}

static struct label scores_of(json_object *variant)
{
    const double lowest = js_number(variant, "lowest_score");
    const double highest = js_number(variant, "highest_score");
    return label_of("%s%.0f%s", js_flag(variant, "at_least") ? "at least " : "", lowest,
                    highest > lowest ? label_of(" to %.0f", highest).text : "");
}

static void answer_by_score(const struct subject *s)
{
    const bool worse = js_text_is(s->variant, "verdict", "worse");
    const bool single = js_count(s->variant, "runs") == 1 || js_count(s->reference, "runs") == 1;
    const double percent = js_number(s->variant, "score.percent");
    const char *unit = js_text(s->comparison, "business_metric");
    if (worse && js_flag(s->variant, "at_least"))
        say_unknown(s, "it carries %s %s and was tried no higher, against %s",
                    scores_of(s->variant).text, unit, scores_of(s->reference).text);
    else
        say_differs(
            s, "it carries %s %s, against %s%s%s", scores_of(s->variant).text, unit,
            scores_of(s->reference).text,
            isnan(percent)
                ? ""
                : label_of(" (%s %s)", answer_percent(percent).text, worse ? "fewer" : "more").text,
            single ? ", in a single run" : "");
}

/* What speaks the other way. */
static const char *reservation_of(json_object *variant)
{
    const bool better = js_text_is(variant, "verdict", "better");
    if (js_text_is(variant, "stalls.against_reference", better ? "more" : "less"))
        return better ? ", though it stalls more often" : ", though it stalls less often";
    if (js_text_is(variant, "flush.against_reference", better ? "more" : "less"))
        return better ? ", though it leaves more to write later"
                      : ", though it leaves less to write later";
    return js_flag(variant, "stalls.matter") ? ", stalls aside" : "";
}

static void answer_with_difference(const struct subject *s)
{
    const double percent = js_number(s->figure, "percent");
    const double low = fabs(js_number(s->figure, "percent_low"));
    const double high = fabs(js_number(s->figure, "percent_high"));
    if (isnan(percent))
        say_differs(s, "its %s is %.3g, against none", s->noun, js_number(s->figure, "mean"));
    else
        say_differs(s, "its %s is %s %s (%s to %s)%s", s->noun, answer_percent(percent).text,
                    way_of(percent), answer_percent(fmin(low, high)).text,
                    answer_percent(fmax(low, high)).text, reservation_of(s->variant));
}

static void answer_withheld(const struct subject *s, double bound)
{
    AUTO_FREE char *settings = js_join(js_get(s->variant, "write_back_settings"), ", ");
    say_unknown(s,
                "slices of %g s put them within %s of each other, but %s%s%s, which can cost later "
                "than that",
                js_number(s->comparison, "until.slice_s"), answer_percent(bound).text,
                *settings ? "they differ in write-back (" : "they leave unlike amounts to write",
                settings, *settings ? ")" : "");
}

static void answer_without_difference(const struct subject *s)
{
    const double low = js_number(s->figure, "percent_low");
    const double high = js_number(s->figure, "percent_high");
    const double bound = fmax(fabs(low), fabs(high));
    const bool close = js_get(s->comparison, "until") ? js_flag(s->variant, "headline.settled")
                                                      : bound <= SAME_WITHIN_PERCENT;
    if (isnan(bound))
        say_unknown(s, "neither has any %s", s->noun);
    else if (!close)
        say_unknown(s, "its %s may be anywhere from %s lower to %s higher", s->noun,
                    answer_percent(low).text, answer_percent(high).text);
    else if (js_text(s->variant, "stalls.against_reference"))
        say_unknown(s, "most slices put them within %s of each other, but it stalls %s often",
                    answer_percent(bound).text, js_text(s->variant, "stalls.against_reference"));
    else if (js_flag(s->variant, "withheld"))
        answer_withheld(s, bound);
    else if (s->metric == &metric_specs[METRIC_SCORE]) /* a score is a whole number */
        say(s, "same", "%s is the same as %s to within %s: it carries %s %s, against %s.", s->name,
            s->other,
            answer_percent(fmax(bound, 100 / js_number(s->reference, "headline.mean"))).text,
            scores_of(s->variant).text, js_text(s->comparison, "business_metric"),
            scores_of(s->reference).text);
    else
        say(s, "same", "%s is the same as %s to within %s, by %s%s.", s->name, s->other,
            answer_percent(bound).text, s->noun,
            js_flag(s->variant, "stalls.matter") ? ", stalls aside" : "");
}

/* Its figures are another benchmark's, so neither is called the faster. */
static void answer_beside_published(const struct subject *s)
{
    say(s, "unknown",
        "%s carries %s %s, against %s for %s. That is a guide, since a published result is one run "
        "of another benchmark.",
        s->name, scores_of(s->variant).text, js_text(s->comparison, "business_metric"),
        scores_of(s->reference).text, s->other);
}

static void answer(const struct subject *s)
{
    const bool by_rate = js_flag(s->variant, "decided_by_rate");
    const bool differs = text_is_one_of(js_text(s->variant, "verdict"), "better worse");
    const double percent = js_number(s->figure, "percent");
    if (js_flag(s->variant, "published") || js_flag(s->reference, "published"))
        answer_beside_published(s);
    else if (by_rate && differs)
        say_differs(s, "it achieved %.1f%% of the load, against %.1f%%",
                    100 * js_number(s->figure, "mean"),
                    100 * js_number(s->reference, "achieved.mean"));
    else if (by_rate && js_get(s->figure, "low"))
        say_unknown(s,
                    "it achieved %.1f%% of the load, against %.1f%%, and latencies say nothing "
                    "where that falls short; lower --load",
                    100 * js_number(s->figure, "mean"),
                    100 * js_number(s->reference, "achieved.mean"));
    else if (js_flag(s->variant, "decided_by_score"))
        answer_by_score(s);
    else if (differs)
        answer_with_difference(s);
    else if (s->metric == &metric_specs[METRIC_SCORE] &&
             (js_flag(s->variant, "at_least") || js_flag(s->reference, "at_least")))
        say_unknown(s, "it carries %s %s, against %s, and the storage may do more",
                    scores_of(s->variant).text, js_text(s->comparison, "business_metric"),
                    scores_of(s->reference).text);
    else if (js_text_is(s->variant, "verdict", reading_names[READS_ALIKE]))
        answer_without_difference(s);
    else if (isnan(percent))
        say_unknown(s, "they have no %s at a load that is valid in both", s->noun);
    else
        say_unknown(s, "its %s was %s %s, in too few %s to tell that from noise", s->noun,
                    answer_percent(percent).text, way_of(percent),
                    js_get(s->comparison, "until") ? "slices" : "runs");
}

void answer_each_variant(json_object *comparison, enum compare_metric metric)
{
    json_object *variants = js_get(comparison, "variants");
    json_object *reference = js_at(variants, 0);
    JS_EACH(variant, variants) {
        const bool by_rate = js_flag(variant, "decided_by_rate");
        if (variant != reference)
            answer(&(struct subject){
                comparison, variant, reference, js_text(variant, "label"),
                js_text(reference, "label"), js_get(variant, by_rate ? "achieved" : "headline"),
                by_rate ? "share of the load achieved" : metric_specs[metric].noun,
                &metric_specs[metric]});
    }
}
