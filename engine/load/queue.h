/* The streams that have no op in flight, earliest due first. It never allocates once created. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define QUEUE_MOST_EARLIEST 8

struct queue_entry {
    uint64_t due_ns;
    uint32_t stream;
};

struct queue {
    struct queue_entry *entries; /* a binary heap */
    uint32_t count;
};

void queue_push(struct queue *queue, struct queue_entry entry);
struct queue_entry queue_pop(struct queue *queue);
/* Lists the earliest due times in order, up to `most`, and returns how many there are. */
uint32_t queue_earliest(const struct queue *queue, uint64_t *due_ns, uint32_t most);
