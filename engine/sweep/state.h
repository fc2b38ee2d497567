/* A sweep in progress, and its file. */
#pragma once

#include "engine/sweep/cell.h"
#include "engine/sweep/image.h"
#include "engine/sweep/matrix.h"
#include "engine/tuning/retune.h"
#include "reports/compare/stored_sweep.h"

/* What stands on the devices, and what is changed on the machine. */
struct bed {
    const struct variant *family; /* whose file system is built; NULL if none is */
    const char *mount_options;    /* with which that was last mounted */
    uint64_t build;               /* the number of the last one built */
    char *folder;                 /* of the variant that has its turn; otherwise NULL */
    struct tunings tuned;
    struct retune_locks locks;
};

struct sweep {
    const struct settings *settings; /* the user's, and once it is planned, `own` */
    struct settings own;             /* with those that it stored, or chose to fit its limits */
    struct strings notices;          /* for the command to show */
    const struct observer *observer;
    struct matrix matrix;
    struct result_folder output;
    struct image image;
    struct bed bed;
    struct strings chosen; /* the fingerprints of its devices */
    bool may_wipe;
    bool may_lengthen; /* its slices */
    uint64_t started_ns;
    uint64_t search_ns; /* each search's share of the time limit */
    json_object *state; /* sweep.json; docs/formats.md has its keys */
};

/* These two make `state`. The first needs the matrix. The second takes the folder's lock. */
void sweep_state_start(struct sweep *sweep);
bool sweep_state_load(struct sweep *sweep, const char *folder, struct error *error);
bool sweep_state_save(const struct sweep *sweep, const char *status, struct error *error);
/* Keeps the record that describes a variant of a sweep of slices, unless there is one. */
void sweep_state_describe(const struct sweep *sweep, const struct variant *variant,
                          const struct record *record);
/* Notes why a variant of a sweep of slices is left out, or with NULL that it is not. */
void sweep_state_leave_out(const struct sweep *sweep, const struct variant *variant,
                           const char *reason);
PRINTF_LIKE(3)
void sweep_warn(const struct sweep *sweep, const char *code, const char *format, ...);

/* Those of the devices that it is stored for, and of its image. */
struct strings sweep_fingerprints(const struct sweep *sweep);

struct cell sweep_cell(const struct sweep *sweep, const struct variant *variant, char *folder);
size_t sweep_cells_left(const struct sweep *sweep);
/* Of its time limit; INFINITY without one. */
double sweep_seconds_left(const struct sweep *sweep);

static inline bool sweep_takes_slices(const struct sweep *sweep)
{
    return sweep->settings->until_percent > 0;
}
