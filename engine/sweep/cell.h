/* One cell of a sweep: an ordinary run of the sweep's ladder on one folder. */
#pragma once

#include "config/base/error.h"
#include "config/settings_table.h"
#include "engine/progress/observer.h"

struct cell {
    const struct settings *sweep;
    const char *workload_source; /* these two as the sweep stored them */
    bool built_in;
    char *folder, *label, *results_dir, *suffix;
    /* What cell_check found that the workload makes of --quick. */
    enum io_mode io;
    uint64_t dataset_per_job_bytes;
};

/* Checks the settings, and gives the bytes that the ladder's top needs. With `on_folder`, also
 * that it fits there. Writes nothing. */
bool cell_check(struct cell *cell, bool on_folder, double *needed_bytes, struct error *error);
/* `caution` goes into the result's warnings, and may be NULL. */
bool cell_run(struct cell *cell, const char *caution, const struct observer *observer,
              struct error *error);
