/* A workload that behaves like the application of a trace, and how far that can be trusted. */
#pragma once

#include "config/warning_list.h"
#include "workloads/fit/figures.h"

/* How the refusal starts when the workload's loader rejects what was fitted. */
#define FIT_TOO_LARGE "the program is past the limits of a workload"

struct fitted_group {
    char *name;
    uint64_t files, streams;
    double ops_per_s, bytes_per_s;
    double in_calls_share; /* of its tasks' time; NAN if the log has no durations */
};

struct fit {
    char *workload; /* the XML */
    double from_s, to_s, length_s;
    uint64_t lines, strange_lines;
    struct strings strange_examples;
    struct io_figures application, fitted;
    DECLARE_LIST(fitted_groups, struct fitted_group) groups;
    struct strings notes;
    struct warning_list warnings;
};
DECLARE_FIELDS(fit);

/* `fit` starts zeroed. */
bool fit_make(struct fit *fit, const struct trace *trace, struct span_choice choice,
              struct error *error);
