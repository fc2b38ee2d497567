#include "engine/load/generator.h"

/* The jobs of one node. */
struct share {
    struct generator_job *jobs;
    uint32_t count;
    uint32_t of_all; /* the jobs on every node */
    int node;
};

static void add_pools(struct generator *generator, const struct point_setup *setup,
                      const struct share *share)
{
    const struct workload *workload = setup->workload;
    const uint64_t jobs = share->count;
    const uint32_t count = (uint32_t)divide_up(setup->pools * jobs, share->of_all);
    const struct pool_spec spec = {
        .setup = setup,
        .stream_count = (uint32_t)divide_up(workload_streams(workload) * jobs, count),
        .most_threads = (uint32_t)ceil(setup->most_threads * (double)jobs / share->of_all / count),
        .node = share->node};
    struct pool **pools = generator->pools + generator->count;
    generator->count += count;
    for (uint32_t i = 0; i < count; i++)
        pools[i] = pool_new(&spec);
    /* Dealing component by component gives each pool the same share of each. */
    uint32_t next = 0;
    for (uint32_t c = 0; c < workload->component_count; c++) {
        for (uint32_t j = 0; j < share->count; j++) {
            for (uint32_t instance = 0; instance < workload->components[c].instances; instance++) {
                pool_add_stream(
                    pools[next],
                    (struct stream_id){share->jobs[j].job, (uint16_t)c, (uint16_t)instance},
                    share->jobs[j].target);
                next = next + 1 < count ? next + 1 : 0;
            }
        }
    }
}

bool generator_launch(struct generator *generator, const struct point_setup *setup,
                      const struct generator_job *jobs, uint32_t job_count, struct error *error)
{
    const struct placement *placement = setup->placement;
    const uint32_t shares = MAX(placement->count, 1);
    *generator = (struct generator){xcalloc(setup->pools + shares, sizeof(struct pool *)), 0};
    AUTO_FREE uint32_t *share_of_job = xcalloc(job_count, sizeof *share_of_job);
    AUTO_FREE struct generator_job *dealt = xcalloc(job_count, sizeof *dealt);
    placement_deal(placement, share_of_job, job_count);
    for (uint32_t i = 0; i < shares; i++) {
        struct share share = {dealt, 0, job_count,
                              placement->count ? placement->nodes[i] : NO_NODE};
        for (uint32_t j = 0; j < job_count; j++)
            if (share_of_job[j] == i)
                dealt[share.count++] = jobs[j];
        if (share.count)
            add_pools(generator, setup, &share);
    }
    return ALL(for (uint32_t i = 0; i < generator->count; i++),
               pool_launch(generator->pools[i], error));
}

void generator_begin(const struct generator *generator, const struct window *window)
{
    for (uint32_t i = 0; i < generator->count; i++)
        pool_begin(generator->pools[i], window);
}

void generator_cut(const struct generator *generator, uint64_t end_ns)
{
    for (uint32_t i = 0; i < generator->count; i++)
        pool_cut(generator->pools[i], end_ns);
}

bool generator_is_done(const struct generator *generator)
{
    return ALL(for (uint32_t i = 0; i < generator->count; i++), pool_is_done(generator->pools[i]));
}

void generator_collect(const struct generator *generator, struct tally *total)
{
    for (uint32_t i = 0; i < generator->count; i++)
        pool_collect(generator->pools[i], total);
}

void generator_free(struct generator *generator)
{
    generator_cut(generator, 0);
    for (uint32_t i = 0; i < generator->count; i++)
        pool_free(generator->pools[i]);
    free(generator->pools);
}
