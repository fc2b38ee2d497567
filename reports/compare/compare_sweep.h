/* The comparison of a stored sweep, as far as it has come. */
#pragma once

#include "reports/compare/stored_sweep.h"

/* Fills a zeroed comparison, which the caller frees either way. It judges by `metric`, or by the
 * sweep's own if that is NULL. */
bool compare_sweep(struct comparison *comparison, const char *folder,
                   const enum compare_metric *metric, struct error *error);
