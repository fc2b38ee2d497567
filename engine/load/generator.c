#include "engine/load/generator.h"

/* The jobs of one node. */
struct share {
    struct crew_job *jobs;
    uint32_t count;
    uint32_t of_all; /* the jobs on every node */
    int node;
};

static void add_workers(struct crew *crew, const struct assignment *assignment,
                        const struct share *share, const struct budget *budget)
{
    const struct workload *workload = assignment->workload;
    const uint64_t jobs = share->count;
    const uint32_t count = (uint32_t)divide_up(budget->workers * jobs, share->of_all);
    const struct worker_spec spec = {
        .assignment = assignment,
        .stream_count = (uint32_t)divide_up(workload_streams(workload) * jobs, count),
        .most_threads = (uint32_t)ceil(budget->most_threads * (double)jobs / share->of_all / count),
        .node = share->node,
    };
    struct worker **workers = crew->workers + crew->count;
    crew->count += count;
    for (uint32_t i = 0; i < count; i++)
        workers[i] = worker_new(&spec);
    /* Dealing component by component gives each worker the same share of each. */
    uint32_t next = 0;
    for (uint32_t c = 0; c < workload->component_count; c++) {
        for (uint32_t j = 0; j < share->count; j++) {
            for (uint32_t instance = 0; instance < workload->components[c].instances; instance++) {
                worker_add_stream(
                    workers[next],
                    (struct stream_id){share->jobs[j].job, (uint16_t)c, (uint16_t)instance},
                    share->jobs[j].target);
                next = next + 1 < count ? next + 1 : 0;
            }
        }
    }
}

bool crew_launch(struct crew *crew, const struct assignment *assignment,
                 const struct crew_job *jobs, uint32_t job_count, const struct budget *budget,
                 struct error *error)
{
    const struct placement *placement = assignment->placement;
    const uint32_t shares = MAX(placement->count, 1);
    *crew = (struct crew){xcalloc(budget->workers + shares, sizeof(struct worker *)), 0};
    AUTO_FREE uint32_t *share_of_job = xcalloc(job_count, sizeof *share_of_job);
    AUTO_FREE struct crew_job *dealt = xcalloc(job_count, sizeof *dealt);
    placement_deal(placement, share_of_job, job_count);
    for (uint32_t i = 0; i < shares; i++) {
        struct share share = {dealt, 0, job_count,
                              placement->count ? placement->nodes[i] : NO_NODE};
        for (uint32_t j = 0; j < job_count; j++)
            if (share_of_job[j] == i)
                dealt[share.count++] = jobs[j];
        if (share.count)
            add_workers(crew, assignment, &share, budget);
    }
    for (uint32_t i = 0; i < crew->count; i++)
        if (!worker_launch(crew->workers[i], error))
            return false;
    return true;
}

void crew_begin(const struct crew *crew, const struct window *window)
{
    for (uint32_t i = 0; i < crew->count; i++)
        worker_begin(crew->workers[i], window);
}

void crew_cut(const struct crew *crew, uint64_t end_ns)
{
    for (uint32_t i = 0; i < crew->count; i++)
        worker_cut(crew->workers[i], end_ns);
}

bool crew_is_done(const struct crew *crew)
{
    for (uint32_t i = 0; i < crew->count; i++)
        if (!worker_is_done(crew->workers[i]))
            return false;
    return true;
}

void crew_collect(const struct crew *crew, struct tally *total)
{
    for (uint32_t i = 0; i < crew->count; i++)
        worker_collect(crew->workers[i], total);
}

void crew_free(struct crew *crew)
{
    crew_cut(crew, 0);
    for (uint32_t i = 0; i < crew->count; i++)
        worker_free(crew->workers[i]);
    free(crew->workers);
}
