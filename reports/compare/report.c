#include "reports/compare/report.h"

#include "reports/compare/conclusion.h"
#include "reports/compare/drawings.h"
#include "reports/compare/factor_words.h"
#include "reports/compare/published.h"
#include "reports/compare/tables.h"
#include "reports/formats/document.h"
#include "reports/sections/sections.h"

static void describe_runs(xmlNode *section, const struct comparison *comparison)
{
    const struct compared_variant *reference = comparison_reference(comparison);
    AUTO_FREE char *loads = counts_text(reference->loads, ", ");
    const bool is_one_load = reference->loads.count == 1;
    const struct label unit =
        load_text(is_one_load ? reference->loads.items[0] : 2, comparison->business_metric);
    AUTO_FREE char *where = *loads && !tables_loads_differ(comparison)
                                ? xasprintf(", at %s%s", loads, strchr(unit.text, ' '))
                                : xstrdup("");
    document_paragraph(section, TONE_NOTE,
                       "Differences are from %s%s. A score with + means at least that. Variants "
                       "that cannot be told apart share a rank.",
                       reference->label, where);
}

static void describe_slices(xmlNode *section, const struct comparison *comparison)
{
    const struct until *until = &comparison->until;
    const uint64_t load = comparison->shared_loads.count ? comparison->shared_loads.items[0] : 0;
    document_paragraph(section, TONE_NOTE,
                       "Differences are from %s, at %s. In each round, every variant was measured "
                       "for one slice of %g s. The test took "
                       "%" PRIu64 " round%s, in %s.",
                       comparison_reference(comparison)->label,
                       load_text(load, comparison->business_metric).text, until->slice_s,
                       until->rounds, plural(until->rounds),
                       format_duration(ceil(until->seconds)).text);
}

/* What a sweep of slices still needs. */
static void advise_on_slices(const struct comparison *comparison, struct strings *advice)
{
    const struct until *until = &comparison->until;
    const struct label needed = format_duration(ceil(until->seconds_needed));
    if (isnan(until->seconds_needed))
        strings_addf(advice, "A confidence interval needs %d rounds. Add more with --resume.",
                     MIN_SERIES);
    else if (until->awaits_stalls)
        strings_add(
            advice,
            "More rounds would show whether the stalls are chance. Add them with --resume.");
    else if (!until->settled && until->reached_percent <= until->percent)
        strings_addf(advice,
                     "The intervals are narrow, but after so few rounds that may be luck. Add "
                     "rounds with --resume, for about %s more.",
                     needed.text);
    else if (!until->settled)
        strings_addf(advice,
                     "The widest interval is \u00b1%s so far. Reaching \u00b1%g%% would take about "
                     "%s more, and longer if the noise comes in waves. Use --resume with a "
                     "--time-limit above that.",
                     percent_size(until->reached_percent).text, until->percent, needed.text);
    else if (!isnan(until->long_slice_s))
        strings_addf(advice,
                     "Slices of %g s would include the cost of write-back, and need at least %s. "
                     "Use --resume with a --time-limit above that, unless you gave --runtime.",
                     until->long_slice_s,
                     format_duration(
                         ceil(rounds_long_seconds(until->long_slice_s, comparison->variants.count)))
                         .text);
}

static void add_advice(xmlNode *root, const struct comparison *comparison)
{
    AUTO(strings) advice = {0};
    const bool of_slices = comparison_is_of_slices(comparison);
    if (of_slices)
        advise_on_slices(comparison, &advice);
    EACH_CHALLENGER(variant, comparison)
        if (variant->advice && (!of_slices || comparison->until.settled))
            strings_add_once(&advice, variant->advice);
    advice_for_warnings(&comparison->warnings, &advice);
    xmlNode *section = advice.count ? document_section(root, "advice", "What to Do Next") : NULL;
    EACH(sentence, advice)
        document_item(section, "%s", *sentence);
}

static void explain_confidence(xmlNode *section, const struct comparison *comparison)
{
    const double intervals = round((1 - CONFIDENCE) / (1 - comparison->headline_confidence));
    if (intervals > 1)
        document_paragraph(section, TONE_NOTE,
                           "The verdicts rest on %.0f intervals. Each is a %.4g%% confidence "
                           "interval, so that all of them hold together with %g%% confidence.",
                           intervals, 100 * comparison->headline_confidence, 100 * CONFIDENCE);
}

static void add_sentences(xmlNode *section, const struct comparison *comparison)
{
    EACH_CHALLENGER(variant, comparison)
        document_paragraph(section, published_is_among(comparison) ? TONE_LEAD : TONE_PLAIN, "%s",
                           variant->sentence);
}

static void add_answers(xmlNode *section, const struct comparison *comparison)
{
    if (factors_are_shown(comparison))
        factors_add_answer(section, comparison);
    conclusion_add_choice(section, comparison);
    if (!factors_are_shown(comparison))
        add_sentences(section, comparison);
    conclusion_add_trust(section, comparison);
}

static void add_reasons(xmlNode *section, const struct comparison *comparison)
{
    EACH_CHALLENGER(variant, comparison) {
        if (variant->why.count)
            document_paragraph(section, TONE_PLAIN, "Where %s differs from %s:", variant->label,
                               comparison_reference(comparison)->label);
        EACH(reason, variant->why)
            document_item(section, "%s", *reason);
    }
}

/* Those that undermine the answers stand beside them. */
static void add_warnings(xmlNode *section, const struct comparison *comparison, bool of_method)
{
    const struct warning_list *warnings = &comparison->warnings;
    for (size_t i = 0; i < warnings->sentences.count; i++)
        if (text_equal(warning_code(warnings, i), NOT_ALIKE_CODE) == of_method)
            document_paragraph(section, TONE_WARNING, "Warning: %s", warnings->sentences.items[i]);
}

static void add_ranking(xmlNode *section, const struct comparison *comparison)
{
    tables_add_ranking(section, comparison);
    tables_add_findings(section, comparison);
    if (comparison_is_of_slices(comparison))
        describe_slices(section, comparison);
    else
        describe_runs(section, comparison);
    explain_confidence(section, comparison);
}

static xmlNode *start_document(const struct comparison *comparison)
{
    xmlNode *root = document_new("comparison", "aiload comparison");
    xmlNode *section = document_section(root, "answer", NULL);
    add_answers(section, comparison);
    add_warnings(section, comparison, true);
    document_paragraph(section, TONE_NOTE, EMULATION_NOTICE);

    if (factors_are_shown(comparison))
        factors_add_table(document_section(root, "factors", "Factors"), comparison);
    section = document_section(root, "summary", "Measurements");
    if (factors_are_shown(comparison))
        add_sentences(section, comparison);
    if (published_is_among(comparison))
        published_add_tables(section, comparison);
    if (published_leaves_a_ranking(comparison))
        add_ranking(section, comparison);
    add_reasons(section, comparison);
    if (comparison->method)
        document_paragraph(section, TONE_NOTE, "%s %s", comparison->method, comparison->builds);
    drawings_add(section, comparison);
    if (published_leaves_a_ranking(comparison))
        tables_add_traffic(section, comparison);
    if (comparison_is_of_slices(comparison))
        tables_add_flushes(section, comparison);
    add_warnings(section, comparison, false);
    tables_add_differences(
        document_section(root, "differences", "What Differs Between the Systems"), comparison);
    return root;
}

char *compare_render_summary(const struct comparison *comparison)
{
    AUTO_TREE xmlNode *root = start_document(comparison);
    add_advice(root, comparison);
    factors_add_settings_to_use(root, comparison);
    return document_render(root, FORMAT_TEXT);
}

char *compare_render(const struct comparison *comparison, enum report_format format)
{
    if (format == FORMAT_JSON)
        return fields_format(&comparison_fields, comparison);
    if (format == FORMAT_CSV)
        return tables_details_as_csv(comparison);
    AUTO_TREE xmlNode *root = start_document(comparison);
    if (format == FORMAT_TEXT) /* which is for the terminal */
        add_advice(root, comparison);
    if (published_leaves_a_ranking(comparison))
        tables_add_details(document_section(root, "details", "Detail"), comparison);
    factors_add_settings_to_use(root, comparison);
    return document_render(root, format);
}
