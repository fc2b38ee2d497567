/* The observer of a datasheet's parts. It shows the whole sheet's progress, and stops a part whose
 * time is up. An observer has no context, so there is one for the process. */
#pragma once

#include "config/base/units.h"
#include "engine/progress/observer.h"

/* `outer` is the command's observer. The times are on the clock of clock_now_ns. */
void timekeeper_start(const struct observer *outer, uint64_t end_ns);
double timekeeper_seconds_left(void); /* of the whole sheet */
/* For measuring: stops at `cut_ns`, or when `outer` says so. `name` starts each line of progress.
 */
const struct observer *timekeeper_for_part(struct label name, uint64_t cut_ns);
/* For removing files, which goes on after Ctrl-C. */
const struct observer *timekeeper_for_cleaning(void);
