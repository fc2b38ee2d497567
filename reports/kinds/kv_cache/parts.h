#pragma once

#include "reports/measure/histogram.h"

/* Of the requests that arrived within the window, up to their end. */
struct kv_tally {
    uint64_t requests, prompt_tokens;
    uint64_t chunks_hit, chunks_from_memory, chunks_read;
    uint64_t chunks_borrowed; /* of those read: from another chunk's file */
    uint64_t chunks_to_write, chunks_written;
    struct histogram restores; /* from their arrival, of those that needed the storage */
    uint64_t late_restores;
    /* Of any chunks, since the window began: those written, the time in which there were some to
     * write, and the longest that one waited. */
    uint64_t chunks_drained, writing_ns, longest_wait_ns;
    uint64_t most_files;
    bool is_probe, is_slice;
};

/* The share of the time that the storage needs for the window's writes. Above 1, the backlog grows.
 */
static inline double kv_write_share(const struct kv_tally *tally, double window_s)
{
    return (double)tally->chunks_to_write * seconds_of(tally->writing_ns) /
           fmax(1, (double)tally->chunks_drained) / window_s;
}

struct kv_curve_point {
    uint64_t capacity_bytes;
    double hit_percent;
};
DECLARE_LIST(kv_curve, struct kv_curve_point);

struct kv_cache_figures {
    uint64_t chunk_bytes; /* 0 in a point of another kind */
    uint64_t requests, restores, late_restores;
    uint64_t chunks_read, chunks_written, chunks_from_memory, chunks_borrowed;
    double requests_per_minute; /* of a trace, those of the window */
    double asked_bytes_per_s;   /* to read and to write, by the window's requests */
    double usual_bytes_per_s;   /* likewise, in the long run; NAN in a probe or a slice */
    double drain_bytes_per_s;   /* at which the storage took writes, while there were some */
    /* With a trace, in its own time: what the window played, and where the busiest stretch of that
     * length starts. */
    double played_from_s, played_to_s, busiest_from_s;
    double hit_percent, in_time_percent;
    struct latencies restore_ms;
    double longest_write_wait_s, write_share;
    double written_bytes_per_day, break_even_tokens_per_s;
    struct kv_curve curve;
};

struct stored_kv_cache {
    uint64_t bytes_per_token; /* 0 in a workload of another kind */
    uint64_t chunk_tokens, capacity_bytes, readers, writers, threads;
    uint64_t file_bytes, files_before, files_written;
    uint64_t trace_requests; /* 0 without a trace */
    double trace_s, trace_from_s;
    char *trace_digest;
};

/* In a plan. */
struct kv_forecast {
    uint64_t requests; /* 0 in the plan of another kind */
    uint64_t chunks_read, chunks_written;
    double requests_per_minute, hit_percent;
    double read_bytes_per_s, write_bytes_per_s, written_bytes_per_day;
    double busiest_from_s; /* the start of a trace's busiest minute; otherwise NAN */
    struct kv_curve curve;
};
