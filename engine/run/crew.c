#include "engine/run/crew.h"

bool crew_launch(struct crew *crew, const struct assignment *assignment,
                 const struct crew_job *jobs, uint32_t job_count, const struct budget *budget,
                 struct error *error)
{
    const struct workload *workload = assignment->workload;
    const uint32_t count = budget->workers;
    const struct worker_spec spec = {
        .assignment = assignment,
        .stream_count =
            (uint32_t)divide_up((uint64_t)workload_streams(workload) * job_count, MAX(count, 1)),
        .most_threads = (uint32_t)ceil(budget->most_threads / MAX(count, 1)),
    };
    *crew = (struct crew){xcalloc(count, sizeof(struct worker *)), count};
    for (uint32_t i = 0; i < count; i++)
        crew->workers[i] = worker_new(&spec);
    /* Dealing component by component gives each worker the same share of each. */
    uint32_t dealt = 0;
    for (uint32_t c = 0; c < workload->component_count; c++)
        for (const struct crew_job *job = jobs; job < jobs + job_count; job++)
            for (uint32_t instance = 0; instance < workload->components[c].instances; instance++)
                worker_add_stream(crew->workers[dealt++ % count],
                                  (struct stream_id){job->job, (uint16_t)c, (uint16_t)instance},
                                  job->target);
    for (uint32_t i = 0; i < count; i++)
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
