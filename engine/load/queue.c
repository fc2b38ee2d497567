#include "engine/load/queue.h"

void queue_push(struct queue *queue, struct queue_entry entry)
{
    uint32_t at = queue->count++;
    for (; at > 0 && queue->entries[(at - 1) / 2].due_ns > entry.due_ns; at = (at - 1) / 2)
        queue->entries[at] = queue->entries[(at - 1) / 2];
    queue->entries[at] = entry;
}

struct queue_entry queue_pop(struct queue *queue)
{
    struct queue_entry *entries = queue->entries;
    const struct queue_entry first = entries[0];
    const struct queue_entry last = entries[--queue->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < queue->count; at = child, child = 2 * at + 1) {
        child += child + 1 < queue->count && entries[child + 1].due_ns < entries[child].due_ns;
        if (entries[child].due_ns >= last.due_ns)
            break;
        entries[at] = entries[child];
    }
    entries[at] = last;
    return first;
}

uint32_t queue_earliest(const struct queue *queue, uint64_t *due_ns, uint32_t most)
{
    uint32_t frontier[QUEUE_MOST_EARLIEST + 2] = {0};
    uint32_t size = queue->count > 0;
    uint32_t found = 0;
    for (; found < most && found < QUEUE_MOST_EARLIEST && size > 0; found++) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < size; i++)
            if (queue->entries[frontier[i]].due_ns < queue->entries[frontier[best]].due_ns)
                best = i;
        const uint32_t node = frontier[best];
        due_ns[found] = queue->entries[node].due_ns;
        frontier[best] = frontier[--size];
        for (uint32_t child = 2 * node + 1; child <= 2 * node + 2 && child < queue->count; child++)
            frontier[size++] = child;
    }
    return found;
}
