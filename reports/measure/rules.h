/* The rules that make a point valid. */
#pragma once

#include "reports/measure/tally.h"

/* An array of {rule, observed, limit, margin, met, detail}, one for each rule. */
json_object *rules_judge(const struct tally *tally, const struct workload *workload);

/* The part of a component's due ops that it achieved. */
double rules_fraction(const struct component_tally *component);

/* A sentence on one judged rule: what was observed, and how far that is from the limit. */
char *rules_describe(json_object *rule);
