#include "engine/sweep/cells.h"

#include "config/base/json.h"
#include "engine/io/clock.h"
#include "engine/sweep/bed.h"
#include "reports/record/load.h"

/* A cell that was cut short keeps its folder, and the new attempt gets another. */
static struct label free_suffix(const struct sweep *sweep, size_t index)
{
    struct label suffix = label_of("cell-%zu", index + 1);
    for (unsigned attempt = 2;
         attempt < 1000 && !result_folder_check(sweep->output.path, suffix.text, IGNORED);
         attempt++)
        suffix = label_of("cell-%zu.%u", index + 1, attempt);
    return suffix;
}

static bool measure(struct sweep *sweep, const struct variant *variant, char *suffix,
                    struct error *error)
{
    if (!bed_enter(sweep, variant, error))
        return false;
    struct cell cell = sweep_cell(sweep, variant, sweep->bed.folder);
    cell.results_dir = sweep->output.path;
    cell.suffix = suffix;
    return cell_run(&cell, sweep->observer, error);
}

/* Returns false only if the sweep cannot go on. */
static bool run_cell(struct sweep *sweep, size_t index, struct error *error)
{
    const struct variant *variant = matrix_variant_of(&sweep->matrix, index);
    json_object *entry = js_at(js_get(sweep->state, "cells"), index);
    struct label suffix = free_suffix(sweep, index);
    const bool starts_repeat = index % sweep->matrix.variants.count == 0;
    if (!bed_make_way(sweep, starts_repeat && matrix_rebuilds(&sweep->matrix) ? NULL : variant,
                      error))
        return false;
    observer_say(sweep->observer, "cell %zu/%zu: %s", index + 1, matrix_cells(&sweep->matrix),
                 variant->label);
    struct error outcome = {0};
    const bool done = measure(sweep, variant, suffix.text, &outcome);
    /* Whatever failed may have left the file system unfit for the next. */
    const bool can_go_on = bed_leave(sweep, variant, &(struct flush){0}, error) &&
                           (done || bed_make_way(sweep, NULL, error));
    if (!done && outcome.status == STATUS_SIGNAL)
        return can_go_on && fail_interrupted(error);
    js_set_text(entry, "status", done ? "done" : "failed");
    js_set_text(entry, "result", done ? suffix.text : NULL);
    js_set_text(entry, "error", done ? NULL : outcome.message);
    if (done && !variant->folder)
        js_set_count(entry, "build", sweep->bed.build);
    if (!done)
        sweep->observer->notice(outcome.message);
    return can_go_on && sweep_state_save(sweep, "running", error);
}

/* A failed op is a finding about the storage, which no pause explains and no retry may hide. */
static bool was_spoiled_by_pause(const struct sweep *sweep, const char *result)
{
    AUTO_FREE char *path = xasprintf("%s/%s", sweep->output.path, result);
    AUTO_RECORD struct record *record = record_load(path, NULL, IGNORED);
    if (!record || score_any_failed(record->points))
        return false;
    EACH(point, record->points)
        if (point_paused_seconds(point) > 0)
            return true;
    return false;
}

void cells_reopen_spoiled(struct sweep *sweep)
{
    JS_EACH(cell, js_get(sweep->state, "cells")) {
        if (!js_text_is(cell, "status", "done") ||
            !was_spoiled_by_pause(sweep, js_text_or(cell, "result", "")))
            continue;
        js_set_text(cell, "status", "pending");
        strings_addf(&sweep->notices,
                     "a pause spoiled cell %zu, so it is to be measured again [cell-repeated]",
                     cell_index + 1);
    }
}

bool cells_run(struct sweep *sweep, bool *finished, struct error *error)
{
    double cell_s = 0;
    *finished = false;
    JS_EACH(cell, js_get(sweep->state, "cells")) {
        if (js_text_is(cell, "status", "done"))
            continue;
        if (sweep->observer->should_stop())
            return fail_interrupted(error);
        /* Without the whole first repeat, some variant would be left out. */
        if (js_count(cell, "repeat") > 1 && cell_s > sweep_seconds_left(sweep))
            return true;
        const uint64_t started_ns = clock_now_ns();
        if (!run_cell(sweep, cell_index, error))
            return false;
        cell_s = seconds_of(clock_now_ns() - started_ns);
    }
    *finished = true;
    return true;
}
