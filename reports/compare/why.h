/* What lies beneath a verdict: the op kinds that moved, and what the drives were asked to do. */
#pragma once

#include "reports/compare/standing.h"

/* Adds "why" and "drives" to a variant, from the points at `load`; 0 is each run's own score. */
void why_explain(json_object *variant, const struct group *reference, const struct group *group,
                 uint64_t load, const struct question *question);
