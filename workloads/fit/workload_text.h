/* The workload file of a fit. It is made from numbers and fixed words alone, so nothing of the
 * application's can get into it. */
#pragma once

#include "workloads/fit/draft.h"

char *workload_text_of(struct drafts drafts, double seconds);
