/* Datasheets side by side. Each figure was measured once, so there is no verdict. */
#pragma once

#include "reports/datasheet/datasheet.h"

/* The first is the reference. In any format but Prometheus. */
char *side_by_side_render(struct datasheets sheets, enum report_format format);
/* A row for each figure of each sheet. */
char *side_by_side_csv(const struct datasheet *sheets, size_t count);
