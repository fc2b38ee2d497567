#include "engine/plan/budget.h"

#include "engine/io/thread.h"
#include "engine/load/issue.h"

/* One pool's quick ops run in a row; this keeps that row at most half busy. */
#define OPS_PER_S_OF_POOL 33000
/* A lane takes 3 to 5 us for each transfer, so with this many streams that never pause it keeps up
 * with drives that answer in 40 us. */
#define STREAMS_PER_LANE 8
/* With AI_IMAGE, enough threads for a mean latency of over 2 ms. More start if there is room. */
#define STREAMS_PER_THREAD 16
/* One serving, and the watches behind it. */
#define THREADS_PER_POOL 4
/* With TLS, one stream from a fast server can take half a CPU. */
#define STREAMS_PER_LOOP 2
#define DESCRIPTORS_PER_LOOP 8
/* Idle connections stay open, to each of several endpoints. */
#define CONNECTIONS_PER_REQUEST 2
/* Allowances: the stack that a thread touches with its ring, and the program with its libraries. */
#define THREAD_BYTES (96 * KIB)
#define BASE_BYTES (24 * MIB)
/* The main thread, the supervisor, the sampler and a monitor. */
#define SPARE_THREADS 4
/* For the result, the timeline, the counters and MPI; and for the folders, ledger and file that a
 * populating thread holds. */
#define SPARE_DESCRIPTORS 32
#define DESCRIPTORS_PER_POPULATOR 5

static double thread_address_bytes(size_t buffer_bytes)
{
    return (double)(THREAD_STACK_BYTES + THREAD_BYTES + buffer_address_bytes(buffer_bytes, true));
}

static uint32_t populating_threads(const struct resources *resources)
{
    const double wanted = fmin(fmax(16, 2 * resources->cpus), 128);
    double room = resources->free_memory_bytes / 8 / POPULATE_CHUNK_BYTES;
    room = fmin(room, (resources->descriptors - SPARE_DESCRIPTORS) / 2 / DESCRIPTORS_PER_POPULATOR);
    room = fmin(room, (resources->free_address_bytes - BASE_BYTES) / 2 /
                          thread_address_bytes(POPULATE_CHUNK_BYTES));
    return (uint32_t)fmax(1, fmin(wanted, room));
}

/* Of the kinds and sizes of op in the workload; 0 where no mount shares a ring. */
static double share_for_lanes(const struct plan *plan, const struct workload *workload)
{
    double ops = 0;
    double suited = 0;
    EACH_COMPONENT(component, workload) {
        ops += component->op_count;
        EACH_OP(op, component)
            suited += op_suits_shared_ring(op);
    }
    for (size_t i = 0; i < plan->site_count; i++)
        if (plan->sites[i].capabilities.shares_ring)
            return suited / ops;
    return 0;
}

/* A stream that may never be idle, and needs a thread for some ops, is best off with its own. Lanes
 * alone take half the CPUs at most: each one more makes all batches smaller, and the completions'
 * interrupts need the rest. */
static struct budget count_pools(const struct plan *plan, const struct workload *workload,
                                 double streams, double dedicated, double ops_per_s)
{
    const double share = share_for_lanes(plan, workload);
    const bool shares = workload->thread_for_each_stream ? share == 1 : share > 0;
    const double cpus = ceil(plan->resources.cpus / (share == 1 ? 2 : 1));
    const double eager_pools = shares ? fmin(ceil(streams / STREAMS_PER_LANE), cpus) : streams;
    const double nodes = MAX(plan->placement.count, 1);
    struct budget budget = {
        .pools = (uint32_t)fmin(streams, workload->thread_for_each_stream
                                             ? eager_pools
                                             : fmin(ceil(ops_per_s / OPS_PER_S_OF_POOL), cpus)),
        .dedicated_pools = (uint32_t)fmin(
            dedicated, fmax(nodes, shares ? fmin(ceil(dedicated / STREAMS_PER_LANE), cpus) : 1))};
    /* Each node rounds its share of the pools up. */
    budget.lanes = shares ? budget.pools + budget.dedicated_pools + 2 * ((uint32_t)nodes - 1) : 0;
    return budget;
}

static double requests_at_once(const struct exchanger *exchanger, const struct workload *workload)
{
    double requests = workload_demands(workload).side.bytes ? exchanger->parts_at_once : 0;
    EACH_COMPONENT(component, workload) {
        const uint64_t ranges =
            divide_up(file_set_largest(&component->files), exchanger->range_bytes);
        const bool in_parts =
            component->reads_whole_files || component_uses(component, OP_READ_FILE);
        requests +=
            component->instances * (in_parts ? fmin((double)ranges, exchanger->parts_at_once) : 1);
    }
    return requests;
}

/* Each pool is one event loop. */
static struct budget budget_of_exchanges(const struct plan *plan, const struct workload *workload,
                                         uint32_t jobs)
{
    const struct exchanger *exchanger = plan->path_choice.backend->exchanger;
    const struct demands demands = workload_demands(workload);
    const double cpus = ceil(plan->resources.cpus);
    const double requests = requests_at_once(exchanger, workload) * jobs;
    struct budget budget = {
        .pools =
            (uint32_t)fmin(cpus, ceil((double)demands.pooled_streams * jobs / STREAMS_PER_LOOP)),
        .dedicated_pools =
            (uint32_t)fmin(cpus, ceil((double)demands.dedicated_streams * jobs / STREAMS_PER_LOOP)),
        .populating_threads = (uint32_t)fmin(cpus, populating_threads(&plan->resources))};
    /* One more renews the lease on the prefix. */
    budget.other_threads = budget.pools + budget.dedicated_pools + (demands.side.bytes ? jobs : 0) +
                           (demands.is_a_task ? demands.dedicated_streams * jobs : 0) + 1;
    budget.descriptors = SPARE_DESCRIPTORS + DESCRIPTORS_PER_LOOP * budget.other_threads +
                         CONNECTIONS_PER_REQUEST * requests;
    budget.memory_bytes =
        BASE_BYTES + requests * exchanger->request_memory_bytes +
        budget.other_threads * (double)(THREAD_BYTES + tally_size(workload->component_count));
    budget.address_bytes = budget.memory_bytes + budget.other_threads * THREAD_STACK_BYTES;
    return budget;
}

struct budget budget_for(const struct plan *plan, const struct workload *workload, uint32_t jobs)
{
    if (plan->path_choice.backend->exchanger)
        return budget_of_exchanges(plan, workload, jobs);
    const struct resources *resources = &plan->resources;
    const struct demands demands = workload_demands(workload);
    const double streams = (double)demands.pooled_streams * jobs;
    const double dedicated = (double)demands.dedicated_streams * jobs;
    const double side_threads = demands.side.bytes ? jobs : 0;
    struct budget budget =
        count_pools(plan, workload, streams, dedicated, workload_ops_per_s(workload) * jobs);
    const double own_threads = dedicated + side_threads + (dedicated > 0) + demands.helper_threads;
    const bool is_direct = plan->options.io == IO_DIRECT;
    const double thread_bytes =
        (double)THREAD_BYTES +
        (double)buffer_footprint(workload_largest_transfer(workload), is_direct);
    const double rings = plan->path_choice.backend->attach ? 1 : 0;
    const double seconds = seconds_of(plan_warmup(plan).max_ns + plan->options.runtime_ns);
    const double pool_bytes = (double)tally_size(workload->component_count) +
                              seconds * workload->component_count * sizeof(struct second_tally);
    const double fixed_bytes =
        BASE_BYTES + (streams + dedicated) * (sizeof(struct stream) + 16) +
        (budget.pools + budget.dedicated_pools) * pool_bytes + dedicated * thread_bytes +
        side_threads *
            (double)(THREAD_BYTES + buffer_footprint(demands.side.transfer_bytes, is_direct));
    const double set_descriptors =
        resources->descriptors >= AMPLE_DESCRIPTORS ? 2 + MAX_FOLDER_COPIES : 2;
    const double fixed_descriptors =
        SPARE_DESCRIPTORS + set_descriptors * (double)plan->site_count +
        (double)workload_open_files(workload) * jobs + side_threads +
        (demands.load_is_a_rate ? own_threads : 0) + rings * own_threads + 2.0 * budget.lanes;

    budget.other_threads = own_threads + budget.lanes;
    budget.populating_threads = populating_threads(resources);
    budget.lane_bytes =
        (fmin(resources->free_memory_bytes, resources->free_address_bytes / 2) - fixed_bytes) / 4 /
        MAX(budget.lanes, 1);
    budget.min_threads =
        fmin(streams, fmax(THREADS_PER_POOL * budget.pools, ceil(streams / STREAMS_PER_THREAD)));
    budget.descriptors = fixed_descriptors + rings * budget.min_threads;
    budget.memory_bytes = fixed_bytes + thread_bytes * budget.min_threads;
    const double address_bytes = thread_address_bytes(issuer_buffer_bytes(workload));
    budget.address_bytes = fixed_bytes + fmax(address_bytes * (budget.min_threads + own_threads),
                                              thread_address_bytes(POPULATE_CHUNK_BYTES));
    double room = (resources->free_memory_bytes - fixed_bytes) / 2 / thread_bytes;
    room = fmin(room, (resources->free_address_bytes - fixed_bytes) / 2 / address_bytes);
    room = fmin(room, (resources->descriptors - fixed_descriptors) / rings);
    /* A ring can need a kernel worker, which counts as a task of ours. */
    room = fmin(room, (resources->threads - SPARE_THREADS) / (1 + rings) - budget.other_threads);
    budget.max_threads = floor(fmin(streams, fmax(budget.min_threads, room)));
    return budget;
}
