/* The queues of Linux AIO, which libaio uses: what is submitted, and how much is in flight. */
#pragma once

#include "workloads/trace/trace.h"

/* One control block of an io_submit call. */
struct aio_request {
    enum event_kind kind;   /* a read, a write or a sync; EVENT_OTHER for a poll */
    const char *descriptor; /* this and the offset lie in the line */
    const char *offset;
    uint64_t bytes;
    bool syncs; /* a write with RWF_SYNC or RWF_DSYNC */
};

/* Cuts the next block off `*list`, and reads it. False if the log shows no more. */
bool aio_request_next(struct aio_request *request, char **list);

struct aio_queue {
    uint64_t address;
    uint32_t number;    /* unique in the trace */
    uint32_t capacity;  /* 0 if the queue was set up before the log began */
    int64_t in_flight;  /* submissions less completions, as far as the log shows them */
    uint32_t submitter; /* the task that submitted last */
    double waited_s;    /* by that task for completions, since then */
};

DECLARE_LIST(aio_queues, struct aio_queue);

/* NULL if there is none. The pointer lasts until a queue is added or removed. */
struct aio_queue *aio_queues_find(const struct aio_queues *queues, uint64_t address);
struct aio_queue *aio_queues_add(struct aio_queues *queues, struct trace *trace, uint64_t address,
                                 uint32_t capacity);
void aio_queues_remove(struct aio_queues *queues, uint64_t address);

/* Returns the queue's depth with the `count` new requests in it, or DEPTH_UNKNOWN. */
uint32_t aio_queue_submit(struct aio_queue *queue, uint32_t count);
