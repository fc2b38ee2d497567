/* --fail-if-worse. */
#pragma once

#include "config/base/fields.h"

/* False, with STATUS_INVALID, if a variant is worse by more than `percent`. Without `strict`, that
 * goes by its mean, and one that cannot be compared fails too. With it, that goes by its interval,
 * and one that may be either side of the limit gives STATUS_UNDECIDED. */
bool gate_passes(json_object *comparison, double percent, bool strict, struct error *why);
/* For a stored sweep, whose comparison leaves out a variant that failed or was never run. */
bool gate_has_every_variant(json_object *comparison, bool strict, struct error *why);
