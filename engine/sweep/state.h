/* A sweep in progress, and its file. */
#pragma once

#include "engine/sweep/image.h"
#include "engine/sweep/matrix.h"
#include "reports/output/store.h"

#define SWEEP_FILE "sweep.json"
#define SWEEP_FORMAT 1

struct sweep {
    const struct settings *settings; /* the user's, or `resumed` */
    struct settings resumed;
    struct strings notices; /* for the command to show */
    const struct observer *observer;
    struct matrix matrix;
    struct store store;
    struct image image;
    struct strings chosen; /* the fingerprints of its devices */
    bool may_wipe;
    json_object *state; /* sweep.json; docs/formats.md has its keys */
};

/* These two make `state`. The first needs the matrix, and the second the folder to resume. */
void sweep_state_start(struct sweep *sweep);
bool sweep_state_load(struct sweep *sweep, struct error *error);
bool sweep_state_save(const struct sweep *sweep, const char *status, struct error *error);
size_t sweep_cells_left(const struct sweep *sweep);
