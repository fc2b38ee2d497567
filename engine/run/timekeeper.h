/* Sees a crew through warm-up and window: timeline, progress, watchdog and the system's counters.
 */
#pragma once

#include "engine/run/crew.h"
#include "engine/run/rig.h"

/* Returns the measured point. */
json_object *timekeeper_run(struct rig *rig, const struct crew *crew,
                            const struct point_order *order, struct error *error);
