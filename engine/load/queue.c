#include "engine/load/queue.h"

struct queue queue_new(uint32_t count)
{
    return (struct queue){.heads = xcalloc(count, sizeof(struct queue_entry)),
                          .followers = xcalloc(count, sizeof(struct queue_entry))};
}

void queue_free(struct queue *queue)
{
    free(queue->heads);
    free(queue->followers);
}

void queue_push(struct queue *queue, uint32_t stream, uint64_t due_ns, uint32_t group)
{
    const struct queue_entry entry = {due_ns, stream, (uint8_t)group, true};
    const struct queue_entry tail = queue->tails[group];
    queue->tails[group] = entry;
    if (tail.is_there && tail.due_ns <= due_ns) {
        queue->followers[tail.stream] = entry;
        return;
    }
    uint32_t at = queue->head_count++;
    for (; at > 0 && queue->heads[(at - 1) / 2].due_ns > due_ns; at = (at - 1) / 2)
        queue->heads[at] = queue->heads[(at - 1) / 2];
    queue->heads[at] = entry;
}

uint32_t queue_pop(struct queue *queue)
{
    struct queue_entry *heads = queue->heads;
    const struct queue_entry first = heads[0];
    struct queue_entry *follower = &queue->followers[first.stream];
    const struct queue_entry next = follower->is_there ? *follower : heads[--queue->head_count];
    follower->is_there = false;
    if (queue->tails[first.group].stream == first.stream)
        queue->tails[first.group].is_there = false;
    __builtin_prefetch(&queue->followers[next.stream]);
    uint32_t at = 0;
    for (uint32_t child = 1; child < queue->head_count; at = child, child = 2 * at + 1) {
        child += child + 1 < queue->head_count && heads[child + 1].due_ns < heads[child].due_ns;
        if (heads[child].due_ns >= next.due_ns)
            break;
        heads[at] = heads[child];
    }
    heads[at] = next;
    return first.stream;
}

uint32_t queue_earliest(const struct queue *queue, uint64_t *due_ns, uint32_t most)
{
    struct candidate {
        const struct queue_entry *entry;
        uint32_t first_child; /* in the heap; past its end for a follower */
    } frontier[2 * QUEUE_MAX_EARLIEST + 1] = {{queue->heads, 1}};
    uint32_t size = queue->head_count > 0;
    uint32_t found = 0;
    for (; found < most && found < QUEUE_MAX_EARLIEST && size > 0; found++) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < size; i++)
            if (frontier[i].entry->due_ns < frontier[best].entry->due_ns)
                best = i;
        const struct candidate taken = frontier[best];
        due_ns[found] = taken.entry->due_ns;
        frontier[best] = frontier[--size];
        if (queue->followers[taken.entry->stream].is_there)
            frontier[size++] =
                (struct candidate){&queue->followers[taken.entry->stream], queue->head_count};
        for (uint32_t child = taken.first_child;
             child < MIN(taken.first_child + 2, queue->head_count); child++)
            frontier[size++] = (struct candidate){&queue->heads[child], 2 * child + 1};
    }
    return found;
}
