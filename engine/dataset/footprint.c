#include "engine/dataset/footprint.h"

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
    const struct component *own = &workload->components[owner.component];
    uint64_t index = (uint64_t)owner.instance * own->files.count + file;
    for (const struct component *earlier = workload->components; earlier < own; earlier++)
        index += (uint64_t)component_sets(earlier) * earlier->files.count;
    if (!footprint_covers(bits, index))
        atomic_fetch_or_explicit(&bits[index / 64], UINT64_C(1) << index % 64,
                                 memory_order_relaxed);
}
