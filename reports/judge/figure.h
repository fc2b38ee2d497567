/* One number from each run of a variant, or from each of its rounds. */
#pragma once

#include "reports/judge/groups.h"
#include "reports/measure/figure_specs.h"

/* A run gives the figure over `loads`, or else at `load`, or else at the run's own score. A round
 * has only one load. */
struct figure {
    enum figure_kind kind;
    const struct counts *loads;
    uint64_t load;
    const char *op; /* a kind of op, which has only a rate, a mean and a p99; NULL for all */
};

/* NAN where the point lacks it. */
double figure_of_point(const struct point *point, const struct figure *figure);
/* NAN where a run or round lacks it. The caller frees the array. */
struct numbers figure_values(const struct group *group, const struct figure *figure);
/* Their plain mean. Rounds that lack the figure are left out; a run that does makes it NAN. */
double figure_mean(const struct group *group, const struct figure *figure);
/* That of all ops at one load; for a load of 0, as struct figure says. */
double figure_mean_at(const struct group *group, enum figure_kind kind, uint64_t load);
/* What a result is compared by, unless the user says otherwise. */
enum figure_kind figure_usual_metric(const struct record *run);

/* Whether any point or slice of the group has the figure. */
bool figure_was_measured(const struct group *group, enum figure_kind kind);
