#include "engine/sweep/task_size.h"

#include "engine/run/measure.h"
#include "engine/sweep/cell.h"
#include "engine/sweep/variant_mount.h"

/* It gets half the time, so that what fits in it fits in every later point, noise or not. The
 * lowest load is usually the slowest. */
static bool try_variant(struct sweep *sweep, const struct variant *variant, uint64_t *bytes,
                        struct error *error)
{
    if (!variant_begin_turn(sweep, variant, error))
        return false;
    AUTO(cell) cell;
    const struct plan *plan = &cell.session.plan;
    if (!cell_plan(&cell, sweep, variant, NULL, error) ||
        !testbed_open(&cell.session.testbed, plan, sweep->observer, error))
        return false;
    const struct label title = label_of("choosing the size, %.60s", variant->label);
    const struct point_order order = {.workload = &plan->workload,
                                      .load = plan->options.loads.items[0],
                                      .runtime_ns = plan->options.runtime_ns / 2,
                                      .slicing = &(struct slicing){0},
                                      .title = title.text};
    AUTO(point) point = {0};
    if (!measure_point(&cell.session.testbed, &order, &point, error))
        return false;
    if (point.valid)
        *bytes = MIN(*bytes, point.dataset_bytes);
    return true;
}

/* A variant that fails here will fail again in its turn, which is where that is recorded. */
bool task_size_choose(struct sweep *sweep, struct error *error)
{
    uint64_t bytes = UINT64_MAX;
    EACH(variant, sweep->matrix.variants) {
        struct error failure = {0};
        try_variant(sweep, variant, &bytes, &failure);
        if (!variant_end_turn(sweep, variant, &(struct flush){0}, error) ||
            !variant_destroy_file_system(sweep, error))
            return false;
        if (failure.status == STATUS_SIGNAL)
            return fail_interrupted(error);
    }
    sweep->state.task_needs_size = false;
    if (bytes != UINT64_MAX)
        sweep_set_max_space(sweep, bytes);
    return true;
}
