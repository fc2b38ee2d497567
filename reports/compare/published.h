/* The part of a comparison's report that sets a rehearsal beside a published result. */
#pragma once

#include "config/base/xml.h"
#include "reports/compare/comparison.h"

bool published_is_among(const struct comparison *comparison);
/* A published result is one run of another benchmark, so it is not ranked against just one other.
 */
bool published_leaves_a_ranking(const struct comparison *comparison);
/* Each variant's own score and response time, and the latencies at the loads that they share. */
void published_add_tables(xmlNode *section, const struct comparison *comparison);
