/* What a running process mapped before the trace began, which no call in the log shows. */
#pragma once

#include "workloads/trace/trace.h"

/* Adds its mappings of data files under the root to the trace's totals. */
void mappings_note_existing(struct trace *trace, uint32_t pid);
