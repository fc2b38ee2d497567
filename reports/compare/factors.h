/* What each axis of a sweep is worth, pooled over its other axes. */
#pragma once

#include "reports/compare/comparison.h"

/* The value that each variant has on each axis, as the tags AXIS=VALUE. */
struct variant_choices {
    const char *label;
    struct tags choices;
};
DECLARE_LIST(design, struct variant_choices);

/* For a comparison that has its variants, which are `groups`. `design` lists all that the sweep was
 * to measure, and its first has each axis's first value. */
void factors_find(struct comparison *comparison, struct groups groups, struct question question,
                  struct design design);

/* Of the variants in first place, the one that departs from the first values only where that is
 * shown to pay. NULL if the comparison supports no choice. */
const struct compared_variant *factors_choose_variant(const struct comparison *comparison,
                                                      struct design design);
