/* What a sweep began with: its workload, and its devices or mounts. Every cell is held to them,
 * also after --resume. They are kept in the sweep's state. */
#pragma once

#include "engine/sweep/state.h"

/* For a loaded sweep: refuses a workload that is `named` again and differs. That may be NULL. */
bool identity_check_workload(struct sweep *sweep, const char *named, struct error *error);
/* Notes what a new sweep begins with, or checks that of a resumed one. Touches no device. */
bool identity_establish(struct sweep *sweep, struct error *error);
/* Refuses if the variant's folder is no longer on the file system that it began on. */
bool identity_check_folder(const struct sweep *sweep, const struct variant *variant,
                           struct error *error);
/* All the devices that the sweep will measure on. The caller frees them. */
struct devices identity_stack(const struct sweep *sweep);
