/* What a datasheet says of the system as a whole. */
#pragma once

#include "reports/datasheet/datasheet.h"

/* Each takes the results that have been measured, of which there is at least one. */
void system_describe(struct datasheet *sheet, struct records records);
void system_add_cautions(struct datasheet *sheet, struct records records);
/* Those that belong to the drives, and not to one kind of load. */
void system_add_suggestions(struct datasheet *sheet, struct records records,
                            const struct brief_context *context);
