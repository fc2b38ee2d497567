/* What a command asks of the engine. It starts as the user's settings say, and a search, a baseline
 * or a sweep then makes its own choices here, where they leave those settings alone. */
#pragma once

#include "config/settings_table.h"

/* It borrows everything but the notices. The other members stand in for settings of their name. */
struct run_spec {
    const struct settings *settings;
    struct strings notices; /* for the command to show, once the work is sure to start */
    enum command command;
    struct strings mounts;
    uint64_t warmup_ns, runtime_ns, dataset_per_job_bytes, streams;
    enum io_mode io;
    char *numa, *label, *results_dir, *suffix, *resume;
};

struct run_spec run_spec_of(const struct settings *settings);
/* The settings that would ask for the same, for storing or spelling out. All is borrowed. */
struct settings run_spec_as_settings(const struct run_spec *spec);
