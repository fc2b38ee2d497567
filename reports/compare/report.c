#include "reports/compare/report.h"

#include "reports/compare/drawings.h"
#include "reports/compare/published.h"
#include "reports/compare/tables.h"
#include "reports/formats/document.h"

static void describe_runs(xmlNode *section, const struct comparison *comparison)
{
    const struct compared_variant *reference = comparison_reference(comparison);
    AUTO_FREE char *loads = counts_text(reference->loads, ", ");
    AUTO_FREE char *where = *loads && !tables_loads_differ(comparison)
                                ? xasprintf(", at %s %s", loads, comparison->business_metric)
                                : xstrdup("");
    document_paragraph(section, TONE_NOTE,
                       "Differences are from %s%s. A score with + means at least that. Variants "
                       "that cannot be told apart share a rank.",
                       reference->label, where);
}

static void describe_slices(xmlNode *section, const struct comparison *comparison)
{
    const struct until *until = &comparison->until;
    AUTO_FREE char *load = counts_text(comparison->shared_loads, ", ");
    document_paragraph(section, TONE_NOTE,
                       "Differences are from %s, at %s %s, by the ratios of paired slices of %g s: "
                       "%" PRIu64 " round%s in %s.",
                       comparison_reference(comparison)->label, load, comparison->business_metric,
                       until->slice_s, until->rounds, plural(until->rounds),
                       format_duration(ceil(until->seconds)).text);
    if (isnan(until->seconds_needed)) {
        document_paragraph(section, TONE_WARNING,
                           "An interval needs %d rounds; --resume adds more.", MIN_SERIES);
    } else if (until->awaits_stalls) {
        document_paragraph(
            section, TONE_WARNING,
            "More rounds would show whether the stalls are chance; --resume adds them.");
    } else if (!until->settled && until->reached_percent <= until->percent) {
        document_paragraph(
            section, TONE_WARNING,
            "The intervals are narrow, but after so few rounds that may be luck. Enough rounds "
            "would take about %s more; --resume adds them.",
            format_duration(ceil(until->seconds_needed)).text);
    } else if (!until->settled) {
        document_paragraph(section, TONE_WARNING,
                           "The widest interval is \u00b1%s so far. Being sure of \u00b1%g%% would "
                           "take about %s more; give --resume a --time-limit above that.",
                           percent_size(until->reached_percent).text, until->percent,
                           format_duration(ceil(until->seconds_needed)).text);
    } else if (!isnan(until->long_slice_s)) {
        const double needed_s =
            rounds_long_seconds(until->long_slice_s, comparison->variants.count);
        document_paragraph(
            section, TONE_WARNING,
            "Slices of %g s would outlast the write-back, and need at least %s. Unless "
            "--runtime was typed, --resume with a --time-limit above that takes them.",
            until->long_slice_s, format_duration(ceil(needed_s)).text);
    }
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

static void add_answers(xmlNode *section, const struct comparison *comparison)
{
    const char *last_advice = NULL;
    EACH_CHALLENGER(variant, comparison) {
        document_paragraph(section, TONE_LEAD, "%s", variant->sentence);
        /* What a sweep of slices needs next is said once, under its table. */
        const bool is_news = !comparison_is_of_slices(comparison) || comparison->until.settled;
        if (variant->advice && is_news && !text_equal(variant->advice, last_advice))
            document_item(section, "%s", variant->advice);
        last_advice = variant->advice;
        EACH(reason, variant->why)
            document_item(section, "%s", *reason);
    }
}

/* Those that undermine the answers stand before them. */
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
    xmlNode *section = document_section(root, "summary", NULL);
    document_paragraph(section, TONE_NOTE, EMULATION_NOTICE);
    add_warnings(section, comparison, true);
    add_answers(section, comparison);
    if (published_is_among(comparison))
        published_add_tables(section, comparison);
    if (published_leaves_a_ranking(comparison))
        add_ranking(section, comparison);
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
    return document_render(root, FORMAT_TEXT);
}

char *compare_render(const struct comparison *comparison, enum report_format format)
{
    if (format == FORMAT_JSON)
        return fields_format(&comparison_fields, comparison);
    if (format == FORMAT_CSV)
        return tables_details_as_csv(comparison);
    AUTO_TREE xmlNode *root = start_document(comparison);
    if (published_leaves_a_ranking(comparison))
        tables_add_details(document_section(root, "details", "Detail"), comparison);
    return document_render(root, format);
}
