#include "reports/compare/report.h"

#include "config/base/json.h"
#include "reports/compare/answer.h"
#include "reports/compare/differences.h"
#include "reports/compare/drawings.h"
#include "reports/compare/published.h"
#include "reports/formats/convert.h"
#include "reports/formats/csv.h"
#include "reports/formats/document.h"

static struct label signed_percent(json_object *figure, const char *key)
{
    const double percent = js_number(figure, key);
    return fabs(percent) < 1e5 ? label_of("%+.1f%%", percent) : answer_percent(percent);
}

static void add_contrast(xmlNode *row, json_object *figure, int decimals)
{
    document_number_cell(row, js_number(figure, "mean"), decimals);
    if (js_get(figure, "percent"))
        document_cell(row, "%+.1f%%", js_number(figure, "percent"));
    else if (js_get(figure, "difference"))
        document_cell(row, "%+.3g", js_number(figure, "difference"));
    else
        document_cell(row, "%s", "");
    if (js_get(figure, "percent_low"))
        document_cell(row, "%s to %s", signed_percent(figure, "percent_low").text,
                      signed_percent(figure, "percent_high").text);
    else if (js_get(figure, "low"))
        document_cell(row, "%+.3g to %+.3g", js_number(figure, "low"), js_number(figure, "high"));
    else
        document_cell(row, "%s", "");
}

static void add_variant_row(xmlNode *table, json_object *variant)
{
    xmlNode *row =
        document_row(table, js_text_is(variant, "verdict", "worse") ? TONE_WARNING : TONE_PLAIN);
    const bool sliced = js_get(variant, "slices") != NULL;
    document_number_cell(row, js_number(variant, "rank"), 0);
    document_text_cell(row, js_text(variant, "label"));
    document_number_cell(row, js_number(variant, sliced ? "slices" : "runs"), 0);
    document_text_cell(row, sliced ? format_percent(js_number(variant, "achieved.mean")).text
                                   : answer_scores(variant).text);
    add_contrast(row, js_get(variant, "headline"), 4);
    const bool is_open = js_text_is(variant, "verdict", "no detectable difference") &&
                         js_text_is(variant, "answer", "unknown");
    document_cell(row, "%s%s%s", js_text(variant, "verdict"), is_open ? " yet" : "",
                  js_flag(variant, "decided_by_rate")    ? ", by rate"
                  : js_flag(variant, "decided_by_score") ? ", by score"
                                                         : "");
}

static void add_ranking(xmlNode *section, json_object *comparison)
{
    json_object *variants = js_get(comparison, "variants");
    xmlNode *table =
        document_table(section, js_get(comparison, "until") ? ">Rank|Variant|>Slices|>Achieved"
                                                            : ">Rank|Variant|>Runs|>Score");
    document_column(table, true, "%s", js_text(comparison, "metric_description"));
    document_column(table, true, "Difference");
    document_column(table, true, "%.4g%% interval",
                    100 * js_number(comparison, "headline_confidence"));
    document_column(table, false, "Verdict");
    for (size_t rank = 1; rank <= js_length(variants); rank++)
        JS_EACH(variant, variants)
            if (js_count(variant, "rank") == rank)
                add_variant_row(table, variant);
}

static void describe_runs(xmlNode *section, json_object *comparison)
{
    json_object *variants = js_get(comparison, "variants");
    const bool single = ANY(JS_EACH(variant, variants), js_count(variant, "runs") == 1);
    /* A starved point is invalid, but its utilisation is the very thing to compare. */
    const bool of_all = js_text_is(comparison, "metric", "utilisation");
    const bool of_score = js_text_is(comparison, "metric", "score");
    AUTO_FREE char *loads =
        js_join(js_get(comparison, of_all ? "shared_loads" : "valid_loads"), ", ");
    AUTO_FREE char *where =
        xasprintf(", at the loads %s in every run (%s %s)", of_all ? "measured" : "valid", loads,
                  js_text(comparison, "business_metric"));
    if (*loads || of_score)
        document_paragraph(section, TONE_NOTE,
                           "Against %s%s. A score with + means at least that. A rank is only an "
                           "order: the verdict says whether a difference is real%s.",
                           js_text(js_at(variants, 0), "label"), of_score ? "" : where,
                           single ? "" : ", by Welch's interval over runs");
    else
        document_paragraph(section, TONE_WARNING,
                           "No load is valid in every run, so latencies cannot be compared.");
    if (single)
        document_paragraph(section, TONE_WARNING,
                           "With a single run of a variant, noise is unknown. Make three of each: "
                           "with one --label, or a sweep's --repeat 3.");
}

static void describe_slices(xmlNode *section, json_object *comparison)
{
    json_object *until = js_get(comparison, "until");
    const double wanted = js_number(until, "percent");
    const uint64_t rounds = js_count(until, "rounds");
    document_paragraph(section, TONE_NOTE,
                       "Against %s, at %s %s, by the ratios of paired slices of %g s: %" PRIu64
                       " round%s in %s.",
                       js_text(js_at(js_get(comparison, "variants"), 0), "label"),
                       js_pack(js_at(js_get(comparison, "shared_loads"), 0)),
                       js_text(comparison, "business_metric"), js_number(until, "slice_s"), rounds,
                       plural(rounds), format_duration(ceil(js_number(until, "seconds"))).text);
    if (!js_get(until, "seconds_needed"))
        document_paragraph(section, TONE_WARNING,
                           "An interval needs %d rounds; --resume adds more.", LEAST_SERIES);
    else if (!js_flag(until, "settled"))
        document_paragraph(section, TONE_WARNING,
                           "The widest interval is \u00b1%s so far. Being sure of \u00b1%g%% would "
                           "take about %s more; --resume goes on.",
                           answer_percent(js_number(until, "reached_percent")).text, wanted,
                           format_duration(ceil(js_number(until, "seconds_needed"))).text);
    else if (js_get(until, "long_slice_s"))
        document_paragraph(
            section, TONE_WARNING,
            "Slices of %g s would outlast the write-back, and need at least %s. Unless --runtime "
            "was typed, --resume with a --time-limit above that takes them.",
            js_number(until, "long_slice_s"),
            format_duration(ceil(rounds_long_seconds(js_number(until, "long_slice_s"),
                                                     js_length(js_get(comparison, "variants")))))
                .text);
}

static void add_answers(xmlNode *section, json_object *comparison)
{
    JS_EACH(variant, js_get(comparison, "variants")) {
        if (js_text(variant, "sentence"))
            document_paragraph(section, TONE_LEAD, "%s", js_text(variant, "sentence"));
        JS_EACH(reason, js_get(variant, "why"))
            document_item(section, "%s", js_text(reason, ""));
    }
}

static void add_traffic(xmlNode *section, json_object *variants)
{
    static const char *const sizes[] = {"drives.read_request_bytes", "drives.write_request_bytes",
                                        "drives.bytes_per_op"};
    if (!ANY(JS_EACH(variant, variants), js_get(variant, "drives")))
        return;
    xmlNode *table =
        document_table(section, "Variant|>Load|>Drive IOPS|>MB/s|>Reads/s|>Writes/s|>Read "
                                "size|>Write size|>Bytes an op|>Requests an op");
    JS_EACH(variant, variants) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_text_cell(row, js_text(variant, "label"));
        document_number_cell(row, js_number(variant, "drives.load"), 0);
        document_number_cell(row, js_number(variant, "drives.iops"), 0);
        document_number_cell(row, js_number(variant, "drives.bytes_per_s") / 1e6, 1);
        document_number_cell(row, js_number(variant, "drives.read_iops"), 0);
        document_number_cell(row, js_number(variant, "drives.write_iops"), 0);
        EACH_IN_ARRAY(size, sizes)
            document_text_cell(row, format_size(round(js_number(variant, *size))).text);
        document_number_cell(row, js_number(variant, "drives.requests_per_op"), 2);
    }
}

static void add_flushes(xmlNode *section, json_object *variants)
{
    xmlNode *table = document_table(section, "Variant|>Flush after a slice (ms)|>Bytes flushed");
    JS_EACH(variant, variants) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_text_cell(row, js_text(variant, "label"));
        document_number_cell(row, 1000 * js_number(variant, "flush.seconds"), 1);
        document_text_cell(row, format_size(round(js_number(variant, "flush.bytes"))).text);
    }
}

/* Those that undermine the answers stand before them. */
static void add_warnings(xmlNode *section, json_object *comparison, bool of_method)
{
    JS_EACH(warning, js_get(comparison, "warnings"))
        if (text_starts_with(js_text(warning, ""), NOT_ALIKE) == of_method)
            document_paragraph(section, TONE_WARNING, "Warning: %s", js_text(warning, ""));
}

static void add_differences(xmlNode *section, json_object *comparison)
{
    size_t known = 0;
    JS_EACH(variant, js_get(comparison, "variants")) {
        known += !js_flag(variant, "system_unknown");
        if (js_flag(variant, "system_unknown"))
            document_paragraph(section, TONE_PLAIN,
                               "Nothing can be told of %s, since no inventory came with it.",
                               js_text(variant, "label"));
    }
    if (js_length(js_get(comparison, "differences")) == 0) {
        if (known > 1)
            document_paragraph(
                section, TONE_PLAIN, "No difference was found in what the %s recorded.",
                known < js_length(js_get(comparison, "variants")) ? "others" : "runs");
        return;
    }
    xmlNode *table = document_table(section, "Setting|Variant|Value");
    JS_EACH(difference, js_get(comparison, "differences")) {
        JS_EACH(value, js_get(difference, "values")) {
            xmlNode *row = document_row(table, TONE_PLAIN);
            document_cell(row, "%s", value_index ? "" : js_text(difference, "what"));
            document_text_cell(
                row, js_text(js_at(js_get(comparison, "variants"), value_index), "label"));
            document_text_cell(row, js_text(value, ""));
        }
    }
}

/* Every figure of every variant as one flat list, those that belong together side by side. */
static json_object *flat_rows(json_object *comparison)
{
    static const char *const overall[][2] = {
        {"headline", "headline"},
        {"score", "score"},
        {"overall_response_time_ms", "response time ms to own score"}};
    AUTO_JSON json_object *by_figure = js_new_object();
    JS_EACH(variant, js_get(comparison, "variants")) {
        AUTO_JSON json_object *figures = js_new_array();
        for (size_t i = 0; i < (js_get(comparison, "until") ? 1 : COUNT_OF(overall)); i++)
            js_set_text(js_append(figures, js_copy(js_get(variant, overall[i][0]))), "figure",
                        overall[i][1]);
        js_set_text(js_at(figures, 0), "verdict", js_text(variant, "verdict"));
        JS_EACH(detail, js_get(variant, "details"))
            js_append(figures, js_copy(detail));
        JS_EACH(figure, figures) {
            const struct label key =
                label_of("%.0f %s", js_number(figure, "load"), js_text(figure, "figure"));
            js_set_text(figure, "variant", js_text(variant, "label"));
            js_set_count(figure, "runs", js_count(variant, "runs"));
            js_set_text(figure, "notice", CSV_NOTICE);
            js_append(js_list(by_figure, key.text), json_object_get(figure));
        }
    }
    json_object *rows = js_new_array();
    JS_EACH_KEY(key, member, by_figure)
        JS_EACH(row, js_get(by_figure, key))
            js_append(rows, json_object_get(row));
    return rows;
}

static void add_details(xmlNode *section, json_object *rows)
{
    xmlNode *table =
        document_table(section, ">Load|Figure|Variant|>Mean|>Difference|>95% interval|Reads as");
    JS_EACH(figure, rows) {
        if (js_text_is(figure, "figure", "headline"))
            continue;
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_number_cell(row, js_number(figure, "load"), 0);
        document_text_cell(row, js_text(figure, "figure"));
        document_text_cell(row, js_text(figure, "variant"));
        add_contrast(row, figure, js_text_is(figure, "figure", "score") ? 1 : 4);
        document_cell(row, "%s", js_text_or(figure, "verdict", ""));
    }
    document_paragraph(section, TONE_NOTE,
                       "Among so many figures, about one in twenty reads as different by chance. "
                       "Only the verdict above allows for that.");
}

static xmlNode *start_document(json_object *comparison)
{
    xmlNode *root = document_new("comparison", "aiload comparison");
    xmlNode *section = document_section(root, "summary", NULL);
    document_paragraph(section, TONE_NOTE, EMULATION_NOTICE);
    add_warnings(section, comparison, true);
    add_answers(section, comparison);
    if (published_is_among(comparison))
        published_add_tables(section, comparison);
    if (published_leaves_a_ranking(comparison)) {
        add_ranking(section, comparison);
        (js_get(comparison, "until") ? describe_slices : describe_runs)(section, comparison);
    }
    if (js_text(comparison, "builds"))
        document_paragraph(section, TONE_NOTE, "%s %s", js_text(comparison, "method"),
                           js_text(comparison, "builds"));
    drawings_add(section, comparison);
    if (published_leaves_a_ranking(comparison))
        add_traffic(section, js_get(comparison, "variants"));
    if (js_get(comparison, "until"))
        add_flushes(section, js_get(comparison, "variants"));
    add_warnings(section, comparison, false);
    add_differences(document_section(root, "differences", "What Differs Between the Systems"),
                    comparison);
    return root;
}

char *compare_render_summary(json_object *comparison)
{
    AUTO_TREE xmlNode *root = start_document(comparison);
    return document_render(root, FORMAT_TEXT);
}

char *compare_render(json_object *comparison, enum report_format format)
{
    static const char columns[] = "variant runs load figure mean deviation difference low high "
                                  "percent verdict notice percent_low percent_high";
    if (format == FORMAT_JSON)
        return js_format(comparison);
    AUTO_JSON json_object *rows = flat_rows(comparison);
    if (format == FORMAT_CSV)
        return csv_of_rows(rows, columns);
    AUTO_TREE xmlNode *root = start_document(comparison);
    if (published_leaves_a_ranking(comparison))
        add_details(document_section(root, "details", "Detail"), rows);
    return document_render(root, format);
}
