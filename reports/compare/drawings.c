#include "reports/compare/drawings.h"

#include "config/base/json.h"
#include "reports/compare/published.h"
#include "reports/formats/bars.h"
#include "reports/formats/document.h"
#include "reports/sections/curves.h"

/* Beyond this, dots would run together and hide the line. */
#define MOST_DOTTED_VALUES 60

/* A slice is held against its own partner, and a run against the reference's mean. */
static struct bar bar_of(json_object *comparison, size_t index)
{
    json_object *variant = js_at(js_get(comparison, "variants"), index);
    json_object *reference = js_at(js_get(comparison, "variants"), 0);
    struct bar bar = {js_text(variant, "label"), index,
                      index ? js_number(variant, "headline.percent") : 0,
                      js_number(variant, "headline.percent_low"),
                      .high = js_number(variant, "headline.percent_high")};
    JS_EACH(value, js_get(variant, "values")) {
        const double base = js_get(comparison, "until")
                                ? js_number(js_at(js_get(reference, "values"), value_index), "")
                                : js_number(reference, "headline.mean");
        *APPEND(bar.dots) = base > 0 ? 100 * (js_number(value, "") / base - 1) : NAN;
    }
    return bar;
}

static void draw_differences(xmlNode *section, json_object *comparison)
{
    json_object *variants = js_get(comparison, "variants");
    if (!ANY(JS_EACH(variant, variants), js_get(variant, "headline.percent")))
        return;
    struct bars bars = {0};
    for (size_t i = js_get(comparison, "until") ? 1 : 0; i < js_length(variants); i++)
        *APPEND(bars) = bar_of(comparison, i);
    AUTO_FREE char *caption = xasprintf("Difference from %s, with its interval and each %s",
                                        js_text(js_at(variants, 0), "label"),
                                        js_get(comparison, "until") ? "round" : "run");
    bars_draw(&bars, label_of("Difference in: %s", js_text(comparison, "metric_description")).text,
              document_figure(section, caption));
}

static void draw_values(xmlNode *section, json_object *comparison)
{
    const bool sliced = js_get(comparison, "until") != NULL;
    json_object *variants = js_get(comparison, "variants");
    if (!ANY(JS_EACH(variant, variants),
             js_length(js_get(variant, "values")) > 1 && js_get(variant, "headline.mean")))
        return;
    struct chart chart =
        curves_new(sliced ? "Round" : "Run", js_text(comparison, "metric_description"));
    chart.dotted = js_count(comparison, "until.rounds") <= MOST_DOTTED_VALUES;
    JS_EACH(variant, variants) {
        chart_series(&chart, js_text(variant, "label"));
        JS_EACH(value, js_get(variant, "values"))
            chart_mark(&chart, (double)value_index + 1, js_number(value, ""), false);
    }
    chart_draw(&chart, document_figure(section, sliced ? "Each round's slices" : "Each run"));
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
        const bool has_line = ANY(JS_EACH(point, js_get(variant, "curve")), js_get(point, path));
        chart_series(&chart, has_line ? js_text(variant, "label") : ""); /* keeps the colours */
        JS_EACH(point, js_get(variant, "curve"))
            chart_mark(&chart, js_number(point, "load"), js_number(point, path),
                       !js_flag(point, "valid"));
    }
    chart_draw(&chart, document_figure(section, caption));
}

void drawings_add(xmlNode *section, json_object *comparison)
{
    if (published_leaves_a_ranking(comparison))
        draw_differences(section, comparison);
    draw_values(section, comparison);
    if (js_get(comparison, "until")) /* it has one load */
        return;
    draw_curves(section, comparison, "utilisation", "Utilisation (%)",
                "Utilisation against accelerators");
    draw_curves(section, comparison, "mean_ms", "Average latency (msec)", "Latency against load");
    draw_curves(section, comparison, "p99_ms", "99th percentile (msec)",
                "Tail latency against load");
}
