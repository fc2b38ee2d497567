/* Where the variants of a sweep with --until stand, after the rounds so far. The sweep stops by
 * this, and its comparison reports it. */
#pragma once

#include "reports/compare/contrast.h"

#define SLICES_HAVE_NO_SCORE                                                                       \
    "--until measures one load, so it has no score to compare; use --search for that"

/* What a comparison is to find out. */
struct question {
    enum compare_metric metric;
    double until_percent; /* 0 for a comparison of runs */
    double gate_percent;  /* of a strict gate; 0 without one */
    bool io_varies;       /* on purpose */
    bool of_searches;     /* which may have been stopped at unlike loads by other things than the
                             storage */
};

/* Of one variant against the reference. */
struct standing {
    bool by_rate;             /* one of the two keeps missing its rate, so latency says nothing */
    struct contrast deciding; /* that rate, or else the metric */
    bool settled;
    int flushes_more;                /* 1, or -1 for less; 0 where no difference shows */
    size_t stalls, reference_stalls; /* rounds in which it, or the reference, was far the slower */
    int stalls_more;                 /* likewise, beyond chance */
    bool may_cost_more;              /* than slices so short can show */
    bool withheld; /* it looks the same, but stalls otherwise or may cost more than slices show */
};

/* The groups have rounds. */
struct standing standing_of(struct groups groups, const struct group *group,
                            const struct question *question);

/* Of all the variants together. */
struct outlook {
    bool settled;
    bool withheld;   /* some variant is, or would pass the gate but for what it may cost; all are
                        settled */
    uint64_t widest; /* the number of the one least well known */
    struct contrast contrast; /* its deciding one */
    double seconds_needed;    /* to settle, at this pace; NAN before there is an interval */
    double long_slice_s;      /* past every variant's write-back */
};

struct outlook outlook_of(struct groups groups, const struct question *question);
