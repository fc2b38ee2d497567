/* A sweep in progress, and its file. */
#pragma once

#include "engine/sweep/image.h"
#include "engine/sweep/matrix.h"
#include "engine/tuning/retune.h"
#include "reports/compare/stored_sweep.h"
#include "reports/output/result_folder.h"

enum sweep_status {
    SWEEP_PLANNED,
    SWEEP_RUNNING,
    SWEEP_COMPLETE,
    SWEEP_OUT_OF_TIME,
    SWEEP_INTERRUPTED,
    SWEEP_FAILED
};

struct variant_state {
    char *label, *io, *shares_with;
    char *error; /* why a sweep of slices left it out */
    struct tags choices;
    struct settings_to_use to_use;
};

struct build_commands {
    char *label;
    struct strings lines;
};

struct tunable_change {
    char *variant, *name, *device, *from, *to;
};

/* What the sweep would do to the machine. */
struct dry_run {
    DECLARE_LIST(builds, struct build_commands) commands; /* for each variant */
    struct strings teardown_commands;
    DECLARE_LIST(tunable_changes, struct tunable_change) changes;
    double expected_seconds;
};
DECLARE_FIELDS(dry_run);

/* sweep.json, less its settings and the variants' descriptions. docs/formats.md has its keys. */
struct sweep_state {
    enum sweep_status status;
    enum path_limit path_limit;
    char *error, *sut_file, *sut_file_exact_bytes;
    DECLARE_LIST(variant_states, struct variant_state) variants;
    struct sweep_cells cells;
    struct warning_list warnings;
    bool may_lengthen; /* its slices */
    struct load_choice load_choice;
    bool task_needs_size;

    /* What the sweep began with. */
    struct sweep_workload {
        char *source;
        bool built_in;
    } workload;
    struct sweep_devices {
        struct strings fingerprints, lasting;
    } devices;
    struct mounts mounts;

    struct dry_run dry_run;
};

/* What stands on the devices, and what is changed on the machine. */
struct variant_mount {
    const struct variant *family; /* whose file system is built; NULL if none is */
    const char *options;          /* with which that was last mounted */
    uint64_t build;               /* the number of the last one built */
    char *folder;                 /* of the variant that has its turn; otherwise NULL */
    struct tunings tuned;         /* the values in force, of all that any variant sets */
    struct retune_locks locks;
};

struct sweep {
    struct settings *settings; /* the user's, with those that were stored or chosen for them */
    struct sweep_options options;
    bool takes_slices;
    struct run_options run; /* as the cells will use them */
    struct strings notices; /* for the command to show */
    const struct observer *observer;
    struct matrix matrix;
    struct result_folder output;
    struct image image;
    struct variant_mount mount;
    struct strings chosen; /* the fingerprints of its devices */
    double room_bytes;     /* on those devices */
    uint64_t started_ns;
    uint64_t search_ns; /* each search's share of the time limit */
    struct sweep_state state;
    json_object *tree; /* the whole file, with any keys that a later version added */
};

/* A new sweep's state follows from its matrix. */
void sweep_state_start(struct sweep *sweep);
/* Also takes the folder's lock. */
bool sweep_state_load(struct sweep *sweep, const char *folder, struct error *error);
/* Makes the settings of a loaded sweep from the stored ones and those `given` now. */
bool sweep_state_resume_settings(struct sweep *sweep, const struct settings *given,
                                 struct error *error);
/* Keeps the record that describes a variant of a sweep of slices, unless there is one. */
void sweep_state_describe(const struct sweep *sweep, size_t variant, const struct record *record);
char *sweep_state_format(const struct sweep *sweep);
bool sweep_state_save(const struct sweep *sweep, struct error *error);
void sweep_free(struct sweep *sweep);

size_t sweep_cells_left(const struct sweep *sweep);
/* Of its time limit; INFINITY without one. */
double sweep_seconds_left(const struct sweep *sweep);
/* 0 without one. */
double sweep_time_limit_s(const struct sweep *sweep);

/* For what a sweep chooses once it can measure. Its cells follow these, also after --resume. */
void sweep_set_load(struct sweep *sweep, uint32_t load);
/* Where the load sets the length of a window, the fewest slices together must come to one. */
void sweep_fit_slices(struct sweep *sweep, const struct workload *workload);
void sweep_set_max_space(struct sweep *sweep, uint64_t bytes);
