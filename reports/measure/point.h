/* One load point of a result. docs/formats.md says what each figure means; one that was not
 * measured, or that an older version did not store, is NAN, NULL, 0 or empty. */
#pragma once

#include "reports/measure/drives.h"
#include "reports/measure/nfs.h"
#include "reports/measure/requests.h"
#include "reports/measure/rules.h"
#include "reports/measure/steadiness.h"

/* Of one op kind, or of one component. */
struct op_figures {
    char *name;
    uint64_t count, bytes;
    double ops_per_s;
    struct latencies latency_ms, from_schedule_ms;
};

DECLARE_LIST(ops_by_kind, struct op_figures);

struct component_figures {
    struct op_figures all;
    double requested_ops_per_s, achieved_fraction;
    struct ops_by_kind ops;
};

/* All 0 or NAN where no ring was shared. */
struct shared_ring_figures {
    uint64_t transfers, depth;
    uint64_t passed_on; /* transfers that were meant for it, and went to a thread */
    double added_ms;    /* to the mean latency of those transfers, at the most */
    double cpu_share;   /* of one CPU, by the busiest ring's thread */
};

/* The evidence on whether the load generator held the load back. */
struct generator_figures {
    double cpus, cpu_share, idle_lateness_ms, host_cpu_share, waiting_share, behind_share;
    double cpu_wait_share, on_cpu_share, throttled_share, threads_in_place;
    double huge_page_share; /* granted, of those that the I/O buffers asked for; NAN if none did */
    uint64_t threads, ringless_transfers;
    struct shared_ring_figures shared_ring;
    double event_loop_cpu_share; /* of one CPU, by the busiest loop; NAN except on a bucket */
    bool out_of_threads;
};

/* One client's part, in a run on several. */
struct client_figures {
    char *name, *cache_share_reason;
    uint64_t jobs, op_count, errors;
    struct drives devices;
    double requested_ops_per_s, ops_per_s, bytes_per_s, cpu_seconds, cpu_share, utilisation;
    struct latencies latency_ms, from_schedule_ms;
};

DECLARE_LIST(point_clients, struct client_figures);
DECLARE_FIELDS(point_clients);

struct histograms {
    struct buckets latency, from_schedule;
};

/* What had to be written before the point. */
struct populating {
    uint64_t bytes, rebuilt_files;
    uint64_t discarded_errors; /* of a first attempt, which met spoiled files */
    double seconds;
};

enum test_group { GROUP_NONE, GROUP_CORNER, GROUP_CURVE, GROUP_GRID, GROUP_CEILING, GROUP_OBJECTS };

/* What a baseline's point ran. */
struct baseline_test {
    char *name, *pattern;
    enum test_group group;
    bool random;
    uint64_t block_bytes, read_percent, streams;
    double percent_of_peak; /* NAN for unthrottled */
};

DECLARE_FIELDS(baseline_test);

/* The size of the caches below the file system is not known, so the clients' memory stands in for
 * it. */
#define MIN_DATASET_TO_MEMORY 5

struct point {
    uint64_t load;
    bool valid;
    struct rule_outcomes rules, failed_rules;
    enum limit limited_by; /* LIMIT_NONE unless a rate fell short */
    char *started_utc;
    double warmup_seconds, seconds, cpu_seconds;
    double requested_ops_per_s, ops_per_s, bytes_per_s, disclosure_mb_per_s;
    double read_bytes_per_s, write_bytes_per_s;
    uint64_t op_count, never_issued, errors, read_bytes, write_bytes, dataset_bytes;
    double cache_share, write_cache_share, memory_bytes, dataset_to_memory;
    bool dataset_is_small; /* by MIN_DATASET_TO_MEMORY */
    char *cache_share_reason, *monitor_error;
    struct steadiness steady;
    double paused_seconds, paused_after_seconds, other_io_bytes_per_s, io_limit_share;
    struct latencies latency_ms, from_schedule_ms;
    double files_per_s;
    struct latencies open_ms, transfer_ms, fsync_ms;
    /* These three on a bucket. The last has the populating and the warm-up too. */
    struct latencies first_byte_ms;
    struct requests requests;
    struct bucket_traffic all_requests;
    struct point_parts parts;
    struct ops_by_kind ops;
    DECLARE_LIST(point_components, struct component_figures) components;
    struct generator_figures generator;
    struct series timeline;
    struct histograms histograms;
    struct drives devices;
    struct nfs_traffics nfs; /* of every host */
    struct point_clients clients;
    struct populating populating;
    struct baseline_test test;
};
DECLARE_LIST(points, struct point);
DECLARE_FIELDS(point);

/* "3", or a baseline test's name. */
struct label point_name(const struct point *point);
/* In the window, and while its last ops finished; 0 if not known. */
double point_paused_seconds(const struct point *point);
/* The length of the window, with its halts. */
double point_wall_seconds(const struct point *point);

/* Whether the window was long enough to tell, and its latency did not hold steady. */
bool point_is_unsteady(const struct point *point);

bool point_is_on_bucket(const struct point *point);
/* Of one CPU, by the busiest thread that keeps many ops in flight; NAN or 0 without one. */
double generator_busiest_thread_share(const struct generator_figures *generator);

/* Above half, the typical op is one that memory served. */
#define CACHE_SHARE_LIMIT 0.5
bool point_mostly_cached(const struct point *point);

/* These give NULL if there is none. */
const struct op_figures *point_op(const struct point *point, const char *kind);
const struct point *points_at_load(struct points points, uint64_t load);
/* The other clients' usual mean latency, and whether this one is far above that. */
double client_usual_ms(const struct point *point, const struct client_figures *client);
bool client_is_slow(const struct point *point, const struct client_figures *client);

/* Bytes a second as a disclosure prints them: KiB/s divided by 1000. */
static inline double disclosure_mb_per_s(double bytes_per_s)
{
    return bytes_per_s / 1024 / 1000;
}
