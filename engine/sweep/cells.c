#include "engine/sweep/cells.h"

#include "engine/io/clock.h"
#include "engine/sweep/cell.h"
#include "engine/sweep/variant_mount.h"
#include "reports/record/loader.h"

/* Returns false only if the sweep cannot go on. */
static bool run_cell(struct sweep *sweep, size_t index, struct error *error)
{
    const struct matrix *matrix = &sweep->matrix;
    const struct variant *variant = matrix_variant_of(matrix, index);
    const bool needs_new_build = variant->family != sweep->mount.family ||
                                 (matrix->rebuilds && index % matrix->variants.count == 0);
    if (needs_new_build && !variant_destroy_file_system(sweep, error))
        return false;
    /* A cell that was cut short keeps its folder, and the new attempt gets another. */
    struct label suffix = label_of("cell-%zu", index + 1);
    for (unsigned attempt = 2;
         attempt < 1000 && !result_folder_check(sweep->output.path, suffix.text, IGNORED);
         attempt++)
        suffix = label_of("cell-%zu.%u", index + 1, attempt);
    observer_say(sweep->observer, "cell %zu/%zu: %s", index + 1, matrix->cells, variant->label);

    struct error failure = {0};
    const bool failed = !variant_begin_turn(sweep, variant, &failure) ||
                        !cell_run(sweep, variant, suffix.text, &failure);
    const bool interrupted = failed && failure.status == STATUS_SIGNAL;
    if (!interrupted) {
        struct sweep_cell *cell = &sweep->state.cells.items[index];
        free(cell->result);
        free(cell->error);
        cell->status = failed ? CELL_FAILED : CELL_DONE;
        cell->result = failed ? NULL : xstrdup(suffix.text);
        cell->error = failed ? xstrdup(failure.message) : NULL;
        if (failed)
            sweep->observer->notice(failure.message);
        else
            cell->build = sweep->mount.build;
    }
    if (!variant_end_turn(sweep, variant, &(struct flush){0}, error))
        return false;
    /* Whatever failed may have left the file system unfit for the next cell. */
    if (failed && !variant_destroy_file_system(sweep, error))
        return false;
    if (interrupted)
        return fail_interrupted(error);
    return sweep_state_save(sweep, error);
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
    EACH(cell, sweep->state.cells) {
        if (cell->status != CELL_DONE || !was_spoiled_by_pause(sweep, text_or(cell->result, "")))
            continue;
        cell->status = CELL_PENDING;
        strings_addf(&sweep->notices,
                     "aiload was paused during cell %td, so that cell will be measured again "
                     "[cell-repeated]",
                     cell - sweep->state.cells.items + 1);
    }
}

bool cells_run(struct sweep *sweep, struct error *error)
{
    double cell_s = 0;
    for (size_t index = 0; index < sweep->matrix.cells; index++) {
        const struct sweep_cell *cell = &sweep->state.cells.items[index];
        if (cell->status == CELL_DONE)
            continue;
        if (sweep->observer->should_stop())
            return fail_interrupted(error);
        /* Without the whole first repeat, some variant would be left out. */
        if (cell->repeat > 1 && cell_s > sweep_seconds_left(sweep)) {
            sweep->state.status = SWEEP_OUT_OF_TIME;
            return true;
        }
        const uint64_t started_ns = clock_now_ns();
        if (!run_cell(sweep, index, error))
            return false;
        cell_s = seconds_of(clock_now_ns() - started_ns);
    }
    sweep->state.status = SWEEP_COMPLETE;
    return true;
}
