/* Results side by side. Runs with the same label are repeats of one variant; the first is the
 * reference. */
#pragma once

#include "config/settings_table.h"
#include "reports/record/record.h"

/* There is at least one record. docs/formats.md has the comparison's keys. */
json_object *compare_records(struct records records, enum compare_metric metric,
                             struct error *error);

/* Whether a variant is worse by more than `percent`, or cannot be shown not to be. Says which. */
bool compare_finds_worse(json_object *comparison, double percent, struct error *why);
