/* A finished comparison: what its reports show and its gate reads. docs/formats.md says what each
 * member means. It points into no record. */
#pragma once

#include "reports/judge/differences.h"
#include "reports/judge/judge.h"
#include "reports/judge/scores.h"
#include "reports/judge/slice_findings.h"
#include "reports/measure/limit.h"

/* The metric, against the reference's. */
struct headline {
    struct contrast contrast;
    bool is_paired, settled; /* only a variant's slices, beside the reference's, can settle */
};

/* One more figure, at one load. It has no say in the verdict. */
struct detail {
    struct contrast contrast;
    uint64_t load;
    char *figure;
};
DECLARE_LIST(details, struct detail);

/* The mean over a variant's runs at one load. */
struct curve_point {
    uint64_t load;
    bool valid;
    double mean_ms, p99_ms;
    struct named_figures others; /* those that have a caption */
};
DECLARE_LIST(curve, struct curve_point);

/* What the drives beneath a variant did. NAN where none was counted. */
struct traffic {
    double load, iops, bytes_per_s, requests_per_op, bytes_per_op, request_bytes;
    double read_iops, read_bytes_per_s, read_request_bytes;
    double write_iops, write_bytes_per_s, write_request_bytes;
};

struct flush_summary {
    double seconds, bytes;
    enum verdict against_reference;
};
/* "more" for worse and "less" for better, of a flush or of stalls. */
extern const char *const excess_names[];

struct compared_variant {
    char *label;
    uint64_t runs, rounds; /* one of these is 0 */
    uint64_t rank, builds;
    bool published, system_unknown;

    struct judgement judgement;
    char *decided_by, *sentence, *advice;
    struct strings why;

    struct headline headline;
    struct counts loads; /* over which the headline is taken */
    struct numbers values;
    struct contrast score, overall_response_time_ms;
    struct score_range scores;
    bool scores_capped; /* searches stopped too early for their scores to be compared */
    struct traffic drives;
    struct curve curve;
    struct details details;

    /* Only with rounds. */
    uint64_t slices, missed_slices;
    bool keeps_missing, withheld, may_cost_more;
    struct contrast achieved;
    struct flush_summary flush;
    struct stalls stalls;
    struct strings write_back_settings;
};
DECLARE_LIST(compared_variants, struct compared_variant);

/* How far a sweep with --until has come. */
struct until {
    double percent, reached_percent;
    bool settled, awaits_stalls;
    uint64_t rounds; /* 0 in a comparison of runs */
    double slice_s, seconds, seconds_needed, long_slice_s;
};

/* A factor's effect where another axis has `value`, and where it has its first value. */
struct interaction {
    char *axis, *value, *against;
    double percent, percent_against;
};

/* One value of an axis, against that axis's first. The percentages are of the metric. */
struct factor {
    char *axis, *value, *against;
    uint64_t pairs; /* of variants, over which it is pooled */
    double percent, percent_low, percent_high;
    enum verdict verdict;
    char *sentence;
    DECLARE_LIST(interactions, struct interaction) interactions;
};
DECLARE_LIST(factors, struct factor);

/* How to take a variant into use. */
struct settings_to_use {
    char *variant, *fstab;
    struct strings commands;
};
DECLARE_FIELDS(settings_to_use);

/* How a sweep with --until and without --load came by its load. */
struct load_choice {
    uint64_t cap;       /* on its probes; 0 if the load was given */
    uint64_t cap_bytes; /* of the files at that load */
    enum limit capped_by;
    char *probed;          /* the label of the variant; NULL until the load is chosen */
    uint64_t carried;      /* the highest load that it held */
    enum limit stopped_by; /* what ended the probes */
    enum limit lowered_by; /* what kept the load below two thirds of that, if anything */
};
DECLARE_FIELDS(load_choice);

enum cell_status { CELL_PENDING, CELL_DONE, CELL_FAILED };
extern const char *const cell_status_names[];

/* One run or search of a sweep. */
struct sweep_cell {
    char *label, *result, *error, *options_in_effect;
    uint64_t repeat;
    uint64_t build; /* 0 if the sweep built no file system for it, or did not number them */
    enum cell_status status;
};
DECLARE_LIST(sweep_cells, struct sweep_cell);
DECLARE_FIELDS(sweep_cell);

struct comparison {
    char *kind, *notice, *metric_description, *business_metric;
    enum figure_kind metric;
    double headline_confidence; /* of every interval */
    struct counts valid_loads, shared_loads;
    struct warning_list warnings;
    struct differences differences;
    struct compared_variants variants; /* the reference first */
    struct until until;

    /* Only of a sweep. */
    char *method, *builds;
    struct factors factors;
    uint64_t axes; /* those with several values */
    double factor_confidence;
    struct settings_to_use to_use;
    struct load_choice load_choice;
    bool all_valid, all_done;
    struct sweep_cells cells;
    struct strings missing;    /* the labels of variants that have no result */
    bool has_failed;           /* in a cell or a slice */
    bool reference_is_missing; /* so that the next variant stands in for it */
};
extern const struct field_table comparison_fields;
void comparison_free(struct comparison *comparison);

/* Over the variants other than the reference. */
#define EACH_CHALLENGER(variant, comparison)                                                       \
    EACH(variant, (comparison)->variants)                                                          \
        if (variant != (comparison)->variants.items)

static inline const struct compared_variant *
comparison_reference(const struct comparison *comparison)
{
    return &comparison->variants.items[0];
}

static inline bool comparison_is_of_slices(const struct comparison *comparison)
{
    return comparison->until.rounds > 0;
}
