#include "reports/sections/diagram.h"

#include "reports/formats/chart.h"
#include "reports/formats/svg.h"
#include "reports/system/hardware.h"

/* In pixels, to fit page.css's type. */
#define BOX_HEIGHT 38
#define GAP 6
#define LAYER_GAP 16
#define MAX_IN_ROW 5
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

static double draw_layer(xmlNode *svg, double y, struct devices devices)
{
    const size_t rows = divide_up(devices.count, MAX_IN_ROW);
    const size_t in_row = divide_up(devices.count, rows);
    const double width = (CHART_WIDTH - 2.0 + GAP) / (double)in_row - GAP;
    for (size_t i = 0; i < devices.count; i++) {
        const struct device *device = &devices.items[i];
        const size_t row = i / in_row;
        const struct label size = hardware_capacity(device->size_bytes);
        const struct label wide =
            label_of("%s, %s", text_or(device->model, hardware_kind(device).text), size.text);
        draw_box(svg, device->members.count ? "layer" : "drive",
                 1 + (double)(i % in_row) * (width + GAP), y + (double)row * (BOX_HEIGHT + GAP),
                 width, or_unknown(device->name), in_row <= 2 ? wide.text : size.text);
    }
    return y + (double)rows * (BOX_HEIGHT + GAP) - GAP + LAYER_GAP;
}

static void draw_arrow(xmlNode *svg, double next_top)
{
    svg_path(svg, "arrow",
             label_of("M%d %.0fl6 7l6 -7z", CHART_WIDTH / 2 - 6, next_top - LAYER_GAP + 5).text);
}

static double draw_devices(xmlNode *svg, double y, struct devices devices)
{
    if (devices.count == 0)
        return y;
    AUTO_FREE struct devices below = {0};
    EACH(device, devices)
        EACH(member, device->members)
            *APPEND(below) = *member;
    draw_arrow(svg, y);
    return draw_devices(svg, draw_layer(svg, y, devices), below);
}

static double draw_server(xmlNode *svg, double y, const struct mount *mount)
{
    AUTO(nfs_export) export = mount_nfs_export(mount);
    draw_arrow(svg, y);
    return draw_wide(svg, "drive", y, or_unknown(mount->source),
                     hardware_nfs_transport(&export).text);
}

static double draw_bucket(xmlNode *svg, double y, const struct mount *mount)
{
    const struct bucket_facts *bucket = &mount->bucket;
    if (bucket->proxy) {
        y = draw_wide(svg, "layer", y, "proxy", bucket->proxy);
        draw_arrow(svg, y);
    }
    return draw_wide(svg, "drive", y, text_or(bucket->server, "S3 server"),
                     or_unknown(mount->source));
}

void diagram_draw_stack(xmlNode *figure, const struct mount *mount)
{
    xmlNode *svg =
        svg_new(figure, CHART_WIDTH, 0, "The layers between the load generator and the drives");
    AUTO_FREE char *title =
        xasprintf("%s on %s", or_unknown(mount->type), or_unknown(mount->mount_point));
    double y = draw_wide(svg, "generator", 1, "aiload", or_unknown(mount->path));
    draw_arrow(svg, y);
    if (mount->bucket.name) {
        y = draw_bucket(svg, y, mount);
    } else {
        y = draw_wide(svg, "layer", y, title, or_unknown(mount->options));
        y = mount_is_nfs(mount) ? draw_server(svg, y, mount) : draw_devices(svg, y, mount->devices);
    }
    xml_setf(svg, "viewBox", "0 0 %d %.0f", CHART_WIDTH, y - LAYER_GAP + 2);
}
