/* What a command asks of the engine. It starts as the user's settings say, and a search, a baseline
 * or a sweep then makes its own choices here, where they leave those settings alone. */
#pragma once

#include "config/settings_table.h"

/* What holds a run to the paths of those that it is compared with. */
enum path_limit {
    ANY_PATHS,
    UNSHARED_PATHS,   /* no shared ring */
    BUFFERED_PATHS,   /* those that buffered I/O would take */
    PATHS_OF_FORMAT_1 /* as in a result or sweep that names none: a ring for each thread */
};
extern const char *const path_limit_names[];

/* It borrows everything but the notices. The other members stand in for settings of their name. */
struct run_spec {
    const struct settings *settings;
    struct strings notices;     /* for the command to show, once the work is sure to start */
    enum path_limit path_limit; /* this one has no setting */
    enum command command;
    struct strings mounts;
    uint64_t warmup_ns, runtime_ns, dataset_per_job_bytes, streams;
    enum io_mode io;
    char *numa, *label, *results_dir, *suffix, *resume;
};

struct run_spec run_spec_of(const struct settings *settings);
/* The settings that would ask for the same, for storing or spelling out. All is borrowed. */
struct settings run_spec_as_settings(const struct run_spec *spec);
