/* A weighted sum of several differences in one figure, each between two variants of its own. */
#pragma once

#include "reports/judge/contrast.h"
#include "reports/judge/matchup.h"

struct weighted_pair {
    struct matchup matchup;
    double weight; /* of the logarithm of its ratio */
};
DECLARE_LIST(weighted_pairs, struct weighted_pair);

/* Of the matchups' metric. Only the percentages and the reading are set. No variant is in two
 * pairs. There is no interval if any pair has none. */
struct contrast pooling_contrast(struct weighted_pairs pairs, double confidence);
