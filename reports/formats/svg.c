#include "reports/formats/svg.h"

static xmlNode *shape(xmlNode *svg, const char *name, const char *style, const char *text)
{
    xmlNode *node = xml_add(svg, name, text);
    xml_set(node, "class", style);
    return node;
}

static void set_pair(xmlNode *node, const char *first_name, double first, const char *second_name,
                     double second)
{
    xml_setf(node, first_name, "%.1f", first);
    xml_setf(node, second_name, "%.1f", second);
}

xmlNode *svg_new(xmlNode *parent, double width, double height, const char *description)
{
    xmlNode *svg = xml_add(parent, "svg", NULL);
    xml_setf(svg, "viewBox", "0 0 %.0f %.0f", width, height);
    xml_set(svg, "role", "img");
    xml_add(svg, "desc", description);
    return svg;
}

void svg_line(xmlNode *svg, const char *style, double x1, double y1, double x2, double y2)
{
    xmlNode *line = shape(svg, "line", style, NULL);
    set_pair(line, "x1", x1, "y1", y1);
    set_pair(line, "x2", x2, "y2", y2);
}

void svg_box(xmlNode *svg, const char *style, double x, double y, double width, double height)
{
    xmlNode *box = shape(svg, "rect", style, NULL);
    set_pair(box, "x", x, "y", y);
    set_pair(box, "width", width, "height", height);
    xml_set(box, "rx", "4");
}

xmlNode *svg_dot(xmlNode *svg, const char *style, double x, double y, double radius)
{
    xmlNode *dot = shape(svg, "circle", style, NULL);
    set_pair(dot, "cx", x, "cy", y);
    xml_setf(dot, "r", "%.1f", radius);
    return dot;
}

xmlNode *svg_path(xmlNode *svg, const char *style, const char *commands)
{
    xmlNode *path = shape(svg, "path", style, NULL);
    xml_set(path, "d", commands);
    return path;
}

xmlNode *svg_text(xmlNode *svg, const char *style, double x, double y, const char *anchor,
                  const char *text)
{
    xmlNode *node = shape(svg, "text", style, text);
    set_pair(node, "x", x, "y", y);
    xml_set(node, "text-anchor", anchor);
    return node;
}

char *svg_shorten(const char *text, int max)
{
    AUTO_FREE char *line = text_one_line(text);
    if (xmlUTF8Strlen(BAD_CAST line) <= max)
        return xstrdup(line);
    return xasprintf("%.*s\u2026", xmlUTF8Strsize(BAD_CAST line, MAX(max - 1, 0)), line);
}
