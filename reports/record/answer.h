/* How many accelerators the storage feeds, in a buyer's words. */
#pragma once

#include "reports/record/record.h"

/* Adds the training figures, and the "answer", to the "sizing" of a search that is complete. */
void answer_training(json_object *sizing, const struct record *record, const struct score *score);
/* Likewise for a workload in which a job is one copy of a recorded program. */
void answer_copies(json_object *sizing, const struct score *score);
