/* The results that are stored under some folders, oldest first. docs/formats.md has the keys. */
#pragma once

#include "config/tags.h"
#include "reports/history/trend.h"
#include "reports/measure/figure_specs.h"

struct history_entry {
    char *path, *suffix, *kind, *status, *started_utc, *label, *workload, *metric;
    struct tags tags;
    double score, overall_response_time_ms; /* NAN where its kind has none; a score may be 0 */
    bool at_least;
    /* For the report, and not stored: the score in words, and whether a rehearsal fell short of the
     * rules. */
    struct label scored;
    bool breaks_rules;
    bool is_a_task;               /* which has no score; `scored` then has its figures */
    bool is_in_series;            /* it is a run or a search, and no part of a sweep */
    struct named_figures figures; /* those of its kinds of load that are judged, at the score */
    struct tags answers;          /* of a datasheet: its headlines in words, by their labels */
    char *kernel, *file_system, *mount_options, *io;
    uint64_t warnings;
    struct strings warning_codes;
    struct changes changes; /* from the entry before */
    struct tags facts;      /* to find those by; not stored */
    char *method;           /* equal for results that were measured alike; not stored */
};

struct skipped_result {
    char *path, *reason;
};

struct history {
    char *kind, *notice;
    DECLARE_LIST(history_entries, struct history_entry) results;
    DECLARE_LIST(skipped_results, struct skipped_result) skipped;
    struct trends verdicts; /* the newest series first */
};
extern const struct field_table history_fields;
void history_free(struct history *history);

/* Each path is a folder to search, or a result. It refuses only one that does not exist. `history`
 * starts zeroed. */
bool history_gather(struct history *history, const struct strings *paths,
                    const struct strings *tag_filter, struct error *error);

/* Appends how the entry's system, method and tags differ from those of the one before. */
void history_find_changes(struct changes *changes, const struct history_entry *entry,
                          const struct history_entry *before);
