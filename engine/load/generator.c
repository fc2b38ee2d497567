#include "engine/load/generator.h"

#include "engine/load/source.h"

/* The jobs of one node. */
struct share {
    struct job_targets jobs;
    size_t of_all; /* the jobs on every node */
    int node;
};

static void add_paced_pools(struct generator *generator, const struct point_setup *setup,
                            const struct share *share)
{
    const struct workload *workload = setup->workload;
    const uint64_t jobs = share->jobs.count;
    const uint32_t count = (uint32_t)divide_up(setup->pools * jobs, share->of_all);
    const struct pool_spec spec = {
        .setup = setup,
        .stream_count = (uint32_t)divide_up(workload_paced_streams(workload) * jobs, count),
        .most_threads =
            (uint32_t)ceil(setup->most_threads * (double)jobs / (double)share->of_all / count),
        .node = share->node};
    const size_t first = generator->pools.count;
    for (uint32_t i = 0; i < count; i++)
        *APPEND(generator->pools) = pool_new(&spec);

    /* Dealing component by component gives each pool the same share of each. */
    size_t next = 0;
    for (uint16_t c = 0; c < workload->component_count; c++) {
        EACH(job, share->jobs) {
            for (uint16_t i = 0;
                 !workload->components[c].trains && i < workload->components[c].instances; i++) {
                struct stream *stream =
                    pool_add_stream(generator->pools.items[first + next++ % count],
                                    (struct stream_id){job->job, c, i}, job->target);
                stream->source = source_for(stream->component);
                sequence_start(&stream->sequence, workload, stream->id, setup->seed,
                               (uint32_t)setup->sharing.count);
                sequence_vary_walk(&stream->sequence, setup->walk);
            }
        }
    }
}

/* Every reader may have a call in flight, so each may have a thread. */
static void add_training_pools(struct generator *generator, const struct point_setup *setup,
                               const struct share *share)
{
    const struct component *readers = workload_readers(setup->workload);
    const uint16_t component = (uint16_t)(readers - setup->workload->components);
    const uint64_t jobs = share->jobs.count;
    const uint64_t count = MAX(divide_up(setup->training_pools * jobs, share->of_all), 1);
    const size_t first = generator->pools.count;
    for (size_t i = first; i < first + count; i++) {
        const uint32_t streams = (uint32_t)divide_up(readers->instances * jobs, count) + (i == 0);
        *APPEND(generator->pools) = pool_new(&(struct pool_spec){
            setup, streams, streams, trainer_lock(generator->trainer), share->node});
    }
    if (first == 0)
        trainer_add_stepper(generator->trainer,
                            pool_add_stream(generator->pools.items[0],
                                            (struct stream_id){.component = component}, NULL));
    uint32_t place = 0;
    size_t next = 0;
    EACH(job, share->jobs) {
        while (setup->sharing.items[place].job != job->job)
            place++;
        for (uint16_t i = 0; i < readers->instances; i++)
            trainer_add_reader(generator->trainer,
                               pool_add_stream(generator->pools.items[first + next++ % count],
                                               (struct stream_id){job->job, component, i},
                                               job->target),
                               place);
    }
}

bool generator_launch(struct generator *generator, const struct point_setup *setup,
                      struct job_targets jobs, struct error *error)
{
    const struct placement *placement = setup->placement;
    *generator = (struct generator){0};
    if (setup->workload->training.batch && jobs.count)
        generator->trainer = trainer_new(setup->workload, (uint32_t)jobs.count,
                                         setup->seed + setup->walk, (uint32_t)setup->sharing.count);
    AUTO_FREE uint32_t *share_of_job = xcalloc(jobs.count, sizeof *share_of_job);
    AUTO_FREE struct job_target *dealt = xcalloc(jobs.count, sizeof *dealt);
    placement_deal(placement, share_of_job, (uint32_t)jobs.count);
    for (uint32_t i = 0; i < MAX(placement->count, 1); i++) {
        struct share share = {
            {dealt, 0}, jobs.count, placement->count ? placement->nodes[i] : NO_NODE};
        for (size_t j = 0; j < jobs.count; j++)
            if (share_of_job[j] == i)
                dealt[share.jobs.count++] = jobs.items[j];
        if (share.jobs.count && generator->trainer)
            add_training_pools(generator, setup, &share);
        if (share.jobs.count && workload_is_paced(setup->workload))
            add_paced_pools(generator, setup, &share);
    }
    return ALL(EACH(pool, generator->pools), pool_launch(*pool, error));
}

void generator_begin(const struct generator *generator, const struct window *window)
{
    EACH(pool, generator->pools)
        pool_begin(*pool, window);
}

void generator_follow(const struct generator *generator, const struct window *window)
{
    EACH(pool, generator->pools)
        pool_follow(*pool, window);
}

void generator_stop(const struct generator *generator)
{
    EACH(pool, generator->pools)
        pool_stop(*pool);
}

bool generator_is_done(const struct generator *generator)
{
    return ALL(EACH(pool, generator->pools), pool_is_done(*pool));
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
    trainer_free(generator->trainer);
}
