#include "reports/system/sut_rows.h"

#include "config/base/json.h"

static const char *cell(json_object *item, const char *key)
{
    return js_text_or(item, key, "");
}

struct sut_rows sut_rows_of(json_object *sut, const char *element)
{
    struct sut_rows rows = {0};
    JS_EACH(item, js_get(sut, element))
        *APPEND(rows) =
            (struct sut_row){.element = element,
                             .number = (double)item_index + 1,
                             .text = cell(item, "text"),
                             .name = cell(item, "name"),
                             .value = cell(item, "value"),
                             .type = cell(item, "type"),
                             .protection = cell(item, "protection"),
                             .machine = js_text_or(item, "component", cell(item, "location")),
                             .count = js_text_or(item, "qty", cell(item, "instances")),
                             .size_gib = cell(item, "size-gib")};
    return rows;
}

double sut_cell_number(const char *cell)
{
    double number = NAN;
    return parse_decimal(cell, &number, IGNORED) ? number : NAN;
}
