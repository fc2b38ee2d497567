/* The runs and loads at which one figure of two variants can be compared. */
#pragma once

#include "reports/judge/matchup.h"

struct overlap {
    enum figure_kind kind;
    /* The runs that have the figure at all the loads; without such loads, every run. */
    struct group reference, variant;
    struct counts loads;
    bool needs_loads; /* slices and scores do not, nor a figure at each search's own score */
};

/* The caller frees it. */
struct overlap overlap_of(const struct matchup *matchup, enum figure_kind kind);
void overlap_free(struct overlap *overlap);

/* The figure over the overlap's loads. It points into the overlap. */
struct figure overlap_figure(const struct overlap *overlap);
struct contrast overlap_contrast(const struct overlap *overlap, double confidence);

static inline bool overlap_is_empty(const struct overlap *overlap)
{
    return overlap->needs_loads && overlap->loads.count == 0;
}
