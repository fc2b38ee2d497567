/* The streams that have no op in flight, earliest due first. It never allocates once created.
 *
 * Streams with one rate come back in the order in which they left. So an entry that is no earlier
 * than the last of its group is chained to that one, and only the head of each chain is in a heap,
 * which then stays within the CPU's cache however many streams there are. */
#pragma once

#include "workloads/workload.h"

#define QUEUE_MAX_EARLIEST 8

struct queue_entry {
    uint64_t due_ns;
    uint32_t stream;
    uint8_t group;
    bool is_there;
};

struct queue {
    struct queue_entry *heads; /* a binary heap */
    uint32_t head_count;
    struct queue_entry *followers; /* for each stream */
    struct queue_entry tails[MAX_COMPONENTS];
};

/* For streams numbered below `count`. */
struct queue queue_new(uint32_t count);
void queue_free(struct queue *queue);

/* `group` is below MAX_COMPONENTS. Any choice gives the same order. */
void queue_push(struct queue *queue, uint32_t stream, uint64_t due_ns, uint32_t group);
uint32_t queue_pop(struct queue *queue);

/* UINT64_MAX if it is empty. */
static inline uint64_t queue_first_ns(const struct queue *queue)
{
    return queue->head_count ? queue->heads[0].due_ns : UINT64_MAX;
}

static inline uint32_t queue_first(const struct queue *queue)
{
    return queue->heads[0].stream;
}

/* Lists the earliest due times in order, up to `most`, and returns how many there are. */
uint32_t queue_earliest(const struct queue *queue, uint64_t *due_ns, uint32_t most);
