/* How far a sweep with --until is from its answer, after the rounds so far. The sweep stops by
 * this, and its comparison reports it. */
#pragma once

#include "reports/judge/matchup.h"

struct forecast {
    bool settled;
    bool awaits_stalls; /* the intervals are narrow, but a few stalls may or may not be chance */
    /* The widest interval, and whose it is. */
    const struct group *widest_variant;
    struct contrast widest;
    struct contrast headline; /* that variant's, in the figure that the user asked about */
    double seconds_needed;    /* to settle, at this pace; NAN before there is an interval */
};

/* The groups have rounds. The first is the reference. */
struct forecast forecast_of(struct groups groups, struct question question);

/* The length of slices that outlast every variant's write-back, if only their shortness keeps some
 * variant from being called the same or from passing the gate; otherwise NAN. `gate_percent` is NAN
 * without a gate. */
double forecast_long_slice_s(struct groups groups, struct question question, double gate_percent);
