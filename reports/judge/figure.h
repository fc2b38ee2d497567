/* One number from each run of a variant, or from each of its rounds. */
#pragma once

#include "config/choices.h"
#include "reports/judge/groups.h"

enum figure_kind {
    /* Those that --metric can name. */
    FIGURE_RESPONSE_TIME = METRIC_RESPONSE_TIME,
    FIGURE_P99 = METRIC_P99,
    FIGURE_P999 = METRIC_P999,
    FIGURE_FROM_SCHEDULE = METRIC_FROM_SCHEDULE,
    FIGURE_CPU = METRIC_CPU,
    FIGURE_SCORE = METRIC_SCORE,
    FIGURE_UTILISATION = METRIC_UTILISATION,
    /* The others that a verdict can rest on. */
    FIGURE_SAVE_TIME,
    FIGURE_RESTORE_TIME,
    FIGURE_RATE,
    FIGURE_ERRORS,
    FIGURE_STALLS,
    FIGURE_WRITE_BACK,
    /* Those that only explain. */
    FIGURE_CACHE_SHARE,
    FIGURE_GOODPUT,
    FIGURE_OPS,
    FIGURE_DRIVE_IOPS,
    FIGURE_DRIVE_READ_IOPS,
    FIGURE_DRIVE_WRITE_IOPS,
    FIGURE_DRIVE_READ_BYTES,
    FIGURE_DRIVE_WRITE_BYTES,
    FIGURE_OVERALL_RESPONSE,
    FIGURE_FLUSH_SECONDS,
    FIGURE_FLUSH_BYTES,
    FIGURE_COUNT
};

enum direction { LOWER_IS_BETTER, HIGHER_IS_BETTER, NEITHER_IS_BETTER };

struct figure_spec {
    const char *name;    /* in JSON, where a verdict can rest on it */
    const char *heading; /* in a table, with its unit */
    const char *noun;    /* in a sentence */
    enum direction direction;
    /* It is the cost of one op. A stall can multiply that, and storage that falls behind its load
     * can make it look small. */
    bool is_per_op;
};
extern const struct figure_spec figure_specs[FIGURE_COUNT];

/* A run gives the figure over `loads`, or else at `load`, or else at the run's own score. A round
 * has only one load. */
struct figure {
    enum figure_kind kind;
    const struct counts *loads;
    uint64_t load;
    const char *op; /* a kind of op; NULL for all */
};

/* NAN where the point lacks it. */
double figure_of_point(const struct point *point, const struct figure *figure);
/* NAN where a run or round lacks it. The caller frees the array. */
struct numbers figure_values(const struct group *group, const struct figure *figure);
/* Their plain mean. Rounds that lack the figure are left out; a run that does makes it NAN. */
double figure_mean(const struct group *group, const struct figure *figure);
/* Whether any point or slice of the group has the figure. */
bool figure_was_measured(const struct group *group, enum figure_kind kind);
