/* The rehearsal rules of RUN_RULES.md. */
#pragma once

#include "config/base/json.h"

/* An array of {rule, requirement, met, deviation}, one for each rule. */
json_object *conformance_judge(json_object *record);
