#include "workloads/trace/aio.h"

#include "workloads/trace/syntax.h"

static enum event_kind kind_of_block(const char *text)
{
    if (strstr(text, "IOCB_CMD_PREAD"))
        return EVENT_READ;
    if (strstr(text, "IOCB_CMD_PWRITE"))
        return EVENT_WRITE;
    if (strstr(text, "IOCB_CMD_FSYNC") || strstr(text, "IOCB_CMD_FDSYNC"))
        return EVENT_SYNC;
    return EVENT_OTHER;
}

/* A vectored request shows the length of each buffer in place of aio_nbytes. */
static uint64_t bytes_of_block(const char *text)
{
    const char *key = strstr(text, "iov_len=") ? "iov_len=" : "aio_nbytes=";
    uint64_t bytes = 0;
    while ((text = argument_member(text, key)))
        bytes += strtoull(text, NULL, 0);
    return bytes;
}

bool aio_request_next(struct aio_request *request, char **list)
{
    char *text = *list ? strstr(*list, "{aio_") : NULL;
    if (!text)
        return false;
    *list = strstr(text + 1, "{aio_");
    if (*list)
        (*list)[-1] = 0;
    *request = (struct aio_request){
        .kind = kind_of_block(text),

        .descriptor = text_or(argument_member(text, "aio_fildes="), ""),
        .offset = argument_member(text, "aio_offset="),
        .bytes = bytes_of_block(text),
        .syncs = strstr(text, "RWF_SYNC") || strstr(text, "RWF_DSYNC"),
    };
    return true;
}

struct aio_queue *aio_queues_find(const struct aio_queues *queues, uint64_t address)
{
    EACH(queue, *queues)
        if (queue->address == address)
            return queue;
    return NULL;
}

struct aio_queue *aio_queues_add(struct aio_queues *queues, struct trace *trace, uint64_t address,
                                 uint32_t capacity)
{
    aio_queues_remove(queues, address);
    struct aio_queue *queue = APPEND(*queues);
    *queue =
        (struct aio_queue){.address = address, .number = ++trace->queues, .capacity = capacity};
    return queue;
}

void aio_queues_remove(struct aio_queues *queues, uint64_t address)
{
    struct aio_queue *queue = aio_queues_find(queues, address);
    if (!queue)
        return;
    queues->count--;
    *queue = queues->items[queues->count];
}

uint32_t aio_queue_submit(struct aio_queue *queue, uint32_t count)
{
    queue->in_flight += count;
    /* A queue that is older than the log may have had any number in flight when the log began. */
    if (queue->capacity == 0)
        return DEPTH_UNKNOWN;
    /* The kernel makes a queue twice as large as was asked. Past that, completions are missing. */
    if (queue->in_flight > 2 * (int64_t)queue->capacity)
        return DEPTH_UNKNOWN;
    /* Another thread's line can tell of a completion before this one tells of its submission. */
    return (uint32_t)MAX(queue->in_flight, count);
}
