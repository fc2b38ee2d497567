/* The order of a comparison's variants. Those that cannot be told apart share a rank. */
#pragma once

#include "reports/compare/comparison.h"

/* The variants have their verdicts, and are those of `groups` in order. */
void ranks_assign(struct compared_variants variants, struct groups groups,
                  struct question question);
