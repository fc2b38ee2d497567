/* What lies beneath a verdict: the op kinds that moved, and what the drives were asked to do. */
#pragma once

#include "reports/compare/comparison.h"
#include "reports/judge/overlap.h"

/* Sets `why` and `drives` of a variant that has its other figures. `overlap` is the metric's. */
void why_explain(struct compared_variant *variant, const struct matchup *matchup,
                 const struct overlap *overlap);
