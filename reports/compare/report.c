#include "reports/compare/report.h"

#include "config/base/json.h"
#include "reports/formats/convert.h"
#include "reports/formats/csv.h"
#include "reports/formats/document.h"
#include "reports/sections/curves.h"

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
        document_cell(row, "%+.1f%% to %+.1f%%", js_number(figure, "percent_low"),
                      js_number(figure, "percent_high"));
    else if (js_get(figure, "low"))
        document_cell(row, "%+.3g to %+.3g", js_number(figure, "low"), js_number(figure, "high"));
    else
        document_cell(row, "%s", "");
}

static void add_variant_row(xmlNode *table, json_object *variant)
{
    xmlNode *row =
        document_row(table, js_text_is(variant, "verdict", "worse") ? TONE_WARNING : TONE_PLAIN);
    const double lowest = js_number(variant, "lowest_score");
    const double highest = js_number(variant, "highest_score");
    document_number_cell(row, js_number(variant, "rank"), 0);
    document_text_cell(row, js_text(variant, "label"));
    document_number_cell(row, js_number(variant, "runs"), 0);
    document_cell(row, "%s%s%s", highest > 0 ? format_number(lowest, 0).text : "none",
                  highest > lowest ? label_of(" to %.0f", highest).text : "",
                  js_flag(variant, "at_least") ? "+" : "");
    add_contrast(row, js_get(variant, "headline"), 4);
    document_cell(row, "%s%s", js_text(variant, "verdict"),
                  js_flag(variant, "decided_by_score") ? ", by score" : "");
}

static void add_ranking(xmlNode *section, json_object *comparison)
{
    json_object *variants = js_get(comparison, "variants");
    xmlNode *table = document_table(section, ">Rank|Variant|>Runs|>Score");
    document_column(table, true, "%s", js_text(comparison, "metric_description"));
    document_column(table, true, "Difference");
    document_column(table, true, "%.4g%% interval",
                    100 * js_number(comparison, "headline_confidence"));
    document_column(table, false, "Verdict");

    for (size_t rank = 1; rank <= js_length(variants); rank++)
        JS_EACH(variant, variants)
            if (js_count(variant, "rank") == rank)
                add_variant_row(table, variant);
    const bool single = ANY(JS_EACH(variant, variants), js_count(variant, "runs") == 1);
    /* A starved point is invalid, but its utilisation is the very thing to compare. */
    const bool of_all = js_text_is(comparison, "metric", "utilisation");
    AUTO_FREE char *loads =
        js_join(js_get(comparison, of_all ? "shared_loads" : "valid_loads"), ", ");
    if (*loads)
        document_paragraph(
            section, TONE_NOTE,
            "Against %s, at the loads %s in every run (%s %s). A score with + means at least "
            "that. A rank is only an order: the verdict says whether a difference is real%s.",
            js_text(js_at(variants, 0), "label"), of_all ? "measured" : "valid", loads,
            js_text(comparison, "business_metric"),
            single ? "" : ", by Welch's interval over runs");
    else
        document_paragraph(section, TONE_WARNING,
                           "No load is valid in every run, so latencies cannot be compared.");
    if (single)
        document_paragraph(section, TONE_WARNING,
                           "With a single run of a variant, noise is unknown. Make three of each: "
                           "with one --label, or a sweep's --repeat 3.");
}

static void draw_curves(xmlNode *section, json_object *comparison, const char *path,
                        const char *y_label, const char *caption)
{
    struct chart chart = curves_new(js_text(comparison, "business_metric"), y_label);
    const bool measured = ANY(JS_EACH(variant, js_get(comparison, "variants")),
                              js_get(js_at(js_get(variant, "curve"), 0), path));
    if (!measured)
        return;
    JS_EACH(variant, js_get(comparison, "variants")) {
        chart_series(&chart, js_text(variant, "label"));
        JS_EACH(point, js_get(variant, "curve"))
            chart_mark(&chart, js_number(point, "load"), js_number(point, path),
                       !js_flag(point, "valid"));
    }
    chart_draw(&chart, document_figure(section, caption));
}

static void add_differences(xmlNode *section, json_object *comparison)
{
    if (js_length(js_get(comparison, "differences")) == 0) {
        document_paragraph(section, TONE_PLAIN,
                           "No difference was found in what the runs recorded.");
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
        EACH_IN_ARRAY(item, overall)
            js_set_text(js_append(figures, js_copy(js_get(variant, (*item)[0]))), "figure",
                        (*item)[1]);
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
    add_ranking(section, comparison);
    draw_curves(section, comparison, "utilisation", "Utilisation (%)",
                "Utilisation against accelerators");
    draw_curves(section, comparison, "mean_ms", "Average latency (msec)", "Latency against load");
    draw_curves(section, comparison, "p99_ms", "99th percentile (msec)",
                "Tail latency against load");
    JS_EACH(warning, js_get(comparison, "warnings"))
        document_paragraph(section, TONE_WARNING, "Warning: %s", js_text(warning, ""));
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
    static const char columns[] =
        "variant runs load figure mean deviation difference low high percent verdict notice";
    if (format == FORMAT_JSON)
        return js_format(comparison);
    AUTO_JSON json_object *rows = flat_rows(comparison);
    if (format == FORMAT_CSV)
        return csv_of_rows(rows, columns);
    AUTO_TREE xmlNode *root = start_document(comparison);
    add_details(document_section(root, "details", "Detail"), rows);
    return document_render(root, format);
}
