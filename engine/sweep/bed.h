/* Readying the storage and the machine for a variant's turn, and putting them back. */
#pragma once

#include "engine/sweep/state.h"

struct recipe bed_recipe(const struct sweep *sweep, const struct variant *variant,
                         const struct strings *devices, const char *mount_point);

/* Builds or mounts its file system unless that is there, and sets its tunables. The bed must hold
 * no other family's file system. The caller ends with bed_leave, either way. */
bool bed_enter(struct sweep *sweep, const struct variant *variant, struct error *error);
/* Restores the tunables, and unmounts if the next variant may need other options. Adds what that
 * unmounting cost to `flush`. */
bool bed_leave(struct sweep *sweep, const struct variant *variant, struct flush *flush,
               struct error *error);
/* Tears down the file system, unless it can serve `next`, which may be NULL. */
bool bed_make_way(struct sweep *sweep, const struct variant *next, struct error *error);

/* Whether a file system of the sweep's is still on its devices, as after a kill. */
bool bed_has_leftover(const struct sweep *sweep);
/* Appends the commands that tear that down, and runs them if `execute`. */
bool bed_clear(const struct sweep *sweep, bool execute, struct strings *commands,
               struct error *error);
