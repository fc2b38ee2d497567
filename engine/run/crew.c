#include "engine/run/crew.h"

/* The jobs of one node: every `stride`-th from `first`. */
struct share {
    const struct crew_job *jobs;
    uint32_t first, stride, end;
    int node;
};

static void add_workers(struct crew *crew, const struct assignment *assignment,
                        const struct share *share, const struct budget *budget)
{
    const struct workload *workload = assignment->workload;
    const uint64_t jobs = divide_up(share->end - share->first, share->stride);
    const uint32_t count = (uint32_t)divide_up(budget->workers * jobs, share->end);
    const struct worker_spec spec = {
        .assignment = assignment,
        .stream_count = (uint32_t)divide_up(workload_streams(workload) * jobs, count),
        .most_threads = (uint32_t)ceil(budget->most_threads * (double)jobs / share->end / count),
        .node = share->node,
    };
    struct worker **workers = crew->workers + crew->count;
    crew->count += count;
    for (uint32_t i = 0; i < count; i++)
        workers[i] = worker_new(&spec);
    /* Dealing component by component gives each worker the same share of each. */
    uint32_t next = 0;
    for (uint32_t c = 0; c < workload->component_count; c++) {
        for (uint32_t j = share->first; j < share->end; j += share->stride) {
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
    for (uint32_t i = 0; i < MIN(shares, job_count); i++)
        add_workers(crew, assignment,
                    &(struct share){jobs, i, shares, job_count,
                                    placement->count ? placement->nodes[i] : NO_NODE},
                    budget);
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

void crew_free(struct crew *crew)
{
    crew_cut(crew, 0);
    for (uint32_t i = 0; i < crew->count; i++)
        worker_free(crew->workers[i]);
    free(crew->workers);
}
