/* The one table of figures: the common ones, and then those of each kind of load. It feeds
 * summary.csv, Prometheus, history, comparisons and --metric. */
#pragma once

#include "config/choices.h"
#include "reports/measure/point.h"

/* The number of a row. */
enum figure_kind {
    FIGURE_VALID,
    FIGURE_OPS,
    FIGURE_REQUESTED_OPS,
    FIGURE_BYTES,
    FIGURE_READ_BYTES,
    FIGURE_WRITE_BYTES,
    FIGURE_RESPONSE_TIME,
    FIGURE_P50,
    FIGURE_P99,
    FIGURE_P999,
    FIGURE_MAX_LATENCY,
    FIGURE_ERRORS,
    FIGURE_CACHE_SHARE,
    FIGURE_FROM_SCHEDULE,
    /* A comparison works these out. */
    FIGURE_CPU,
    FIGURE_SCORE,
    FIGURE_RATE,
    FIGURE_STALLS,
    FIGURE_WRITE_BACK,
    FIGURE_DRIVE_IOPS,
    FIGURE_DRIVE_READ_IOPS,
    FIGURE_DRIVE_WRITE_IOPS,
    FIGURE_DRIVE_READ_BYTES,
    FIGURE_DRIVE_WRITE_BYTES,
    FIGURE_OVERALL_RESPONSE,
    FIGURE_FLUSH_SECONDS,
    FIGURE_FLUSH_BYTES,
    FIRST_FIGURE_OF_KINDS,
    MAX_FIGURES = 64
};

enum direction { LOWER_IS_BETTER, HIGHER_IS_BETTER, NEITHER_IS_BETTER };

/* A figure appears only where it has a name for that place. */
struct figure_spec {
    const char *name;    /* for --metric and in JSON, where a verdict can rest on it */
    const char *heading; /* in a table, with its unit */
    const char *noun;    /* in a sentence */
    const char *detail;  /* in a comparison's table of detail */
    const char *caption; /* of a comparison's chart of it against the load */
    const char *column;  /* in summary.csv, after the columns that summary.c fixes */
    const char *gauge, *statistic, *help; /* in Prometheus */
    double scale;                         /* to that gauge's unit; 0 for none */
    const char *key;                      /* its path in a stored point */
    size_t offset;                        /* in struct point, if it is a double there */
    enum direction direction;
    /* It is the cost of one op. A stall can multiply that, and storage that falls behind its load
     * can make it look small. */
    bool is_per_op;
    bool is_judged;        /* beside any metric, wherever it was measured; history lists it too */
    bool is_achieved_rate; /* it says how much of the load was held, as a score or a rate does */
    enum load_kind_id load_kind; /* filled in for a kind's figure */
};
extern struct figure_spec figure_specs[MAX_FIGURES];

/* Starts the row of a double in struct point_parts. */
#define KIND_FIGURE(member) .key = #member, .offset = offsetof(struct point, parts.member)

enum figure_kind figure_of_metric(enum compare_metric metric);
/* Whether it is about single ops of any kind, and so says nothing where those differ in size. */
static inline bool figure_needs_like_ops(enum figure_kind kind)
{
    return kind < FIRST_FIGURE_OF_KINDS && figure_specs[kind].is_per_op;
}

/* Whether a workload with these kinds of load has the figure. */
bool figure_applies(enum figure_kind kind, const bool *has);
/* NAN where the point does not hold it. */
double figure_in_point(enum figure_kind kind, const struct point *point);

/* Stored as an object, by their names. */
struct named_figure {
    char *name;
    double value;
};
DECLARE_LIST(named_figures, struct named_figure);
DECLARE_FIELDS(named_figures);
/* Leaves out a value that is NAN. */
void add_named_figure(struct named_figures *figures, enum figure_kind kind, double value);
