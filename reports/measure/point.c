#include "reports/measure/point.h"

#include "reports/measure/load_kind.h"

/* Twice the others' latency is more than noise, unless all are as fast as a cache. */
#define SLOW_RATIO 2
#define SLOW_MIN_MS 0.1

static const char *const group_names[] = {"",        "corner",  "curve", "grid",
                                          "ceiling", "objects", NULL};

enum { IS_TEST = 1, TELLS_STEADINESS = 2, ON_BUCKET = 4 };

static uint32_t traits_of(const void *value)
{
    const struct point *point = value;
    return (point->test.name ? IS_TEST : 0U) | (point_is_on_bucket(point) ? ON_BUCKET : 0U) |
           (steadiness_is_known(point->steady) ? TELLS_STEADINESS : 0U);
}

static DEFINE_FIELDS(op_figures, FIELDS(op_figures, count, bytes, ops_per_s),
                     NESTED(op_figures, latency_ms, latencies),
                     NESTED(op_figures, from_schedule_ms, latencies));

static DEFINE_FIELDS(component_figures, INLINE(component_figures, all, op_figures),
                     FIELDS(component_figures, requested_ops_per_s, achieved_fraction),
                     MAP(component_figures, ops, op_figures));

static DEFINE_FIELDS(shared_ring_figures,
                     FIELDS(shared_ring_figures, transfers, depth, passed_on, added_ms, cpu_share));

enum { SHARED_A_RING = 1 };

static uint32_t generator_traits(const void *value)
{
    const struct shared_ring_figures *ring =
        &((const struct generator_figures *)value)->shared_ring;
    return ring->depth || ring->passed_on ? SHARED_A_RING : 0;
}

static DEFINE_FIELDS_BY_TRAITS(
    generator_figures, generator_traits,
    FIELDS(generator_figures, cpus, cpu_share, idle_lateness_ms, host_cpu_share, waiting_share),
    FIELDS(generator_figures, behind_share, cpu_wait_share, on_cpu_share, throttled_share, threads),
    WHOLE(generator_figures, threads_in_place),
    FIELDS(generator_figures, out_of_threads, ringless_transfers, huge_page_share),
    FIELD(generator_figures, event_loop_cpu_share, .optional = true),
    NESTED(generator_figures, shared_ring, shared_ring_figures, .only = SHARED_A_RING));

static DEFINE_FIELDS(client_figures, FIELDS(client_figures, name, jobs),
                     LIST(client_figures, devices, drive),
                     FIELDS(client_figures, cache_share_reason, requested_ops_per_s, op_count,
                            ops_per_s),
                     FIELDS(client_figures, bytes_per_s, errors, cpu_seconds, cpu_share),
                     NESTED(client_figures, latency_ms, latencies),
                     NESTED(client_figures, from_schedule_ms, latencies),
                     FIELD(client_figures, utilisation, .optional = true));

DEFINE_LIST_FIELDS(point_clients, client_figures);

static DEFINE_FIELDS(histograms, NESTED(histograms, latency, buckets),
                     NESTED(histograms, from_schedule, buckets));

static DEFINE_FIELDS(populating, FIELDS(populating, bytes, rebuilt_files, seconds),
                     FIELD(populating, discarded_errors, .optional = true));

DEFINE_FIELDS(baseline_test, FIELD(baseline_test, name), CHOICE(baseline_test, group, group_names),
              FIELDS(baseline_test, pattern, random, block_bytes, read_percent, streams),
              WHOLE(baseline_test, percent_of_peak));

DEFINE_FIELDS_BY_TRAITS(
    point, traits_of, FIELDS(point, load, valid), LIST(point, failed_rules, rule_outcome),
    CHOICE(point, limited_by, limit_specs),
    FIELDS(point, started_utc, warmup_seconds, seconds, requested_ops_per_s, ops_per_s,
           bytes_per_s),
    FIELDS(point, disclosure_mb_per_s, read_bytes_per_s, write_bytes_per_s, op_count, never_issued,
           errors),
    FIELDS(point, read_bytes, write_bytes, cache_share, cache_share_reason, dataset_bytes),
    WHOLE(point, memory_bytes), FIELD(point, dataset_is_small, .optional = true),
    FIELDS(point, dataset_to_memory, write_cache_share, paused_seconds, paused_after_seconds),
    FIELDS(point, other_io_bytes_per_s, io_limit_share, cpu_seconds),
    NESTED(point, latency_ms, latencies), NESTED(point, from_schedule_ms, latencies),
    FIELD(point, files_per_s), NESTED(point, open_ms, latencies),
    NESTED(point, transfer_ms, latencies), NESTED(point, fsync_ms, latencies),
    NESTED(point, first_byte_ms, latencies, .only = ON_BUCKET),
    NESTED(point, requests, requests, .only = ON_BUCKET),
    NESTED(point, all_requests, bucket_traffic, .only = ON_BUCKET),
    INLINE(point, parts, point_parts), MAP(point, ops, op_figures),
    MAP(point, components, component_figures), LIST(point, rules, rule_outcome),
    NESTED(point, generator, generator_figures),
    NESTED(point, steady, steadiness, .only = TELLS_STEADINESS, .or_null = true),
    NESTED(point, timeline, series), NESTED(point, histograms, histograms),
    LIST(point, devices, drive), LIST(point, nfs, nfs_traffic, .optional = true),
    LIST(point, clients, client_figures, .optional = true), FIELD(point, monitor_error),
    NESTED(point, populating, populating), INLINE(point, test, baseline_test, .only = IS_TEST));

struct label point_name(const struct point *point)
{
    return point->test.name ? label_of("%s", point->test.name) : label_of("%" PRIu64, point->load);
}

double point_paused_seconds(const struct point *point)
{
    return fmax(0, point->paused_seconds) + fmax(0, point->paused_after_seconds);
}

double point_wall_seconds(const struct point *point)
{
    double seconds = point->seconds;
    EACH_KIND(kind, NULL)
        if (kind->halted_seconds)
            seconds += kind->halted_seconds(point);
    return seconds;
}

bool point_is_unsteady(const struct point *point)
{
    return steadiness_is_known(point->steady) && !point->steady.reached;
}

bool point_is_on_bucket(const struct point *point)
{
    return requests_total(&point->requests) || point->requests.retries ||
           requests_total(&point->all_requests.requests);
}

double generator_busiest_thread_share(const struct generator_figures *generator)
{
    return fmax(generator->shared_ring.cpu_share, generator->event_loop_cpu_share);
}

bool point_mostly_cached(const struct point *point)
{
    return point->cache_share > CACHE_SHARE_LIMIT;
}

const struct op_figures *point_op(const struct point *point, const char *kind)
{
    EACH(op, point->ops)
        if (text_equal(op->name, kind))
            return op;
    return NULL;
}

const struct point *points_at_load(struct points points, uint64_t load)
{
    EACH(point, points)
        if (point->load == load)
            return point;
    return NULL;
}

double client_usual_ms(const struct point *point, const struct client_figures *client)
{
    return MEDIAN_OF(other, point->clients, other != client, other->latency_ms.mean);
}

bool client_is_slow(const struct point *point, const struct client_figures *client)
{
    const double usual_ms = client_usual_ms(point, client);
    return client->latency_ms.mean > fmax(SLOW_RATIO * usual_ms, usual_ms + SLOW_MIN_MS);
}
