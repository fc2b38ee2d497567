/* Changing tunables so that they can always be changed back. The old values are in the sweep's
 * folder for as long as any new one is in force. */
#pragma once

#include "engine/host/tunable.h"

/* Has a link to the folder of each sweep that has such a file. A reboot empties it, as it resets
 * the tunables. */
#define TUNING_SWEEPS_DIR "/run/aiload-tuning"

/* While these are held, no other sweep can take our values for the machine's own. */
DECLARE_LIST(retune_locks, int);

/* Sets the tunings for the devices of `stack`. The caller ends with retune_restore and
 * retune_unlock, either way. */
bool retune_apply(const char *sweep_folder, struct tunings tunings, struct devices stack,
                  struct retune_locks *locks, struct error *error);
/* Appends the commands that would restore what the folder holds, and does so if `execute`. Values
 * from before a reboot, or for a device that has gone, are dropped; the latter with a comment. */
bool retune_restore(const char *sweep_folder, bool execute, struct strings *commands,
                    struct error *error);
/* The old values in the folder that are not in force now. None if the file cannot be trusted. */
struct knobs retune_changed(const char *sweep_folder);
void retune_unlock(struct retune_locks *locks);
