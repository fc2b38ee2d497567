/* Line charts. */
#pragma once

#include "config/base/fields.h"
#include "config/base/xml.h"

#define CHART_WIDTH 440
#define CHART_COLOURS 8 /* in page.css */

struct chart_mark {
    double x, y; /* a mark with a NAN is a gap */
    bool invalid;
};

struct chart_series {
    char *name;
    DECLARE_LIST(chart_marks, struct chart_mark) marks;
};

struct chart {
    const char *x_label; /* may be NULL */
    const char *y_label;
    bool log_y;             /* otherwise only if the marks need it */
    bool cuts_peaks;        /* for a series in time; a curve against load would lose its knee */
    bool is_percent;        /* it ends at 100 */
    bool dotted;            /* a dot on each mark */
    double limit;           /* a dashed line at this height; 0 for none */
    const char *limit_name; /* what that line is, if not "limit" */
    struct numbers events;  /* a dashed line at each of these x */
    double width, plot_height;
    DECLARE_LIST(chart_lines, struct chart_series) series;
};

/* An empty one of the usual size, with dots. */
struct chart chart_new(const char *x_label, const char *y_label);
/* Adds a series, to which chart_mark then adds. `name` may be "" to stay out of the legend. */
void chart_series(struct chart *chart, const char *name);
void chart_mark(struct chart *chart, double x, double y, bool invalid);
/* Adds an SVG to the figure, and frees the series and events. */
void chart_draw(struct chart *chart, xmlNode *figure);
/* The least of 1, 2 or 5 times a power of ten that is no less. */
double chart_round_step(double min);
