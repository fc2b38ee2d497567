/* Differences in percent, each with its error bar, on one axis about zero. */
#pragma once

#include "config/base/fields.h"
#include "config/base/xml.h"

struct bar {
    const char *name;
    size_t colour;           /* as the number of a series in a line chart */
    double value, low, high; /* each may be NAN */
    struct numbers dots;     /* the single observations */
};
DECLARE_LIST(bars, struct bar);

/* Adds an SVG to the figure, and frees the bars. Dots far beyond the bars are left out. */
void bars_draw(struct bars *bars, const char *axis_label, xmlNode *figure);
