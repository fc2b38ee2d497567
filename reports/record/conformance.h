/* The rehearsal rules of RUN_RULES.md. */
#pragma once

#include "reports/record/record.h"

struct conformance_rule {
    char *rule, *requirement;
    bool met;
    char *deviation;
};
DECLARE_LIST(conformance, struct conformance_rule);
DECLARE_FIELDS(conformance);

struct conformance conformance_judge(const struct record *record);
