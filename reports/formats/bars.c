#include "reports/formats/bars.h"

#include "reports/formats/chart.h"
#include "reports/formats/svg.h"

/* In pixels. */
#define MARGIN 24
#define ROW_HEIGHT 50
#define WHISKER 7
#define TICKS 6
/* An interval from two runs can be so wide that it would leave the others no room. */
#define MAX_PERCENT 10000
/* The axis grows for dots by at most so many times what the bars need. */
#define DOT_REACH 1.5

struct span {
    double low, high, step;
};

static struct span span_of(struct bars bars)
{
    double low = -1;
    double high = 1;
    EACH(bar, bars) {
        low = fmin(low, fmin(bar->low, bar->value));
        high = fmax(high, fmax(bar->high, bar->value));
    }
    const struct span reach = {.low = low - DOT_REACH * (high - low),
                               .high = high + DOT_REACH * (high - low)};
    EACH(bar, bars) {
        EACH(dot, bar->dots) {
            if (*dot < reach.low || *dot > reach.high)
                continue;
            low = fmin(low, *dot);
            high = fmax(high, *dot);
        }
    }
    high = fmin(high, MAX_PERCENT);
    low = fmax(low, -100);
    const double step = chart_round_step((high - low) / TICKS);
    return (struct span){fmax(-100, step * floor(low / step)), step * ceil(high / step), step};
}

static double place(struct span span, double percent)
{
    return MARGIN + (CHART_WIDTH - 2 * MARGIN) * (fmin(percent, span.high) - span.low) /
                        (span.high - span.low);
}

static void draw_bar(xmlNode *svg, struct span span, const struct bar *bar, double y)
{
    const size_t colour = bar->colour % CHART_COLOURS;
    AUTO_FREE char *name = svg_shorten(bar->name, 34);
    svg_text(svg, "name", MARGIN, y - 16, "start", name);
    size_t hidden = 0;
    EACH(dot, bar->dots)
        hidden += *dot < span.low || *dot > span.high;
    /* In figures too, since one great difference shrinks the other bars. */
    if (!isnan(bar->value))
        svg_text(
            svg, "tick", CHART_WIDTH - MARGIN, y - 16, "end",
            label_of(hidden ? "%+.1f%%; %zu off the scale" : "%+.1f%%", bar->value, hidden).text);
    /* Spread out, so that equal values do not hide each other. */
    EACH(dot, bar->dots)
        if (*dot >= span.low && *dot <= span.high)
            svg_dot(svg, label_of("dot faint s%zu", colour).text, place(span, *dot),
                    y + (double)((dot - bar->dots.items) * 5 % 13 - 6) * 1.5, 2.2);
    if (!isnan(bar->low))
        svg_path(svg, label_of("bar s%zu", colour).text,
                 label_of("M%.1f %.1fv%dm0 -%dH%.1fm0 -%dv%d", place(span, bar->low), y - WHISKER,
                          2 * WHISKER, WHISKER, place(span, bar->high), WHISKER, 2 * WHISKER)
                     .text);
    if (!isnan(bar->value))
        xml_addf(svg_dot(svg, label_of("dot s%zu", colour).text, place(span, bar->value), y, 4.5),
                 "title", "%+.1f%%", bar->value);
}

void bars_draw(struct bars *bars, const char *axis_label, xmlNode *figure)
{
    const struct span span = span_of(*bars);
    const double bottom = ROW_HEIGHT * (double)bars->count + 4;
    xmlNode *svg = svg_new(figure, CHART_WIDTH, bottom + 40, axis_label);
    for (long i = lround(ceil(span.low / span.step)); i <= lround(span.high / span.step); i++) {
        const double percent = (double)i * span.step;
        svg_line(svg, i ? "grid" : "axis", place(span, percent), 0, place(span, percent), bottom);
        svg_text(svg, "tick", place(span, percent), bottom + 14, "middle",
                 label_of(i ? "%+g%%" : "%g", percent).text);
    }
    svg_text(svg, "label", CHART_WIDTH / 2.0, bottom + 32, "middle", axis_label);
    EACH(bar, *bars) {
        draw_bar(svg, span, bar, ROW_HEIGHT * (double)(bar - bars->items + 1) - 16);
        free(bar->dots.items);
    }
    free(bars->items);
}
