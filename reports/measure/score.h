/* The figures derived from a ladder of points. */
#pragma once

#include "reports/measure/point.h"

struct score {
    uint64_t load; /* 0 without a valid first point: there is then no score */
    double overall_response_time_ms;
    enum limit stopped_by;
    bool at_least;
};
DECLARE_FIELDS(score);

/* `ending` is what ended the ladder, if no invalid point did. */
struct score score_of_ladder(struct points points, enum limit ending);
/* The number of points before the first invalid one. */
size_t score_valid_prefix(struct points points);
/* Whether the storage failed at any of them. No score is then called "at least". */
bool score_any_failed(struct points points);
/* The area under mean latency against achieved ops/s, divided by the span of ops/s. */
double score_overall_response_ms(struct points points);
