/* A datasheet's one page. */
#pragma once

#include "reports/datasheet/datasheet.h"

/* In any format but Prometheus. Links to the parts start with `link_base`: the sheet's folder, as
 * seen from where the page will lie. */
char *datasheet_render(const struct datasheet *sheet, enum report_format format,
                       const char *link_base);
/* Replaces datasheet.json, and then the page as text and HTML, each atomically. */
bool datasheet_save(const struct datasheet *sheet, struct error *error);
