/* What a baseline's tests add up to. */
#pragma once

#include "reports/record/record.h"

/* Derives the record's "ceiling", marks slow members, and adds warnings of those. */
void ceiling_derive(struct record *record);

/* Of a mount: the fastest valid test that only reads or only writes, in sequential bytes a second
 * or, if `of_small_ops`, in random ops. NAN if there is none. */
double ceiling_best_rate(struct points tests, uint64_t read_percent, bool of_small_ops);
