/* Readying the storage and the machine for a variant's turn, and putting them back. */
#pragma once

#include "engine/sweep/state.h"

struct recipe variant_recipe(const struct sweep *sweep, const struct variant *variant,
                             const char *mount_point);

/* Builds or mounts the variant's file system unless that is there, and sets its tunables. The
 * devices must hold no other family's file system. The caller ends the turn, either way. */
bool variant_begin_turn(struct sweep *sweep, const struct variant *variant, struct error *error);
/* Restores the tunables, and unmounts if the next variant may need other options. Adds what that
 * unmounting cost to `flush`. */
bool variant_end_turn(struct sweep *sweep, const struct variant *variant, struct flush *flush,
                      struct error *error);
/* Unmounts the file system that the sweep has built, if any, and takes it apart. */
bool variant_destroy_file_system(struct sweep *sweep, struct error *error);

/* Appends the commands that take apart a file system of the sweep's that is still on its devices,
 * as after a kill, and runs them if `execute`. */
bool variant_tear_down(const struct sweep *sweep, bool execute, struct strings *commands,
                       struct error *error);
