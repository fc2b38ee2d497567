/* Inline SVG. Colours come from classes in page.css. */
#pragma once

#include "config/base/xml.h"

xmlNode *svg_new(xmlNode *parent, double width, double height, const char *description);
void svg_line(xmlNode *svg, const char *style, double x1, double y1, double x2, double y2);
void svg_box(xmlNode *svg, const char *style, double x, double y, double width, double height);
xmlNode *svg_dot(xmlNode *svg, const char *style, double x, double y, double radius);
xmlNode *svg_path(xmlNode *svg, const char *style, const char *commands);
/* `anchor` is "start", "middle" or "end". */
xmlNode *svg_text(xmlNode *svg, const char *style, double x, double y, const char *anchor,
                  const char *text);
/* A copy of at most `max` characters, ending in an ellipsis if it was cut. */
char *svg_shorten(const char *text, int max);
