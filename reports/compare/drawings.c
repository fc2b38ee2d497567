#include "reports/compare/drawings.h"

#include "reports/compare/published.h"
#include "reports/formats/bars.h"
#include "reports/formats/chart.h"
#include "reports/formats/document.h"

/* Beyond this, dots would run together and hide the line. */
#define MAX_DOTTED_VALUES 60

/* A slice is held against its own partner, and a run against the reference's mean. */
static struct bar bar_of(const struct comparison *comparison, size_t index)
{
    const struct compared_variant *variant = &comparison->variants.items[index];
    const struct contrast *headline = &variant->headline.contrast;
    struct bar bar = {.name = variant->label,
                      .colour = index,
                      .value = index ? headline->percent : 0,
                      .low = headline->percent_low,
                      .high = headline->percent_high};
    for (size_t i = 0; i < variant->values.count; i++) {
        double base = index ? contrast_reference_mean(headline) : headline->mean;
        if (comparison_is_of_slices(comparison))
            base = comparison_reference(comparison)->values.items[i];
        *APPEND(bar.dots) = base > 0 ? 100 * (variant->values.items[i] / base - 1) : NAN;
    }
    return bar;
}

static void draw_differences(xmlNode *section, const struct comparison *comparison)
{
    const bool of_slices = comparison_is_of_slices(comparison);
    bool any_known = false;
    EACH(variant, comparison->variants)
        any_known |= isfinite(variant->headline.contrast.percent) != 0;
    if (!any_known)
        return;
    struct bars bars = {0};
    for (size_t i = of_slices ? 1 : 0; i < comparison->variants.count; i++)
        *APPEND(bars) = bar_of(comparison, i);
    AUTO_FREE char *caption =
        xasprintf("Difference from %s, with its interval and each %s",
                  comparison_reference(comparison)->label, of_slices ? "round" : "run");
    bars_draw(&bars, label_of("Difference in: %s", comparison->metric_description).text,
              document_figure(section, caption));
}

static void draw_values(xmlNode *section, const struct comparison *comparison)
{
    const bool of_slices = comparison_is_of_slices(comparison);
    bool any_series = false;
    EACH(variant, comparison->variants)
        any_series |= variant->values.count > 1 && !isnan(variant->headline.contrast.mean);
    if (!any_series)
        return;
    struct chart chart = chart_new(of_slices ? "Round" : "Run", comparison->metric_description);
    chart.cuts_peaks = true;
    chart.dotted = comparison->until.rounds <= MAX_DOTTED_VALUES;
    EACH(variant, comparison->variants) {
        chart_series(&chart, variant->label);
        for (size_t i = 0; i < variant->values.count; i++)
            chart_mark(&chart, (double)i + 1, variant->values.items[i], false);
    }
    chart_draw(&chart, document_figure(section, of_slices ? "Each round's slices" : "Each run"));
}

static double curve_value(const struct curve_point *point, enum figure_kind kind)
{
    if (kind == FIGURE_RESPONSE_TIME)
        return point->mean_ms;
    if (kind == FIGURE_P99)
        return point->p99_ms;
    EACH(other, point->others)
        if (text_equal(other->name, figure_specs[kind].name))
            return other->value;
    return NAN;
}

static bool has_line(struct curve curve, enum figure_kind kind)
{
    EACH(point, curve)
        if (!isnan(curve_value(point, kind)))
            return true;
    return false;
}

static void draw_curves(xmlNode *section, const struct comparison *comparison,
                        enum figure_kind kind, const char *y_label, const char *caption)
{
    bool any_line = false;
    EACH(variant, comparison->variants)
        any_line |= has_line(variant->curve, kind);
    if (!any_line)
        return;
    struct chart chart = chart_new(comparison->business_metric, y_label);
    EACH(variant, comparison->variants) {
        /* A series without a name keeps the colours of the others as they are in each chart. */
        chart_series(&chart, has_line(variant->curve, kind) ? variant->label : "");
        EACH(point, variant->curve)
            chart_mark(&chart, (double)point->load, curve_value(point, kind), !point->valid);
    }
    chart_draw(&chart, document_figure(section, caption));
}

void drawings_add(xmlNode *section, const struct comparison *comparison)
{
    if (published_leaves_a_ranking(comparison))
        draw_differences(section, comparison);
    draw_values(section, comparison);
    if (comparison_is_of_slices(comparison)) /* they have one load */
        return;
    for (enum figure_kind kind = 0; kind < MAX_FIGURES; kind++)
        if (figure_specs[kind].caption)
            draw_curves(section, comparison, kind, figure_specs[kind].heading,
                        figure_specs[kind].caption);
    draw_curves(section, comparison, FIGURE_RESPONSE_TIME, "Average latency (msec)",
                "Latency against load");
    draw_curves(section, comparison, FIGURE_P99, "99th percentile (msec)",
                "Tail latency against load");
}
