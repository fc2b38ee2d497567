/* The figures derived from a ladder of points. */
#pragma once

#include "config/base/json.h"

/* The number of points before the first invalid one. */
size_t score_valid_prefix(json_object *points);
/* Whether the storage failed at any of them. No score is then called "at least". */
bool score_any_failed(json_object *points);

/* The area under mean latency against achieved ops/s, over the first `count` points, divided by
 * the span of ops/s. */
double score_overall_response_ms(json_object *points, size_t count);

/* {load, overall_response_time_ms, stopped_by, at_least}, or NULL without a valid first point. */
json_object *score_of_ladder(json_object *points, const char *status);

/* Whether a run that ended by itself has fewer points than it must have measured. */
bool score_lacks_points(json_object *record);
