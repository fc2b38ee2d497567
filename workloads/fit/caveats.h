/* What a trace could not show, and what its workload cannot express. */
#pragma once

#include "config/warning_list.h"
#include "workloads/fit/draft.h"

#define STRACE_ADVICE "strace -f -ttt -T -y -s 0 -o FILE"

/* A warning is of something that makes the figures wrong or incomplete. */
void caveats_list(const struct span *span, const struct groups *groups, struct drafts drafts,
                  struct strings *notes, struct warning_list *warnings);
