/* A baseline, as a datasheet shows it and holds its other parts against it. */
#pragma once

#include "reports/sections/brief.h"

/* In large transfers, on a mount or a bucket. NAN where no such test was valid. */
double raw_read_bytes_per_s(const struct record *baseline);
double raw_write_bytes_per_s(const struct record *baseline);

/* All but the doubts that its warnings raise. */
void raw_limits_abridge(struct brief *brief, const struct record *baseline);
