/* A ring on which one thread keeps many transfers in flight. Only the thread that made it may use
 * it, but for ring_wake and ring_is_blocked. */
#pragma once

#include "engine/io/request.h"

/* The most transfers that may be queued between two submissions. */
#define RING_MAX_QUEUED 64
#define UNREGISTERED (-1)

struct ring;

struct completion {
    void *tag;
    int result; /* a count of bytes, or a negated errno value */
};

/* For up to `depth` transfers in flight. NULL if the kernel grants none. */
struct ring *ring_new(uint32_t depth);
void ring_free(struct ring *ring);

/* Pins memory once, so that no transfer has to. Returns its number, or UNREGISTERED where the
 * kernel or the limit on locked memory refuses; transfers work either way. */
int ring_register(struct ring *ring, void *memory, size_t size_bytes);

/* Queues the request's bytes from `done_bytes` on, which lie in the memory of that number. */
bool ring_queue(struct ring *ring, const struct io_request *request, uint32_t done_bytes,
                int memory, void *tag);
/* Hands over what is queued. It waits for none of it, but the kernel may yet block. Returns how
 * many transfers the kernel took, counted from the first. The others are withdrawn: they are never
 * performed, and have no completion. */
uint32_t ring_submit(struct ring *ring);
/* Until a completion, ring_wake, or the deadline, which may be NEVER. */
void ring_wait(struct ring *ring, uint64_t deadline_ns);
/* Takes what has completed, up to `most`, and returns the number. */
uint32_t ring_reap(struct ring *ring, struct completion *completions, uint32_t most);

void ring_wake(struct ring *ring);
/* Whether its thread is asleep in the kernel, and not just short of a CPU. */
bool ring_is_blocked(const struct ring *ring);
