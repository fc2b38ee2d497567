/* A shared ring in the simulation's time. The linker takes these in place of the engine's own. */
#pragma once

#include "engine/io/ring.h"

struct virtual_transfer {
    struct io_request request;
    struct completion completion;
    uint64_t done_ns; /* NEVER until it is submitted */
};

struct ring {
    sem_t bell;
    DECLARE_LIST(virtual_transfers, struct virtual_transfer) transfers;
    bool is_submitting;
};

struct ring *ring_new(uint32_t depth)
{
    (void)depth;
    struct ring *ring = simulation.scenario->lacks_ring ? NULL : xcalloc(1, sizeof *ring);
    if (ring)
        sem_init(&ring->bell, 0, 0);
    return ring;
}

void ring_free(struct ring *ring)
{
    free(ring->transfers.items);
    free(ring);
}

int ring_register(struct ring *ring, void *memory, size_t size_bytes)
{
    (void)ring;
    (void)memory;
    simulation.registered_bytes += size_bytes;
    return 0;
}

bool ring_queue(struct ring *ring, const struct io_request *request, uint32_t done_bytes,
                int memory, void *tag)
{
    (void)memory;
    const struct scenario *scenario = simulation.scenario;
    const int left_bytes = (int)(request->size_bytes - done_bytes);
    *APPEND(ring->transfers) = (struct virtual_transfer){
        *request, {tag, scenario->result ? scenario->result(left_bytes) : left_bytes}, NEVER};
    return true;
}

/* As with a plugged queue, the drive sees none of a batch before the last is handed over. */
uint32_t ring_submit(struct ring *ring)
{
    const struct scenario *scenario = simulation.scenario;
    ring->is_submitting = true;
    EACH(transfer, ring->transfers)
        if (transfer->done_ns == NEVER && scenario->submit_ns)
            virtual_wait(NULL, simulation.now_ns + scenario->submit_ns(&transfer->request));
    ring->is_submitting = false;
    simulation.submissions++;
    uint32_t taken = 0;
    EACH(transfer, ring->transfers) {
        if (transfer->done_ns != NEVER)
            continue;
        transfer->done_ns = simulation.now_ns + scenario->service_ns(&transfer->request);
        taken++;
    }
    return taken;
}

void ring_wait(struct ring *ring, uint64_t deadline_ns)
{
    EACH(transfer, ring->transfers)
        deadline_ns = MIN(deadline_ns, transfer->done_ns);
    virtual_wait(&ring->bell, deadline_ns);
}

uint32_t ring_reap(struct ring *ring, struct completion *completions, uint32_t most)
{
    uint32_t count = 0;
    size_t kept = 0;
    EACH(transfer, ring->transfers) {
        if (count < most && transfer->done_ns <= simulation.now_ns)
            completions[count++] = transfer->completion;
        else
            ring->transfers.items[kept++] = *transfer;
    }
    ring->transfers.count = kept;
    return count;
}

void ring_wake(struct ring *ring)
{
    sem_post(&ring->bell);
}

bool ring_is_blocked(const struct ring *ring)
{
    return ring->is_submitting && !simulation.scenario->submits_on_cpu;
}
