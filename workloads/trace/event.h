/* What an application did to a file under the root, whichever kind of log told of it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum event_kind {
    EVENT_READ,
    EVENT_WRITE,
    EVENT_OPEN,
    EVENT_CLOSE,
    EVENT_SYNC,
    EVENT_STAT,
    EVENT_ACCESS,
    EVENT_LIST,
    EVENT_RENAME,
    EVENT_UNLINK,
    EVENT_MAP,
    EVENT_OTHER, /* a change that no op stands for, such as mkdir */
    EVENT_KIND_COUNT
};

/* Of a queued transfer, where the log does not show what else was in flight. */
#define DEPTH_UNKNOWN UINT32_MAX

struct event {
    double at_s;    /* since the trace began */
    uint64_t bytes; /* moved or mapped; of a close, the size of a file that was read in one go */
    uint64_t offset_bytes; /* of a transfer */
    float took_s;          /* 0 if the log does not say */
    float since_s;         /* of a transfer: since the last one on the same open file, or 0 */
    uint32_t file, task;
    uint32_t calls; /* that were traced since the event before, on any file or none */
    uint32_t queue; /* of an asynchronous transfer, from 1; otherwise 0 */
    uint32_t depth; /* the requests in flight on that queue, with this one */
    enum event_kind kind;
    bool is_random, is_direct;
    bool grows; /* a write that lengthens the file, or an open that makes or empties it */
};

static inline bool event_moves_data(const struct event *event)
{
    return event->kind == EVENT_READ || event->kind == EVENT_WRITE;
}
