#include "reports/sections/curves.h"

#include "reports/record/record.h"

#define SMALL_WIDTH 300
#define MOST_TIMELINES 60
/* Beyond this spread, a linear axis would flatten the valid points. */
#define LOG_AXIS_RATIO 30

struct chart curves_new(const char *metric, const char *y_label)
{
    return (struct chart){.x_label = metric,
                          .y_label = y_label,
                          .dotted = true,
                          .width = CHART_WIDTH,
                          .plot_height = 190};
}

void curves_add_series(struct chart *chart, const char *name, json_object *points, const char *path)
{
    chart_series(chart, name);
    JS_EACH(point, points)
        chart_mark(chart, js_number(point, "load"), js_number(point, path),
                   !js_flag(point, "valid"));
}

static void draw_mean(xmlNode *section, json_object *record, json_object *points)
{
    double lowest = INFINITY;
    double highest = 0;
    JS_EACH(point, points) {
        lowest = fmin(lowest, js_number(point, "latency_ms.mean"));
        highest = fmax(highest, js_number(point, "latency_ms.mean"));
    }
    struct chart chart = curves_new(record_metric(record), "Average latency (msec)");
    chart.log_y = highest > LOG_AXIS_RATIO * lowest;
    if (chart.log_y)
        chart.y_label = "Average latency (msec, log scale)";
    curves_add_series(&chart, "", points, "latency_ms.mean");
    chart_draw(&chart, document_figure(section, "Latency against load"));
}

static void draw_tails(xmlNode *section, json_object *record, json_object *points)
{
    AUTO_STRINGS struct strings kinds = {0};
    js_keys(js_get(js_at(points, 0), "ops"), &kinds);
    if (kinds.count == 0)
        return;
    struct chart chart = curves_new(record_metric(record), "99th percentile (msec, log scale)");
    chart.log_y = true;
    for (size_t i = 0; i < kinds.count; i++)
        curves_add_series(&chart, kinds.items[i], points,
                          label_of("ops.%s.latency_ms.p99", kinds.items[i]).text);
    chart_draw(&chart, document_figure(section, "Tail latency by op kind"));
}

void curves_draw_load(xmlNode *section, json_object *record, json_object *points)
{
    draw_mean(section, record, points);
    draw_tails(section, record, points);
}

static void add_samples(struct chart *chart, const char *name, json_object *point, const char *path)
{
    const double step_s = js_number(point, "timeline.step_s");
    chart_series(chart, name);
    JS_EACH(sample, js_get(point, path))
        chart_mark(chart, fmin((double)(sample_index + 1) * step_s, js_number(point, "seconds")),
                   js_number(sample, ""), false);
}

static void draw_timeline(xmlNode *section, json_object *record, json_object *point)
{
    xmlNode *figure = document_figure(section, label_of("%s%s%s%s", record_point_name(point).text,
                                                        record_point_unit(record).text,
                                                        js_flag(point, "valid") ? "" : ", invalid",
                                                        js_text(point, "drift") ? ", drifting" : "")
                                                   .text);
    struct chart rate = {.y_label = "ops/s", .width = SMALL_WIDTH, .plot_height = 44};
    add_samples(&rate, "", point, "timeline.ops_per_s");
    chart_draw(&rate, figure);
    struct chart latency = {.x_label = "seconds",
                            .y_label = "latency (msec, log scale)",
                            .log_y = true,
                            .width = SMALL_WIDTH,
                            .plot_height = 60};
    add_samples(&latency, "mean", point, "timeline.mean_ms");
    add_samples(&latency, "maximum", point, "timeline.max_ms");
    chart_draw(&latency, figure);
}

void curves_draw_timelines(xmlNode *root, json_object *record)
{
    json_object *points = js_get(record, "points");
    if (!js_get(js_at(points, 0), "timeline"))
        return;
    xmlNode *section = document_section(root, "timelines", "Timelines");
    const size_t stride = divide_up(js_length(points), MOST_TIMELINES);
    JS_EACH(point, points)
        if ((js_length(points) - 1 - point_index) % stride == 0)
            draw_timeline(section, record, point);
}
