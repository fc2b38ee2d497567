#include "reports/sections/diagram.h"

#include "reports/formats/chart.h"
#include "reports/formats/svg.h"
#include "reports/system/hardware.h"

#define BOX_HEIGHT 38
#define GAP 6
#define LAYER_GAP 16
#define MOST_IN_ROW 5
#define CHARACTER_WIDTH 6.2

static void draw_box(xmlNode *svg, const char *style, double x, double y, double width,
                     const char *title, const char *detail)
{
    AUTO_FREE char *short_title = svg_shorten(title, (int)(width / (CHARACTER_WIDTH + 1)));
    AUTO_FREE char *short_detail = svg_shorten(detail, (int)(width / CHARACTER_WIDTH));
    svg_box(svg, style, x, y, width, BOX_HEIGHT);
    svg_text(svg, "name", x + width / 2, y + 16, "middle", short_title);
    svg_text(svg, "tick", x + width / 2, y + 30, "middle", short_detail);
}

/* These return the top of the next layer. */
static double draw_wide(xmlNode *svg, const char *style, double y, const char *title,
                        const char *detail)
{
    draw_box(svg, style, 1, y, CHART_WIDTH - 2, title, detail);
    return y + BOX_HEIGHT + LAYER_GAP;
}

static double draw_layer(xmlNode *svg, double y, json_object *devices)
{
    const size_t rows = divide_up(js_length(devices), MOST_IN_ROW);
    const size_t in_row = divide_up(js_length(devices), rows);
    const double width = (CHART_WIDTH - 2.0 + GAP) / (double)in_row - GAP;
    JS_EACH(device, devices) {
        const size_t row = device_index / in_row;
        const struct label size = hardware_capacity(js_number(device, "size_bytes"));
        const struct label wide =
            label_of("%s, %s", js_text_or(device, "model", hardware_kind(device).text), size.text);
        draw_box(svg, js_length(js_get(device, "members")) ? "layer" : "drive",
                 1 + (double)(device_index % in_row) * (width + GAP),
                 y + (double)row * (BOX_HEIGHT + GAP), width, hardware_value(device, "name"),
                 in_row <= 2 ? wide.text : size.text);
    }
    return y + (double)rows * (BOX_HEIGHT + GAP) - GAP + LAYER_GAP;
}

static void draw_arrow(xmlNode *svg, double next_top)
{
    svg_path(svg, "arrow",
             label_of("M%d %.0fl6 7l6 -7z", CHART_WIDTH / 2 - 6, next_top - LAYER_GAP + 5).text);
}

static json_object *layer_below(json_object *devices)
{
    json_object *below = js_new_array();
    JS_EACH(device, devices)
        JS_EACH(member, js_get(device, "members"))
            js_append(below, json_object_get(member));
    return below;
}

static double draw_devices(xmlNode *svg, double y, json_object *devices)
{
    if (js_length(devices) == 0)
        return y;
    AUTO_JSON json_object *below = layer_below(devices);
    draw_arrow(svg, y);
    return draw_devices(svg, draw_layer(svg, y, devices), below);
}

void diagram_draw_stack(xmlNode *figure, json_object *mount)
{
    xmlNode *svg =
        svg_new(figure, CHART_WIDTH, 0, "The layers between the load generator and the drives");
    AUTO_FREE char *title =
        xasprintf("%s on %s", hardware_value(mount, "type"), hardware_value(mount, "mount_point"));
    double y = draw_wide(svg, "generator", 1, "aiload", hardware_value(mount, "path"));
    draw_arrow(svg, y);
    y = draw_wide(svg, "layer", y, title, hardware_value(mount, "options"));
    y = draw_devices(svg, y, js_get(mount, "devices"));
    xml_setf(svg, "viewBox", "0 0 %d %.0f", CHART_WIDTH, y - LAYER_GAP + 2);
}
