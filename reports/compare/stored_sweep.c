#include "reports/compare/stored_sweep.h"

#include <libgen.h>

#include "config/base/json.h"
#include "config/limits.h"
#include "reports/record/loader.h"

static DEFINE_FIELDS(sweep_method, FIELDS(sweep_method, until_percent, fail_if_worse_percent),
                     FIELDS(sweep_method, dataset_per_job_bytes, image_bytes, io, engine, devices),
                     CHOICE(sweep_method, metric, compare_metric_names));
static DEFINE_FIELDS(sweep_variant, FIELDS(sweep_variant, label, io, error),
                     MAP(sweep_variant, choices, tag),
                     NESTED(sweep_variant, to_use, settings_to_use));
static DEFINE_FIELDS(stored_sweep, FIELDS(stored_sweep, status, error, path_limit),
                     INLINE(stored_sweep, warnings, warning_list),
                     NESTED(stored_sweep, settings, sweep_method),
                     LIST(stored_sweep, variants, sweep_variant),
                     LIST(stored_sweep, cells, sweep_cell),
                     NESTED(stored_sweep, load_choice, load_choice));

char *stored_sweep_folder(const char *path)
{
    AUTO_FREE char *result = xasprintf("%s/" RECORD_FILE, path);
    if (access(result, F_OK) == 0)
        return NULL;
    AUTO_FREE char *inside = xasprintf("%s/" SWEEP_FILE, path);
    AUTO_FREE char *file = realpath(is_folder(path) ? inside : path, NULL);
    return file && text_ends_with(file, "/" SWEEP_FILE) ? xstrdup(dirname(file)) : NULL;
}

json_object *stored_sweep_read(const char *folder, struct error *error)
{
    AUTO_FREE char *path = xasprintf("%s/" SWEEP_FILE, folder);
    AUTO_JSON json_object *state = js_read(path, MAX_RESULT_BYTES, error);
    if (js_count(state, "format") == SWEEP_FORMAT && js_text_is(state, "kind", "sweep"))
        return json_object_get(state);
    if (state)
        refuse(error, "not-a-sweep",
               "%s is not a sweep, or was made by a newer version of aiload; check the path, or "
               "upgrade",
               path);
    return NULL;
}

bool stored_sweep_load(struct stored_sweep *sweep, const char *folder, struct error *error)
{
    AUTO_JSON json_object *state = stored_sweep_read(folder, error);
    if (!state)
        return false;
    fields_load(&stored_sweep_fields, state, sweep);
    JS_EACH(variant, js_get(state, "variants")) {
        json_object *description = js_get(variant, "description");
        if (!js_text(variant, "error") &&
            json_object_is_type(js_get(description, "points"), json_type_array))
            *APPEND(sweep->descriptions) = record_adopt(js_copy(description));
    }
    return true;
}

void stored_sweep_free(struct stored_sweep *sweep)
{
    fields_free(&stored_sweep_fields, sweep);
    records_free(&sweep->descriptions);
    *sweep = (struct stored_sweep){0};
}

struct question stored_sweep_question(const struct stored_sweep *sweep)
{
    struct question question = {.metric = figure_of_metric(sweep->settings.metric),
                                .until_percent = fmax(0, sweep->settings.until_percent)};
    EACH(variant, sweep->variants)
        question.io_varies |= variant->io != NULL;
    return question;
}

struct counts stored_sweep_sliced_variants(const struct stored_sweep *sweep)
{
    struct counts numbers = {0};
    for (size_t i = 0; i < sweep->variants.count; i++)
        if (!sweep->variants.items[i].error)
            *APPEND(numbers) = i;
    return numbers;
}

/* Notes in each cell the mount options that took effect. */
static bool load_cells_of(const char *label, struct sweep_cells cells, const char *folder,
                          struct records *records, struct error *error)
{
    EACH(cell, cells) {
        if (cell->status != CELL_DONE || !text_equal(cell->label, label))
            continue;
        AUTO_FREE char *path = xasprintf("%s/%s", folder, text_or(cell->result, ""));
        struct record *record = record_load(path, NULL, error);
        if (!record)
            return false;
        *APPEND(*records) = record;
        free(cell->options_in_effect);
        cell->options_in_effect =
            record->host.mounts.count ? text_clone(record->host.mounts.items[0].options) : NULL;
    }
    return true;
}

bool stored_sweep_results(struct stored_sweep *sweep, const char *folder, struct records *records,
                          struct error *error)
{
    if (stored_sweep_is_of_slices(sweep))
        return refuse(error, "not-like-for-like",
                      "%s was measured with --until, so its variants can be compared only with "
                      "each other; give that sweep to compare by itself",
                      folder);
    const size_t before = records->count;
    size_t failed = 0;
    EACH(cell, sweep->cells) {
        failed += cell->status == CELL_FAILED;
        /* The first repeat has each variant once, in order. */
        if (cell->repeat == 1 && !load_cells_of(cell->label, sweep->cells, folder, records, error))
            return false;
    }
    if (records->count > before)
        return true;
    if (failed == sweep->cells.count)
        return fail(error, "every run of the sweep failed, so there is nothing to compare; the "
                           "cells of sweep.json have the errors");
    return refuse(error, "nothing-to-compare",
                  "no run of the sweep %s has finished, so there is nothing to compare; continue "
                  "it with aiload sweep --execute --resume",
                  folder);
}
