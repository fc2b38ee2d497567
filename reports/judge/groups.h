/* The variants of a comparison. Runs with the same label are repeats of one. */
#pragma once

#include "reports/record/record.h"
#include "reports/record/rounds.h"

struct group {
    char *label;
    bool labelled;   /* by the user, so that more runs can join it */
    bool is_history; /* its runs are the earlier ones of a series, and the other side is the newest
                      */
    struct records runs;  /* borrowed; in a sweep with --until, one that only describes it */
    struct rounds rounds; /* borrowed; empty unless the sweep had --until */
    uint64_t variant;     /* the number that its slices have */
};

DECLARE_LIST(groups, struct group);

/* Refuses a baseline, and a result that is given twice. The caller frees `groups` either way. */
bool groups_make(struct groups *groups, struct records records, struct error *error);
/* Gives the groups their slices: the first group those with the lowest number, and so on. */
void groups_take_rounds(struct groups groups, struct rounds rounds);
void groups_free(struct groups *groups);

/* Over a group's own slices. */
#define EACH_SLICE(slice, group)                                                                   \
    EACH(slice##_round, (group)->rounds)                                                           \
        EACH(slice, slice##_round->slices)                                                         \
            if (slice->variant == (group)->variant)

size_t group_slices(const struct group *group);
/* Those in which it fell short of a rate. */
size_t group_missed_slices(const struct group *group);
size_t group_missed_rounds(const struct group *group);
/* Whether it fell short in most of its slices. */
bool group_keeps_missing(const struct group *group);
/* The slice with the median latency, among those that are valid or not as most are. */
const struct slice *group_typical_slice(const struct group *group);

bool group_is_published(const struct group *group);
bool group_is_of_searches(const struct group *group);
/* The name by which the user knows one of its runs: that of its folder, or else its path. */
const char *group_run_name(const struct group *group, const struct record *run);
