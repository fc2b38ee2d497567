/* Finding the tests in the baseline of a bucket. */
#pragma once

#include "reports/record/record.h"

#define OBJECTS_PER_FOLDER 1000 /* so that a LIST is one page */

/* The test of that pattern on the largest objects, or on the smallest. NULL unless it ran and is
 * valid. */
const struct point *object_test_at_end(const struct record *record, const char *pattern,
                                       bool of_largest);
