/* Running a matrix of variants, each provisioned afresh, and comparing them. */
#pragma once

#include "engine/sweep/image.h"
#include "engine/sweep/matrix.h"
#include "reports/output/store.h"

#define SWEEP_FILE "sweep.json"
#define SWEEP_FORMAT 1

struct sweep {
    struct settings *settings;
    const struct observer *observer;
    struct matrix matrix;
    struct store store;
    struct image image;
    struct strings chosen; /* the fingerprints of its devices */
    json_object *state;    /* sweep.json; docs/formats.md has its keys */
};

/* Takes up a stored sweep if the settings say so, and applies every guard. Changes nothing. */
bool sweep_plan(struct sweep *sweep, struct settings *settings, const struct observer *observer,
                struct error *error);
/* Runs the cells that are not done. A cell that fails is recorded, and the rest go on. */
bool sweep_execute(struct sweep *sweep, struct error *error);
void sweep_free(struct sweep *sweep);

size_t sweep_cells_left(const struct sweep *sweep);
