/* Who is to blame for a point that fell short. This is the one place that weighs the evidence, and
 * it reads only keys of the point, so a verdict rests on nothing that the report does not have. */
#pragma once

#include "config/base/json.h"

/* From this share on, CPUs count as used up; and from this lateness, the generator as late. */
#define CPU_BOUND_SHARE 0.9
#define LATE_GENERATOR_MS 1.0

/* "storage", "generator", "errors", "paused", "io-limit" or "unclear"; NULL if no rate fell short.
 */
const char *verdict_weigh(json_object *point);
/* For any invalid point: that verdict, or else the latency bound that it broke. */
const char *verdict_why_invalid(json_object *point);

/* The point's "limited_by" with its evidence, as sentences; NULL if it has none. */
char *verdict_describe(json_object *point);

/* Whether an op failed, or the data was wrong or damaged. */
bool verdict_storage_failed(json_object *point);
/* Whether an invalid point leaves it open that the storage could carry its load. */
bool verdict_clears_storage(json_object *point);
/* Whether enough of the drives' traffic was not ours to matter. */
bool verdict_drives_were_shared(json_object *point);
