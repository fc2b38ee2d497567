#include "reports/formats/chart.h"

#include "reports/formats/svg.h"
#include "reports/measure/statistics.h"

/* In pixels, to fit page.css's type and palette. */
#define LEFT 48
#define RIGHT 16
#define LINE_HEIGHT 16
#define CHARACTER_WIDTH 6.6
#define MAX_TICKS 40

/* A mark is off the scale if it is this many times as high as two thirds of all the marks. */
#define OUTLIER_RATIO 3
/* Beyond this spread, a linear axis would flatten the lower marks. */
#define LOG_AXIS_RATIO 8
#define OUTLIER_LABEL_WIDTH 34

/* For a log axis, the bounds and the step are powers of ten. */
struct axis {
    double low, high, step, from_px, to_px;
    bool log;
};

struct chart chart_new(const char *x_label, const char *y_label)
{
    return (struct chart){.x_label = x_label,
                          .y_label = y_label,
                          .dotted = true,
                          .width = CHART_WIDTH,
                          .plot_height = 190};
}

void chart_series(struct chart *chart, const char *name)
{
    APPEND(chart->series)->name = xstrdup(name);
}

void chart_mark(struct chart *chart, double x, double y, bool invalid)
{
    struct chart_series *series = &chart->series.items[chart->series.count - 1];
    const bool drawable = x >= 0 && x < 1e18 && y < 1e18 && (chart->log_y ? y > 1e-9 : y >= 0);
    *APPEND(series->marks) = (struct chart_mark){drawable ? x : NAN, drawable ? y : NAN, invalid};
}

double chart_round_step(double min)
{
    const double magnitude = pow(10, floor(log10(min)));
    const double ratio = min / magnitude;
    if (ratio <= 2)
        return magnitude * (ratio <= 1 ? 1 : 2);
    return magnitude * (ratio <= 5 ? 5 : 10);
}

static struct axis linear_axis(double highest, double min_step, double ticks)
{
    highest = highest > 1e-9 ? highest : 1;
    const double step = fmax(min_step, chart_round_step(highest / ticks));
    return (struct axis){.high = step * ceil(highest / step - 1e-9), .step = step};
}

static struct axis log_axis(double lowest, double highest, double ticks)
{
    const double low = isfinite(lowest) ? floor(log10(lowest)) : 0;
    const double decades = isfinite(lowest) ? fmax(1, ceil(log10(highest)) - low) : 1;
    const double step = ceil(decades / ticks);
    return (struct axis){
        .low = low, .high = low + step * ceil(decades / step), .step = step, .log = true};
}

static bool is_off_scale(const struct axis *axis, double value)
{
    return !axis->log && value > axis->high * (1 + 1e-9);
}

static double place(const struct axis *axis, double value)
{
    const double position = axis->log ? log10(value) : fmin(value, axis->high);
    return axis->from_px +
           (axis->to_px - axis->from_px) * (position - axis->low) / (axis->high - axis->low);
}

static struct label tick_text(double value)
{
    if (value >= 1e6)
        return label_of("%gM", value / 1e6);
    return value >= 1e4 ? label_of("%gk", value / 1e3) : label_of("%g", value);
}

/* A few marks far above the rest are drawn at the edge, so that they leave the rest readable. If
 * many are, the axis is logarithmic. */
static struct axis fit_y_axis(const struct chart *chart, struct numbers heights)
{
    const double ticks = chart->plot_height > 100 ? 6 : 3;
    const double lowest = statistics_quantile(heights, 0);
    const double highest = statistics_quantile(heights, 1);
    if (chart->is_percent)
        return linear_axis(100, 0, ticks);
    /* The quantile is that of a mark, so that an outlier cannot raise it. */
    const double last = (double)heights.count - 1;
    const double usual =
        last > 0 ? statistics_quantile(heights, floor(0.67 * last) / last) : highest;
    double top = 0;
    EACH(height, heights)
        if (!chart->cuts_peaks || *height <= OUTLIER_RATIO * usual || usual == 0)
            top = fmax(top, *height);
    if (chart->log_y ||
        (lowest > 1e-9 && (heights.count > 2 ? top : highest) > LOG_AXIS_RATIO * lowest))
        return log_axis(lowest, highest, ticks);
    if (heights.count <= 2 || highest < 2 * top)
        top = highest;
    return linear_axis(fmax(chart->limit, (top < highest ? 1.2 : 1.05) * top), 0, ticks);
}

static void fit_axes(const struct chart *chart, struct axis *x, struct axis *y)
{
    double highest_x = 0;
    AUTO_FREE struct numbers heights = {0};
    EACH(series, chart->series) {
        EACH(mark, series->marks) {
            highest_x = fmax(highest_x, mark->x);
            if (!isnan(mark->y))
                *APPEND(heights) = mark->y;
        }
    }
    *x = linear_axis(highest_x * (chart->dotted ? 1.02 : 1), 1, chart->width / 55);
    *y = fit_y_axis(chart, heights);
}

static void draw_axes(xmlNode *svg, const struct axis *x, const struct axis *y)
{
    for (int i = 0; i < MAX_TICKS && y->low + i * y->step < y->high + y->step / 2; i++) {
        const double value = y->log ? pow(10, y->low + i * y->step) : i * y->step;
        svg_line(svg, i ? "grid" : "axis", x->from_px, place(y, value), x->to_px, place(y, value));
        svg_text(svg, "tick", x->from_px - 6, place(y, value) + 4, "end", tick_text(value).text);
    }
    for (int i = 0; i < MAX_TICKS && i * x->step < x->high + x->step / 2; i++) {
        svg_line(svg, "axis", place(x, i * x->step), y->from_px, place(x, i * x->step),
                 y->from_px + 4);
        svg_text(svg, "tick", place(x, i * x->step), y->from_px + LINE_HEIGHT, "middle",
                 tick_text(i * x->step).text);
    }
}

static xmlNode *draw_cross(xmlNode *svg, double x, double y)
{
    return svg_path(svg, "invalid", label_of("M%.1f %.1fl10 10m0 -10l-10 10", x - 5, y - 5).text);
}

static void draw_arrowhead(xmlNode *svg, size_t colour, double x, double y)
{
    svg_path(svg, label_of("beyond s%zu", colour % CHART_COLOURS).text,
             label_of("M%.1f %.1fl5 8h-10z", x, y - 4).text);
}

/* Returns whether any mark is off the scale. Values that would overlap are left out. */
static bool label_outliers(xmlNode *svg, const struct chart *chart, const struct axis *x,
                           const struct axis *y)
{
    AUTO_FREE struct numbers taken = {0};
    EACH(series, chart->series) {
        EACH(mark, series->marks) {
            bool has_room = is_off_scale(y, mark->y);
            EACH(other, taken)
                has_room &= fabs(*other - place(x, mark->x)) > OUTLIER_LABEL_WIDTH;
            if (!has_room)
                continue;
            *APPEND(taken) = place(x, mark->x);
            svg_text(svg, "tick", place(x, mark->x) - 8, y->to_px - 2, "end",
                     mark->y < 1000 ? label_of("%.3g", mark->y).text
                                    : format_number(mark->y, 0).text);
        }
    }
    return taken.count > 0;
}

static bool is_drawn(const struct chart_series *series, size_t index)
{
    return index < series->marks.count && !isnan(series->marks.items[index].y);
}

static void draw_series(xmlNode *svg, const struct chart *chart, size_t index, const struct axis *x,
                        const struct axis *y)
{
    const struct chart_series *series = &chart->series.items[index];
    AUTO(strings) steps = {0};
    for (size_t i = 0; i < series->marks.count; i++)
        if (is_drawn(series, i))
            strings_addf(&steps, "%c%.1f %.1f", is_drawn(series, i - 1) ? 'L' : 'M',
                         place(x, series->marks.items[i].x), place(y, series->marks.items[i].y));
    AUTO_FREE char *commands = strings_join(&steps, "");
    svg_path(svg, label_of("curve s%zu", index % CHART_COLOURS).text, commands);
    for (size_t i = 0; i < series->marks.count; i++) {
        const struct chart_mark *mark = &series->marks.items[i];
        if (is_off_scale(y, mark->y) && !mark->invalid) {
            draw_arrowhead(svg, index, place(x, mark->x), y->to_px);
            continue;
        }
        const bool alone = !is_drawn(series, i - 1) && !is_drawn(series, i + 1);
        if (!is_drawn(series, i) || !(chart->dotted || alone))
            continue;
        xmlNode *symbol = mark->invalid
                              ? draw_cross(svg, place(x, mark->x), place(y, mark->y))
                              : svg_dot(svg, label_of("dot s%zu", index % CHART_COLOURS).text,
                                        place(x, mark->x), place(y, mark->y), 3);
        xml_addf(symbol, "title", "%s %g: %.4g%s", series->name, mark->x, mark->y,
                 mark->invalid ? " (invalid)" : "");
    }
}

static bool has_invalid(const struct chart *chart)
{
    EACH(series, chart->series)
        EACH(mark, series->marks)
            if (mark->invalid)
                return true;
    return false;
}

/* Returns the height that it took. */
static double draw_legend(xmlNode *svg, const struct chart *chart, double top)
{
    double x = LEFT;
    double y = top;
    for (size_t i = 0; i < chart->series.count + has_invalid(chart); i++) {
        AUTO_FREE char *name = svg_shorten(
            i < chart->series.count ? chart->series.items[i].name : "invalid point", 54);
        const double width = 38 + CHARACTER_WIDTH * xmlUTF8Strlen(BAD_CAST name);
        if (!*name)
            continue;
        if (y == top || x + width > chart->width) {
            x = LEFT;
            y += LINE_HEIGHT;
        }
        if (i < chart->series.count)
            svg_line(svg, label_of("curve s%zu", i % CHART_COLOURS).text, x, y - 4, x + 14, y - 4);
        else
            draw_cross(svg, x + 7, y - 4);
        svg_text(svg, "legend", x + 18, y, "start", name);
        x += width;
    }
    return y - top;
}

void chart_draw(struct chart *chart, xmlNode *figure)
{
    struct axis x;
    struct axis y;
    fit_axes(chart, &x, &y);
    x.from_px = LEFT;
    x.to_px = chart->width - RIGHT;
    y.to_px = LINE_HEIGHT + 10;
    y.from_px = y.to_px + chart->plot_height;
    xmlNode *svg = svg_new(figure, chart->width, 0, chart->y_label);
    draw_axes(svg, &x, &y);
    const char *remark = y.log ? ", log scale" : "";
    if (label_outliers(svg, chart, &x, &y))
        remark = "; peaks are cut off";
    AUTO_FREE char *y_label = xasprintf("%s%s", chart->y_label, remark);
    svg_text(svg, "label", 2, 10, "start", y_label);
    if (chart->limit > 0) {
        svg_line(svg, "limit", x.from_px, place(&y, chart->limit), x.to_px,
                 place(&y, chart->limit));
        svg_text(svg, "tick", x.from_px + 4, place(&y, chart->limit) + 12, "start",
                 label_of("%s, %g", text_or(chart->limit_name, "limit"), chart->limit).text);
    }
    EACH(event, chart->events)
        svg_line(svg, "limit", place(&x, *event), y.from_px, place(&x, *event), y.to_px);
    for (size_t i = 0; i < chart->series.count; i++)
        draw_series(svg, chart, i, &x, &y);
    const double bottom = y.from_px + LINE_HEIGHT * (chart->x_label ? 2 : 1);
    if (chart->x_label)
        svg_text(svg, "label", (x.from_px + x.to_px) / 2, bottom, "middle", chart->x_label);
    xml_setf(svg, "viewBox", "0 0 %.0f %.0f", chart->width,
             bottom + draw_legend(svg, chart, bottom + 2) + 8);
    EACH(series, chart->series) {
        free(series->name);
        free(series->marks.items);
    }
    free(chart->series.items);
    free(chart->events.items);
}
