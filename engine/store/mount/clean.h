/* Removing data sets: the files that their manifests name, and nothing else. */
#pragma once

#include "engine/store/store.h"

/* Removes nothing if any set is in use. `only_set` may be NULL for all of them. */
bool clean_mounts(const struct strings *mounts, const char *only_set, struct clean_outcome *outcome,
                  struct error *error);

/* Appends what clean_mounts would leave, and removes nothing. Refuses while a set is in use. */
bool clean_find_foreign(const char *mount, struct strings *foreign, struct error *error);
