/* The findings on two variants of a sweep with --until, whose slices were taken in turn. */
#pragma once

#include "reports/judge/finding.h"

/* Rounds in which one side was far slower than it usually is beside the other. */
struct stalls {
    uint64_t own, reference;
    double plain_mean_percent;  /* the difference with every slice counted in full */
    bool move_the_mean;         /* so that this lies well outside the interval */
    enum verdict leaning;       /* the way that they point, if they cannot be ignored */
    enum verdict beyond_chance; /* that, once it is sure; until then, more rounds will settle it */
    bool matter;                /* they are beyond chance, or move the mean */
};

/* What may cost only after a slice has ended. */
struct deferred_cost {
    enum verdict flush;      /* worse if the variant leaves more to write, better if less */
    struct strings settings; /* those that bear on write-back, and in which the two differ */
    bool outlasts_slices;    /* write-back can come later than a slice lasts */
};

/* The caller frees them. */
struct findings slice_findings_of(const struct matchup *matchup);

/* The figures whose intervals must become narrow before the sweep can stop. */
struct judged_figures slices_figures_to_settle(const struct matchup *matchup);
/* Before so many rounds, a narrow interval may be luck. */
double slices_min_rounds(struct rounds rounds);
/* Only the width counts. Stopping when a difference first looks real would find false ones. */
bool slices_are_settled(const struct matchup *matchup, const struct contrast *contrast);

struct stalls slices_count_stalls(const struct matchup *matchup);
struct deferred_cost slices_deferred_cost(const struct matchup *matchup);
void deferred_cost_free(struct deferred_cost *cost);
