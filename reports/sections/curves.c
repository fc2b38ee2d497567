#include "reports/sections/sections.h"

/* Keeps the page of a long ladder small enough to open. */
#define MAX_TIMELINES 60

static void draw_mean(xmlNode *section, const struct record *record, struct points points)
{
    struct chart chart = chart_new(record_metric(record), "Average latency (msec)");
    chart_series(&chart, "");
    EACH(point, points)
        chart_mark(&chart, (double)point->load, point->latency_ms.mean, !point->valid);
    chart_draw(&chart, document_figure(section, "Latency against load"));
}

static void draw_tails(xmlNode *section, const struct record *record, struct points points)
{
    struct chart chart = chart_new(record_metric(record), "99th percentile (msec)");
    chart.log_y = true;
    EACH(kind, points.items[0].ops) {
        chart_series(&chart, kind->name);
        EACH(point, points) {
            const struct op_figures *op = point_op(point, kind->name);
            chart_mark(&chart, (double)point->load, op ? op->latency_ms.p99 : NAN, !point->valid);
        }
    }
    if (chart.series.count)
        chart_draw(&chart, document_figure(section, "Tail latency by op kind"));
}

void curves_draw_load(xmlNode *section, const struct record *record, struct points points)
{
    draw_mean(section, record, points);
    draw_tails(section, record, points);
}

void curves_add_samples(struct chart *chart, const char *name, const struct point *point,
                        struct numbers samples)
{
    chart_series(chart, name);
    for (size_t i = 0; i < samples.count; i++)
        chart_mark(chart,
                   fmin((double)((i + 1) * point->timeline.step_s), point_wall_seconds(point)),
                   samples.items[i], false);
}

static void draw_timeline(xmlNode *section, const struct record *record, const struct point *point)
{
    xmlNode *figure =
        document_figure(section, label_of("%s%s%s", record_place(record, point).text,
                                          point->valid ? "" : ", invalid",
                                          point_is_unsteady(point) ? ", not steady" : "")
                                     .text);
    if (record->lead->draw_timeline)
        record->lead->draw_timeline(figure, point);
    struct chart rate = {
        .y_label = "ops/s", .cuts_peaks = true, .width = TIMELINE_WIDTH, .plot_height = 44};
    curves_add_samples(&rate, "", point, point->timeline.ops_per_s);
    chart_draw(&rate, figure);
    struct chart latency = {.x_label = "seconds",
                            .y_label = "latency (msec)",
                            .log_y = true,
                            .width = TIMELINE_WIDTH,
                            .plot_height = 60};
    curves_add_samples(&latency, "mean", point, point->timeline.mean_ms);
    curves_add_samples(&latency, "maximum", point, point->timeline.max_ms);
    chart_draw(&latency, figure);
}

void curves_draw_timelines(xmlNode *root, const struct record *record)
{
    const struct points points = record->points;
    if (!points.count || !points.items[0].timeline.step_s)
        return;
    xmlNode *section = document_section(root, "timelines", "Timelines");
    const size_t stride = divide_up(points.count, MAX_TIMELINES);
    for (size_t i = (points.count - 1) % stride; i < points.count; i += stride)
        draw_timeline(section, record, &points.items[i]);
}
