/* From the results of a datasheet's parts to what its page says. */
#pragma once

#include "reports/datasheet/datasheet.h"

/* `records` has a place for each section, which is NULL unless that was measured. */
struct brief_context summary_context(struct records records, uint64_t max_space_bytes);
/* Derives each section's brief, and the sheet's system, cautions and suggestions. */
void summary_derive(struct datasheet *sheet, struct records records, uint64_t max_space_bytes);
