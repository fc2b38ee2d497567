/* The figures that a comparison shows of a variant, beside its verdict. */
#pragma once

#include "reports/compare/comparison.h"
#include "reports/judge/overlap.h"

/* Fills them in, once the variant has its judgement. `overlap` is that of the metric. For the
 * reference, both sides of the matchup are the same group. */
void profile_variant(struct compared_variant *variant, const struct matchup *matchup,
                     const struct overlap *overlap);
/* The loads at which every run of these groups has a point. The caller frees them. */
struct counts profile_shared_loads(struct groups groups);
