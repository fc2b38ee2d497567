/* Results side by side. Runs with the same label are repeats of one variant; the first is the
 * reference. Both functions fill a zeroed comparison, which the caller frees either way. */
#pragma once

#include "reports/compare/comparison.h"

/* There is at least one record. */
bool compare_records(struct comparison *comparison, struct records records,
                     struct question question, struct error *error);
/* Each record describes one variant, and gets a typical slice for its point. There are two or more,
 * and at least one round. `gate_percent` is NAN for a sweep without a gate. */
bool compare_rounds(struct comparison *comparison, struct records variants, struct rounds rounds,
                    struct question question, double gate_percent, struct error *error);
