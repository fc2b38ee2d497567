/* A result in a few lines and one small chart, as a datasheet shows it. */
#pragma once

#include "reports/formats/gauges.h"
#include "reports/record/record.h"

/* From this share of a raw limit on, a load counts as held back by the storage's throughput. */
#define NEAR_RAW_LIMIT_SHARE 0.75
/* Below this share, another setting has enough to gain to be worth a test. */
#define FAR_FROM_RAW_LIMIT_SHARE 0.6

struct brief_figure {
    char *name;  /* for programs, with its unit */
    char *label; /* for people */
    char *text;
    double value;
    double lowest, highest; /* of its repeats; NAN without any */
    bool at_least, estimated, lower_is_better;
    bool is_at_load; /* It depends on the load that was found. */
    bool is_headline;
};

struct brief_mark {
    double load, value;
    bool valid;
};

/* It has either gauges or marks. */
struct brief_chart {
    char *caption;
    struct gauges gauges;
    char *load_label, *value_label;
    DECLARE_LIST(brief_marks, struct brief_mark) marks;
    double limit; /* that a valid load keeps to; 0 for none */
};

struct brief {
    char *answer, *limited_by, *trust;
    bool is_doubtful; /* `trust` names something that may have spoiled the figures */
    DECLARE_LIST(brief_figures, struct brief_figure) figures;
    struct brief_chart chart;
};
DECLARE_FIELDS(brief);

/* Something that is worth changing, and how to find out what that would gain. */
struct suggestion {
    char *code, *change, *evidence;
    char *test; /* words that lead to the commands */
    struct strings commands;
};
DECLARE_LIST(suggestions, struct suggestion);
DECLARE_FIELDS(suggestion);

/* What the other parts of a datasheet add to one result. */
struct brief_context {
    double raw_read_bytes_per_s, raw_write_bytes_per_s; /* NAN without a baseline */
    uint64_t time_limit_ns;
    uint64_t max_space_bytes; /* 0 unless the user set a limit */
};

/* Copies `name`, `label` and `text`. The flags are the caller's to set, until the next call. */
struct brief_figure *brief_add_figure(struct brief *brief, const char *name, const char *label,
                                      double value, const char *text);
/* Leaves out a speed that is NAN. */
void brief_add_speed(struct brief *brief, const char *name, double bytes_per_s, bool is_reference);
/* Charts a figure of each load that a search tried. */
void brief_plot(struct brief *brief, const struct record *record, const char *label,
                double (*value)(const struct point *point));
/* For a task that full CPUs may have held back. */
void brief_doubt_busy_host(struct brief *brief);
/* Adds a sentence to one of a brief's texts, which may be NULL. */
PRINTF_LIKE(2) void brief_append(char **text, const char *format, ...);

/* Appends the command of a sweep. `variants` has the options that define those. */
void suggestion_add_sweep(struct suggestion *suggestion, const char *workload,
                          const struct brief_context *context, const struct strings *variants);
/* "here=/mnt/test", for --dir. */
char *suggestion_own_folder(const struct record *record);
