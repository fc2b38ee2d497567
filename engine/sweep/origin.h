/* What a sweep began with: its workload, and its devices or mounts. Every cell is held to them,
 * in the first sitting and after --resume. They are kept in the sweep's state. */
#pragma once

#include "engine/sweep/state.h"

/* Before the stored settings are taken up: lets the user name the devices again, even by other
 * names, and checks a workload that is named again. */
bool origin_take_up(struct sweep *sweep, struct error *error);

/* Notes the origin of a new sweep, or checks that of a resumed one. Touches no device. */
bool origin_establish(struct sweep *sweep, struct error *error);

/* Refuses if the variant's folder is no longer on the file system that it began on. */
bool origin_check_folder(const struct sweep *sweep, const struct variant *variant,
                         struct error *error);
