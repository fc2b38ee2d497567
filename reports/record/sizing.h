/* What a search means for someone sizing a server. */
#pragma once

#include "reports/record/record.h"

/* Says in the score what stopped the search and, if that is complete, fills the zeroed `sizing`. */
void sizing_derive(struct record *record);
