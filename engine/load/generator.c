#include "engine/load/generator.h"

static void add_streams(struct generator *generator, const struct placement *placement,
                        struct job_sets jobs)
{
    AUTO_FREE uint32_t *share_of_job = xcalloc(jobs.count, sizeof *share_of_job);
    placement_deal(placement, share_of_job, (uint32_t)jobs.count);
    for (uint32_t i = 0; i < MAX(placement->count, 1); i++) {
        AUTO_FREE struct job_sets dealt = {0};
        for (size_t j = 0; j < jobs.count; j++)
            if (share_of_job[j] == i)
                *APPEND(dealt) = jobs.items[j];
        const struct node_share share = {dealt, placement->count ? placement->nodes[i] : NO_NODE};
        EACH(load, generator->loads)
            if (dealt.count && load->kind->add_streams)
                load->kind->add_streams(load, &share, &generator->pools);
    }
}

bool generator_launch(struct generator *generator, const struct point_setup *setup,
                      struct job_sets jobs, struct tally *tally, struct error *error)
{
    *generator = (struct generator){0};
    for (enum load_kind_id id = 0; id < LOAD_KIND_COUNT; id++) {
        const struct load_kind *kind = load_kinds[id];
        if (kind->row_for)
            kind = kind->row_for(setup->workload);
        if (!setup->workload->has[id] || (setup->is_probe && kind->skips_probes))
            continue;
        struct load *load = APPEND(generator->loads);
        *load = (struct load){.kind = kind, .setup = setup, .jobs = jobs, .tally = tally};
        if (kind->start && !kind->start(load, error))
            return false;
    }
    add_streams(generator, setup->placement, jobs);
    EACH(pool, generator->pools)
        if (!pool_launch(*pool, error))
            return false;
    return true;
}

void generator_begin(const struct generator *generator, const struct window *window)
{
    EACH(pool, generator->pools)
        pool_begin(*pool, window);
    EACH(load, generator->loads)
        if (load->kind->begin)
            load->kind->begin(load, window);
}

void generator_follow(const struct generator *generator, const struct window *window)
{
    EACH(pool, generator->pools)
        pool_follow(*pool, window);
    EACH(load, generator->loads)
        if (load->kind->follow)
            load->kind->follow(load, window);
}

void generator_stop(const struct generator *generator)
{
    EACH(pool, generator->pools)
        pool_stop(*pool);
    EACH(load, generator->loads)
        if (load->kind->stop)
            load->kind->stop(load);
}

bool generator_is_done(const struct generator *generator)
{
    EACH(pool, generator->pools)
        if (!pool_is_done(*pool))
            return false;
    return true;
}

void generator_collect(const struct generator *generator, struct tally *total)
{
    EACH(pool, generator->pools)
        pool_join(*pool);
    EACH(pool, generator->pools)
        pool_collect(*pool, total);
}

void generator_free(struct generator *generator)
{
    generator_stop(generator);
    EACH(pool, generator->pools)
        pool_join(*pool);
    EACH(pool, generator->pools)
        pool_free(*pool);
    free(generator->pools.items);
    EACH(load, generator->loads)
        if (load->kind->free)
            load->kind->free(load);
    free(generator->loads.items);
}
