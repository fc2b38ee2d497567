/* How many accelerators the storage feeds, in a buyer's words. */
#pragma once

#include "reports/record/record.h"

/* Adds the "accelerator" and the "answer" to the "sizing" of a search that is complete.
 * `cause` is what stopped the search, in words. */
void answer_training(json_object *sizing, const struct record *record, const struct score *score,
                     const char *cause);
/* Likewise for a workload in which a job is one copy of a recorded program. */
void answer_copies(json_object *sizing, const struct score *score, const char *cause);
