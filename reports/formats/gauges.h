/* A few amounts of one unit, as horizontal bars from zero. */
#pragma once

#include "config/base/fields.h"
#include "config/base/xml.h"

struct gauge {
    char *name;
    char *text; /* the value in words */
    double value;
    bool is_reference; /* which the others are held against */
};
DECLARE_LIST(gauges, struct gauge);
DECLARE_FIELDS(gauge);

/* Adds an SVG to the figure. */
void gauges_draw(struct gauges gauges, const char *description, double width, xmlNode *figure);
