/* One variant's turn on one folder: an ordinary run or search, or the testbed for some slices. */
#pragma once

#include "engine/host/tunable.h"
#include "engine/run/session.h"

/* It borrows everything, and must outlive the session that is planned from it. */
struct cell {
    struct settings settings;    /* the sweep's, with the variant's I/O mode and a search's time */
    const char *workload_source; /* these two as the sweep stored them */
    bool built_in;
    char *folder, *label, *results_dir, *suffix;
    enum path_limit path_limit;
    struct tunings tuned; /* the values in force, of all that any variant sets */
};

/* Writes nothing. The caller frees the session either way. */
bool cell_plan(struct cell *cell, struct session *session, struct error *error);
/* For a session that has a record. */
void cell_annotate(const struct cell *cell, struct session *session);
bool cell_run(struct cell *cell, const struct observer *observer, struct error *error);
