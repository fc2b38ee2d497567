/* The part of a trace that is fitted, and passes over its events. */
#pragma once

#include "workloads/trace/trace.h"

/* As the user gave them, in seconds; NAN where not. */
struct span_choice {
    double from_s, to_s, duration_s;
};

struct span {
    const struct trace *trace;
    double from_s, to_s;
    double length_s; /* of the whole trace */
    double scale;    /* from an event's time to seconds */
};

bool span_choose(struct span *span, const struct trace *trace, struct span_choice choice,
                 struct error *error);
/* Visits the events from the span's start up to its end, with their times in seconds. */
bool span_replay(const struct span *span, event_visitor *visit, void *context, struct error *error);

static inline double span_seconds(const struct span *span)
{
    return span->to_s - span->from_s;
}

/* Which of `count` equal parts holds the event. */
size_t span_part_of(const struct span *span, const struct event *event, size_t count);
/* Into how many parts of at least `min_s` it can be cut, up to `max_count`. */
size_t span_parts(const struct span *span, double min_s, size_t max_count);
