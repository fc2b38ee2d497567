#include "engine/run/budget.h"

#include "engine/dataset/datafile.h"
#include "engine/run/stream.h"

/* One worker's quick ops run in a row; this keeps that row at most half busy. */
#define OPS_PER_S_OF_WORKER 33000
/* With AI_IMAGE, enough threads for a mean latency of over 2 ms. More start if there is room. */
#define STREAMS_PER_THREAD 16
#define THREADS_PER_WORKER 4
#define THREAD_BYTES (96 * KIB)
#define BASE_BYTES (24 * MIB)
#define SPARE_THREADS 4
#define SPARE_DESCRIPTORS 32
#define DESCRIPTORS_PER_POPULATOR 5

static uint32_t populating_threads(const struct resources *resources)
{
    const double wanted = fmin(fmax(16, 2 * resources->cpus), 128);
    const double room =
        fmin(resources->free_memory_bytes / 8 / DATAFILE_CHUNK_BYTES,
             (resources->descriptors - SPARE_DESCRIPTORS) / 2 / DESCRIPTORS_PER_POPULATOR);
    return (uint32_t)fmax(1, fmin(wanted, room));
}

struct budget budget_for(const struct plan *plan, const struct workload *workload, uint32_t jobs)
{
    const struct resources *resources = &plan->resources;
    const double streams = (double)workload_streams(workload) * jobs;
    const double ops_per_s = workload_ops_per_s(workload) * jobs;

    const double workers =
        fmin(streams, workload->thread_for_each_stream
                          ? streams
                          : ceil(fmin(ops_per_s / OPS_PER_S_OF_WORKER, resources->cpus)));
    const double seconds = seconds_of(plan->settings->warmup_ns + plan->settings->runtime_ns);
    const double worker_bytes = (double)tally_size(workload->component_count) +
                                seconds * workload->component_count * sizeof(struct second_tally);
    const double fixed_bytes =
        BASE_BYTES + streams * (sizeof(struct stream) + 16) + workers * worker_bytes;
    const double fixed_descriptors = SPARE_DESCRIPTORS + 2.0 * (double)plan->site_count +
                                     (double)workload_open_files(workload) * jobs;
    const double thread_bytes =
        (double)THREAD_BYTES + (double)buffer_footprint(workload_largest_transfer(workload));
    const double rings = plan->backend->attach ? 1 : 0;

    struct budget budget = {.workers = (uint32_t)workers,
                            .populating_threads = populating_threads(resources)};
    budget.least_threads =
        fmin(streams, fmax(THREADS_PER_WORKER * workers, ceil(streams / STREAMS_PER_THREAD)));
    budget.descriptors = fixed_descriptors + rings * budget.least_threads;
    budget.memory_bytes = fixed_bytes + thread_bytes * budget.least_threads;
    const double room = fmin((resources->free_memory_bytes - fixed_bytes) / 2 / thread_bytes,
                             (resources->descriptors - fixed_descriptors) / rings);
    budget.most_threads = floor(
        fmin(streams, fmax(budget.least_threads, fmin(room, resources->threads - SPARE_THREADS))));
    return budget;
}
