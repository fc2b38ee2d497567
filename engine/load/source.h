/* The sources of streams that have a mix of ops. trainer.h has those of training. */
#pragma once

#include "engine/load/stream.h"

/* For a component with a rate, an open loop: ops fall due on a schedule, whatever the storage does.
 * For one without, a closed loop: each op is due as the last completes. */
const struct source *source_for(const struct component *component);
