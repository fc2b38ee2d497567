/* What a comparison says only where it is of slices. */
#pragma once

#include "reports/compare/standing.h"

/* Adds to a variant that has its headline, and settles its verdict. */
void paired_judge(json_object *variant, struct groups groups, const struct group *group,
                  const struct question *question);
/* Adds "until", and warnings. */
void paired_sum_up(json_object *comparison, struct groups groups, const struct question *question);
