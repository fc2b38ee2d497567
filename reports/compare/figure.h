/* One number from each run of a variant, or from each of its rounds. */
#pragma once

#include "config/settings_table.h"
#include "reports/compare/groups.h"

enum direction { LOWER_IS_BETTER, HIGHER_IS_BETTER, NEITHER_IS_BETTER };

/* Figures beside those of enum compare_metric. */
enum {
    CACHE_SHARE = METRIC_UTILISATION + 1,
    CHECKPOINT,
    RESTORE,
    GOODPUT,
    OPS,
    DRIVE_IOPS, /* these are sums over the drives */
    DRIVE_READ_IOPS,
    DRIVE_WRITE_IOPS,
    DRIVE_READ_BYTES,
    DRIVE_WRITE_BYTES,
    OVERALL_RESPONSE, /* only a run has this */
    ACHIEVED,         /* and only a slice these */
    FLUSH_SECONDS,
    FLUSH_BYTES
};

/* In a run: of its score, over `loads`, of its point at `load` or, if that is 0, at its score. */
struct figure {
    unsigned what;
    enum direction direction;
    uint64_t load;
    const char *op; /* a kind; NULL for all */
    const struct counts *loads;
};

/* An op's latency or CPU time, which one stall can multiply. */
static inline bool figure_is_time(const struct figure *figure)
{
    return figure->what < METRIC_SCORE;
}

struct metric_spec {
    const char *heading, *noun;
    const char *better, *worse;
    enum direction direction;
};
extern const struct metric_spec metric_specs[];

/* NAN where one lacks it. The caller frees the array. */
struct numbers figure_values(const struct group *group, const struct figure *figure);
/* Their plain mean. Rounds that lack the figure are left out; a run that does makes it NAN. */
double figure_mean(const struct group *group, const struct figure *figure);
