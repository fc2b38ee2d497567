/* The findings on two variants that were measured in whole runs or searches. */
#pragma once

#include "reports/judge/finding.h"

/* The caller frees them. */
struct findings run_findings_of(const struct matchup *matchup);
