/* The variants of a comparison. Runs with the same label are repeats of one. */
#pragma once

#include "reports/record/record.h"

struct group {
    char *label;
    bool labelled;       /* by the user, so that more runs can join it */
    struct records runs; /* borrowed */
};

DECLARE_LIST(groups, struct group);

/* Refuses a baseline, and a result that is given twice. The caller frees `groups` either way. */
bool groups_make(struct groups *groups, struct records records, struct error *error);
void groups_free(struct groups *groups);
