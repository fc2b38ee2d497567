/* Results side by side. Runs with the same label are repeats of one variant; the first is the
 * reference. docs/formats.md has a comparison's keys. */
#pragma once

#include "reports/compare/standing.h"

/* There is at least one record. */
json_object *compare_records(struct records records, const struct question *question,
                             struct error *error);
/* Each record describes one variant, and gets a typical slice for its point. There are two or more,
 * and at least one round. */
json_object *compare_rounds(struct records variants, struct rounds rounds,
                            const struct question *question, struct error *error);
