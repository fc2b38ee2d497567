/* A verdict as one plain sentence. */
#pragma once

#include "reports/compare/figure.h"

/* Gives each variant but the reference an "answer" and a "sentence". */
void answer_each_variant(json_object *comparison, enum compare_metric metric);
/* A percentage without its sign, to as many digits as mean anything. */
struct label answer_percent(double percent);
/* For a table: "3 to 4+". */
struct label answer_scores(json_object *variant);
