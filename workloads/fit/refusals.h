/* Traces from which no workload would keep the program's concurrency, rates and sizes. Each
 * function returns false, with the cause and the remedy, for such a trace. */
#pragma once

#include "workloads/fit/file_groups.h"

/* For I/O that the log does not show. */
bool refusals_check_trace(const struct trace *trace, struct error *error);
bool refusals_check_span(const struct span *span, const struct groups *groups, struct error *error);
