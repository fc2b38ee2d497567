/* A comparison's warnings: what makes it unfair, incomplete or not of the storage. */
#pragma once

#include "reports/judge/matchup.h"

void remarks_add(struct warning_list *warnings, struct groups groups, struct question question);
