/* The requests that a KV cache gets at one load, made up or from a trace, and what they would hit.
 * None of it depends on the storage. */
#pragma once

#include "workloads/inference/lru.h"
#include "workloads/workload.h"

/* Fewer cannot show whether 99% end in time, even roughly. */
#define MIN_RESTORES 20

/* A point's requests. They arrive from `first` on, and those before it have filled the cache. */
struct traffic {
    struct prompts made; /* empty with a trace */
    const struct prompts *prompts;
    size_t first;
    uint64_t origin_ns; /* in the prompts' time, that of the warm-up's start */
    double speed;       /* of that time */
};

struct traffic_order {
    const struct kv_caching *cache;
    uint32_t load;
    uint64_t seed;
    uint64_t warmup_ns, runtime_ns;
    bool is_slice; /* It plays the stretch of a trace that the seed picks. */
};

/* `traffic` then points into itself. */
bool traffic_make(struct traffic *traffic, const struct traffic_order *order, struct error *error);
void traffic_free(struct traffic *traffic);

/* Since the start of the warm-up. */
static inline uint64_t traffic_arrival_ns(const struct traffic *traffic, size_t number)
{
    return (uint64_t)((double)(traffic->prompts->list.items[number].at_ns - traffic->origin_ns) /
                      traffic->speed);
}

/* The shortest window that has enough restores, or all that a trace has left. */
uint64_t traffic_min_window_ns(const struct kv_caching *cache, uint32_t load, uint64_t warmup_ns);
/* That of the stretch of this length whose prompts have the most tokens. */
uint64_t traffic_busiest_start_ns(const struct prompts *prompts, uint64_t span_ns);
/* In a trace, from --from on. */
uint64_t traffic_count_restores(const struct kv_caching *cache);
/* The long-run mean, of a trace too. NAN for a trace whose requests all come at once. */
double traffic_requests_per_minute(const struct kv_caching *cache, uint32_t load);

/* Of a whole trace from an empty cache; or of made-up requests, after long running. */
struct hit_forecast {
    uint64_t requests, chunks_read, chunks_written;
    double hit_percent;
    DECLARE_LIST(
        hit_curve, struct hit_point {
            uint64_t capacity_bytes;
            double hit_percent;
        })
    curve; /* rising, with the cache's own capacity among them; the caller frees it */
};
struct hit_forecast traffic_forecast(const struct kv_caching *cache, uint32_t load);
