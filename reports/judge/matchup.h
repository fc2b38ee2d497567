/* One variant against another, and what is asked about them. */
#pragma once

#include "reports/judge/contrast.h"

#define CONFIDENCE 0.95

#define SLICES_HAVE_NO_SCORE                                                                       \
    "--until measures one load, so it has no score to compare; use --search for that"

/* What a comparison is to find out. */
struct question {
    enum figure_kind metric;
    double until_percent; /* 0 for a comparison of runs */
    bool io_varies;       /* on purpose, so that it does not make the variants unlike */
};

struct matchup {
    const struct group *reference, *variant;
    struct question question;
    double confidence; /* of each interval */
};

static inline bool matchup_has_unlike_ops(const struct matchup *matchup)
{
    return matchup->reference->runs.count && matchup->variant->runs.count &&
           records_have_unlike_ops(matchup->reference->runs.items[0],
                                   matchup->variant->runs.items[0]);
}

/* The figures that get an interval and a say in the verdict. The metric is the first. */
struct judged_figures {
    enum figure_kind items[MAX_FIGURES];
    size_t count;
};

struct judged_figures matchup_figures(const struct matchup *matchup);
/* The group with that index against the first. The confidence is the same for all matchups of those
 * groups. */
struct matchup matchup_of(struct groups groups, size_t index, struct question question);

/* Of a figure at each run's own score, or in each round. */
struct contrast matchup_contrast(const struct matchup *matchup, enum figure_kind kind);

/* The confidence for each of several intervals, so that all hold together with CONFIDENCE. */
double confidence_for_each_of(size_t intervals);
