/* Runs for tests that compare thousands of them. Their points never pass through JSON. */
#pragma once

#include "tests/unit/unit.h"

/* Takes over the points. `started` is in seconds. */
static inline struct record *add_made_up_run(struct records *records, const char *label,
                                             struct points points, enum record_status status,
                                             time_t started)
{
    struct record *record = *APPEND(*records) = record_new(KIND_RUN);
    js_set_text(record->tree, "label", label);
    js_set_text(record->tree, "started_utc", format_utc(started).text);
    record_reload(record);
    record->status = status;
    record->points = record->measured = points;
    record->score = score_of_ladder(points, record_statuses[status].ending);
    return record;
}
