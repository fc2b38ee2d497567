/* A machine that slows or speeds up from run to run makes the later variant look different. */
#pragma once

#include "reports/judge/groups.h"

/* Both are changes in a figure's logarithm, and 0 where no drift shows. */
struct drift {
    double per_run;
    double
        between_sides; /* how much of the variant's difference from the reference it would make */
};

/* The trend that the runs of both sides share, in the order in which they started. Each list has a
 * value for each run of its group. */
struct drift drift_of(const struct group *reference, struct numbers reference_values,
                      const struct group *variant, struct numbers variant_values);
