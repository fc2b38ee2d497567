/* Events, kept for the fit's several passes. All but the latest block lie compressed in a temporary
 * file that has no name, so memory does not grow with the trace. */
#pragma once

#include "config/base/error.h"
#include "workloads/trace/event.h"

struct spool {
    struct event *block;
    size_t count;
    FILE *file;
    uint64_t stored_blocks;
};

typedef void event_visitor(void *context, const struct event *event);

/* Fails, and keeps what it has, if the folder in TMPDIR or /var/tmp has no room to spare. */
bool spool_add(struct spool *spool, const struct event *event, struct error *error);
/* In the order in which they were added. After this, none may be added. */
bool spool_replay(const struct spool *spool, event_visitor *visit, void *context,
                  struct error *error);
void spool_free(struct spool *spool);
