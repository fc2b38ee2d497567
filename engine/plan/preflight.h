/* Whether a load fits this machine and its mounts. Nothing is written. */
#pragma once

#include "engine/dataset/dataset.h"
#include "engine/plan/plan.h"

/* Returns an array of {resource, where, needed, available, unit, fits, refusal} for the load,
 * or NULL for trouble that no smaller load would mend. */
json_object *preflight_own_needs(const struct plan *plan, uint32_t load, struct error *error);
/* The same for every client, who all call it together. */
json_object *preflight_needs(const struct plan *plan, uint32_t load, struct error *error);
/* Refuses with the first need that does not fit. */
bool preflight_verdict(json_object *needs, struct error *error);

/* The bytes that populating would still have to write. */
double preflight_missing_bytes(json_object *needs);

/* What the site says of direct I/O or, where it is silent, what a trial on the set shows. */
struct direct_io preflight_direct_io(const struct plan *plan, const struct site *site,
                                     const struct dataset *set);
/* Refuses direct I/O that the file system lacks or cannot align. */
bool preflight_check_direct(const struct plan *plan, const char *folder, struct direct_io direct,
                            struct error *error);
