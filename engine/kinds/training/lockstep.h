/* Keeps the accelerators of all clients on the same step. A thread on each client tells the others
 * when its batches were complete, and every trainer works out the steps from the latest of those
 * times. So a message that takes a while delays no step, but only the reads that the step sets
 * free. */
#pragma once

#include "engine/kinds/training/trainer.h"

struct lockstep;

/* `trainer` is NULL on a client without accelerators, which takes part and holds nobody up. */
struct lockstep *lockstep_new(struct trainer *trainer, const struct training *training,
                              struct error *error);

/* Either all clients call this, or none does. Times are sent as distances from `origin_ns`. */
void lockstep_begin(struct lockstep *lockstep, uint64_t origin_ns);

/* Frees it, once all clients have called this and have heard the last news. */
void lockstep_end(struct lockstep *lockstep);
