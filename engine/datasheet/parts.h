/* The parts of a datasheet, and how they share its time. */
#pragma once

#include "config/choices.h"

enum part_id {
    PART_RAW_LIMITS,
    PART_AI_JOBS,
    PART_LARGE_FILES,
    PART_SMALL_FILES,
    PART_CHECKPOINT,
    PART_MODEL_LOAD,
    PART_KV_CACHE,
    PART_COUNT
};

struct part {
    const char *name, *title;
    const char *command_name;
    enum command command;
    const char *workload;          /* NULL for the baseline */
    const char *bucket_workload;   /* if a bucket needs another */
    const char *why_not_on_bucket; /* NULL if it runs there */
    double weight;                 /* in sharing out the time */
    double least_s;                /* with less, it is left out */
};

/* In the order of the page. */
extern const struct part parts[PART_COUNT];
/* The order of measuring, in which each part can size itself by those before. */
extern const enum part_id part_turns[PART_COUNT];

const char *part_workload(const struct part *part, bool on_bucket);

struct allowance {
    double seconds;     /* to plan for; 0 if the part does not fit */
    double max_seconds; /* after which it is stopped */
};

/* For the part whose turn it is. `is_due` marks that one and those that are still to follow. What
 * a part leaves of its time thus goes to the later ones. */
struct allowance part_allowance(enum part_id id, const bool is_due[PART_COUNT], double left_s);
