/* The rules that make a point valid: those of its kinds of load, and then the common ones. */
#pragma once

#include "reports/measure/counted.h"
#include "reports/measure/limit.h"

/* What a rule observes. A rate and a number of samples must reach their limit, and the others must
 * not pass theirs. */
enum rule_subject {
    OF_NOTHING,
    OF_RATE,     /* percent of what was asked for */
    OF_SPREAD,   /* percentage points between rates */
    OF_FAILURES, /* a count */
    OF_LATENCY,  /* milliseconds */
    OF_WAIT,     /* seconds, of work that has fallen behind */
    OF_SAMPLES,  /* a count of what the other rules judge */
};

struct rule_outcome {
    char *rule;
    double observed, limit;
    double margin; /* to spare; negative if the rule failed */
    bool met;
    char *detail;
};
DECLARE_LIST(rule_outcomes, struct rule_outcome);
DECLARE_FIELDS(rule_outcome);

struct rule_spec {
    const char *name;
    enum rule_subject subject;
    enum limit blames; /* where failing it settles that; otherwise the evidence is weighed */
    /* Sets `observed`, `limit` and perhaps `detail`. False if the rule does not apply. */
    bool (*observe)(struct rule_outcome *outcome, const struct measurement *m);
    const char *wording; /* what stands before a rate; a format for a count and its plural */
    const char *brief;   /* what stands after either */
};

/* For a rule that only a later version knows, one whose subject is OF_NOTHING. */
const struct rule_spec *rule_spec_of(const struct rule_outcome *outcome);

/* Appends an outcome for each rule that applies. */
void rules_judge(const struct measurement *measurement, struct rule_outcomes *outcomes);

/* NULL if there is none of that rule. */
const struct rule_outcome *rules_find(struct rule_outcomes outcomes, const char *rule);
