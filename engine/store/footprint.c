#include "engine/store/footprint.h"

#include "workloads/load_kind.h"
#include "workloads/sequence.h"

/* Working out so many ops costs about as much as checking a file. */
#define OPS_WORTH_A_CHECK 100

footprint *footprints_of(struct footprints footprints, uint32_t job)
{
    return job < footprints.count ? footprints.items[job] : NULL;
}

void footprints_start(struct footprints *footprints, const struct workload *workload, uint32_t job)
{
    while (footprints->count <= job)
        *APPEND(*footprints) = NULL;
    free(footprints->items[job]);
    footprints->items[job] = xcalloc(divide_up(layout_job_files(workload), 64), sizeof(footprint));
}

void footprints_free(struct footprints *footprints)
{
    EACH(bits, *footprints)
        free(*bits);
    free(footprints->items);
    *footprints = (struct footprints){0};
}

void footprints_mark(struct footprints footprints, const struct workload *workload,
                     struct stream_id owner, uint32_t file)
{
    footprint *bits = footprints_of(footprints, owner.job);
    const uint64_t index = layout_file_index(workload, owner, file);
    if (!footprint_covers(bits, index))
        atomic_fetch_or_explicit(&bits[index / 64], UINT64_C(1) << index % 64,
                                 memory_order_relaxed);
}

static void foresee_stream(struct footprints footprints, const struct op_forecast *forecast,
                           struct stream_id id, uint64_t op_count)
{
    struct op_sequence sequence;
    sequence_start(&sequence, forecast->workload, id, forecast->seed, 1);
    sequence_vary_walk(&sequence, forecast->walk);
    for (uint64_t i = 0; i < op_count; i++) {
        const struct op op = sequence_next(&sequence);
        if (op_writes(op.kind) && !op_kinds[op.kind].is_scratch)
            footprints_mark(footprints, forecast->workload,
                            (struct stream_id){id.job, id.component, op.owner}, op.file);
    }
}

static void foresee_component(struct footprints footprints, const struct op_forecast *forecast,
                              struct stream_id id)
{
    const struct workload *workload = forecast->workload;
    const struct component *component = &workload->components[id.component];
    const uint32_t sets = MAX(component_sets(component), component->dealt_files);
    const double ops = seconds_of(forecast->duration_ns) * (double)component->ops_per_ks / 1000 + 2;
    /* A halt or a late start can stretch a point, and other jobs' streams write into a set that all
     * share. */
    const bool is_foreseeable =
        component->ops_per_ks && !workload_demands(workload).stretches_window &&
        component->files.sharing != SHARED_BY_ALL &&
        ops * component->instances < (double)OPS_WORTH_A_CHECK * sets * component->files.count;
    for (; id.instance < (is_foreseeable ? component->instances : sets); id.instance++) {
        if (is_foreseeable)
            foresee_stream(footprints, forecast, id, (uint64_t)ops);
        for (uint32_t file = 0; !is_foreseeable && file < component->files.count; file++)
            footprints_mark(footprints, workload, id, file);
    }
}

void footprints_foresee(struct footprints footprints, const struct op_forecast *forecast,
                        uint32_t job)
{
    for (uint16_t c = 0; footprints_of(footprints, job) && c < forecast->workload->component_count;
         c++)
        if (component_calls(&forecast->workload->components[c], IO_WRITE))
            foresee_component(footprints, forecast, (struct stream_id){job, c, 0});
}
