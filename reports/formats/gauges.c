#include "reports/formats/gauges.h"

#include "reports/formats/svg.h"

/* In pixels. */
#define ROW_HEIGHT 28
#define TEXT_HEIGHT 12
#define BAR_HEIGHT 9
#define LEAST_BAR_WIDTH 2

DEFINE_FIELDS(gauge, FIELDS(gauge, name, text, value, is_reference));

void gauges_draw(struct gauges gauges, const char *description, double width, xmlNode *figure)
{
    double highest = 0;
    EACH(gauge, gauges)
        highest = fmax(highest, gauge->value);
    xmlNode *svg = svg_new(figure, width, ROW_HEIGHT * (double)gauges.count, description);
    double top = 0;
    EACH(gauge, gauges) {
        svg_text(svg, "label", 0, top + TEXT_HEIGHT, "start", or_unknown(gauge->name));
        svg_text(svg, gauge->is_reference ? "label" : "name", width, top + TEXT_HEIGHT, "end",
                 text_or(gauge->text, ""));
        if (gauge->value > 0)
            svg_box(svg, gauge->is_reference ? "dot faint s0" : "dot s0", 0, top + TEXT_HEIGHT + 3,
                    fmax(LEAST_BAR_WIDTH, width * gauge->value / highest), BAR_HEIGHT);
        top += ROW_HEIGHT;
    }
}
