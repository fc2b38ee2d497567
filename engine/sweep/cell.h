/* One variant's turn on one folder: an ordinary run or search, or the testbed for some slices. */
#pragma once

#include "engine/run/session.h"
#include "engine/sweep/state.h"

struct cell {
    struct settings settings; /* These borrow from the sweep. */
    char *folder;
    struct session session;
};

/* Writes nothing. A variant whose file system is not built yet is planned as if it were. `suffix`
 * names its result in the sweep's folder, or is NULL. The caller frees the cell either way. */
bool cell_plan(struct cell *cell, const struct sweep *sweep, const struct variant *variant,
               char *suffix, struct error *error);
/* Adds to a cell's record what only the sweep knows. */
void cell_annotate(const struct sweep *sweep, struct record *record);
bool cell_run(const struct sweep *sweep, const struct variant *variant, char *suffix,
              struct error *error);
void cell_free(struct cell *cell);
