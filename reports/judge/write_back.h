/* Costs that come seconds after an op, and so fall outside a short slice. */
#pragma once

#include "reports/record/record.h"

/* The longest that the kernel may have put off writing what a run changed. */
double write_back_seconds(const struct record *run);
/* Appends each mount option and tunable that bears on write-back, and that only one of them has. */
void write_back_differences(const struct record *a, const struct record *b, struct strings *names);
