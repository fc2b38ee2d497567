/* What a baseline's tests add up to. */
#pragma once

#include "reports/record/record.h"

/* Derives the record's "ceiling", marks slow members, and adds warnings of those. */
void ceiling_derive(struct record *record);

/* Of a mount: the fastest valid test with that share of reads, or NULL. */
const struct point *ceiling_best_test(struct points tests, uint64_t read_percent, bool random);
