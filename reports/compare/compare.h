/* Results side by side. Runs with the same label are repeats of one variant; the first is the
 * reference. */
#pragma once

#include "config/settings.h"

/* `records` is an array of results. docs/formats.md has the comparison's keys. */
json_object *compare_records(json_object *records, enum compare_metric metric, struct error *error);

/* Whether a variant is worse by more than `percent`, or cannot be shown not to be. Says which. */
bool compare_finds_worse(json_object *comparison, double percent, struct error *why);
