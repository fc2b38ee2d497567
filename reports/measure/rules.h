/* The rules that make a point valid, in one table. */
#pragma once

#include "reports/measure/limit.h"
#include "reports/measure/tally.h"
#include "workloads/kinds/training.h"

enum rule {
    RULE_UNKNOWN, /* from a later version */
    RULE_OVERALL_RATE,
    RULE_STREAM_RATE,
    RULE_BALANCE,
    RULE_UTILISATION,
    RULE_SUPPLY,
    RULE_ERRORS,
    RULE_DATA_SET,
    RULE_MAX_LATENCY,
    RULE_MAX_P99
};
/* What a rule observes. A rate must reach its limit, and the others must not pass theirs. */
enum rule_subject {
    OF_NOTHING,
    OF_RATE,     /* percent of what was asked for */
    OF_SPREAD,   /* percentage points between rates */
    OF_FAILURES, /* a count */
    OF_LATENCY,  /* milliseconds */
};

struct rule_outcome {
    enum rule rule;
    double observed, limit;
    double margin; /* to spare; negative if the rule failed */
    bool met;
    char *detail;
    char *name; /* as loaded, which tells of a rule that this version does not know */
};
DECLARE_LIST(rule_outcomes, struct rule_outcome);
DECLARE_FIELDS(rule_outcome);

struct rule_spec {
    const char *name;
    enum rule_subject subject;
    enum limit blames; /* where failing it settles that; otherwise the evidence is weighed */
    /* Sets `observed`, `limit` and perhaps `detail`. False if the rule does not apply. */
    bool (*observe)(struct rule_outcome *outcome, const struct tally *tally,
                    const struct workload *workload);
    const char *wording; /* what stands before a rate; a format for a count and its plural */
    const char *brief;   /* what stands after either */
    bool needs_schedule; /* it applies only where a component is paced */
};

extern const struct rule_spec rule_specs[];

/* Appends an outcome for each rule that applies. */
void rules_judge(const struct tally *tally, const struct workload *workload,
                 struct rule_outcomes *outcomes);
/* The part of a component's due ops that it achieved. */
double rules_fraction(const struct component_tally *component);
/* Whether accelerators were short of samples. */
bool rules_starved(struct rule_outcomes failed);

bool rules_include(struct rule_outcomes outcomes, enum rule rule);
