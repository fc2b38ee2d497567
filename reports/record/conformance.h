/* The rehearsal rules of RUN_RULES.md. */
#pragma once

#include "reports/record/record.h"

/* An array of {rule, requirement, met, deviation}, one for each rule. */
json_object *conformance_judge(const struct record *record);
