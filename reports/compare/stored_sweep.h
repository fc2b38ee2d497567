/* A sweep's folder, as it is read. docs/formats.md has its files. */
#pragma once

#include "reports/compare/comparison.h"

#define SWEEP_FILE "sweep.json"
#define SWEEP_FORMAT 1

/* Those of its settings that bear on its comparison. */
struct sweep_method {
    enum compare_metric metric;
    double until_percent, fail_if_worse_percent; /* NAN where they were not given */
    double dataset_per_job_bytes;
    uint64_t image_bytes;
    char *io, *engine;
    struct strings devices;
};

struct sweep_variant {
    char *label, *io;
    char *error;         /* why a sweep of slices left it out */
    struct tags choices; /* its value on each axis; none in a sweep of version 0.1.0 */
    struct settings_to_use to_use;
};

struct stored_sweep {
    char *status, *error, *path_limit;
    struct sweep_method settings;
    DECLARE_LIST(sweep_variants, struct sweep_variant) variants;
    struct sweep_cells cells;
    struct load_choice load_choice;
    struct warning_list warnings;
    /* With --until, a record that describes each variant that was not left out, as far as the sweep
     * has come to them. */
    struct records descriptions;
};

/* The sweep's folder, resolved, if `path` is one or the sweep.json in it. Otherwise NULL, as for
 * a folder that holds a result as well. */
char *stored_sweep_folder(const char *path);
/* Its sweep.json, for a sweep that goes on. */
json_object *stored_sweep_read(const char *folder, struct error *error);
/* Fills a zeroed sweep, which the caller frees either way. */
bool stored_sweep_load(struct stored_sweep *sweep, const char *folder, struct error *error);
void stored_sweep_free(struct stored_sweep *sweep);

/* As its settings ask it. */
struct question stored_sweep_question(const struct stored_sweep *sweep);
/* The numbers of the variants that have slices in each round. The caller frees them. */
struct counts stored_sweep_sliced_variants(const struct stored_sweep *sweep);
/* Appends the results of the cells that are done, the reference's first. Refuses a sweep of slices.
 */
bool stored_sweep_results(struct stored_sweep *sweep, const char *folder, struct records *records,
                          struct error *error);

static inline bool stored_sweep_is_of_slices(const struct stored_sweep *sweep)
{
    return sweep->settings.until_percent > 0;
}
