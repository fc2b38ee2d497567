/* A user's trace of requests, in the form that Mooncake published. docs/inference.md describes it.
 */
#pragma once

#include "workloads/inference/prompts.h"

/* Ten weeks at 200 a minute. */
#define MAX_TRACE_REQUESTS 20000000
#define MAX_REQUEST_TRACE_BYTES (32 * GIB)
#define USUAL_BLOCK_TOKENS 512

struct request_trace_order {
    const char *path;
    uint32_t block_tokens, chunk_tokens;
    uint64_t unit_ns; /* of its timestamps; 0 if the user did not say */
};

struct request_trace {
    struct prompts prompts; /* at least one; the first arrives at 0 */
    uint64_t digest;        /* of all that matters in it, whatever the order of its lines */
};

/* A sweep asks again and again, and a pipe can be read only once. So a trace is kept for as long as
 * the process lasts. */
const struct request_trace *request_trace_load(const struct request_trace_order *order,
                                               struct error *error);

static inline uint64_t request_trace_ns(const struct request_trace *trace)
{
    return trace->prompts.list.items[trace->prompts.list.count - 1].at_ns;
}
