/* From the results of a datasheet's parts to what its page says. */
#pragma once

#include "reports/datasheet/datasheet.h"

/* Derives each section's brief, and the sheet's system, cautions and suggestions. `records` has a
 * place for each section, which is NULL unless that was measured. */
void summary_derive(struct datasheet *sheet, struct records records, struct search_bounds bounds);
