/* --fail-if-worse. */
#pragma once

#include "reports/compare/comparison.h"

/* True only if every variant is shown to be within the limit, in every figure that was judged.
 * Otherwise the status is the first of these that applies to any variant:
 *   STATUS_REFUSED    it is not like for like;
 *   STATUS_INVALID    it is worse, and shown to be past the limit;
 *   STATUS_UNDECIDED  neither is shown, or it has no result, or a part of its sweep failed. */
bool gate_passes(const struct comparison *comparison, double limit_percent, struct error *why);

/* Likewise for one variant, of which only the label, the judgement and the advice count. */
bool gate_passes_variant(const struct compared_variant *variant, const char *reference,
                         double limit_percent, struct error *why);
