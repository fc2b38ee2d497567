#include "reports/measure/point.h"

#include <inttypes.h>

/* Twice the others' latency is more than noise, unless all are as fast as a cache. */
#define SLOW_RATIO 2
#define SLOW_LEAST_MS 0.1

static const char *const group_names[] = {"", "corner", "curve", "grid", "ceiling", NULL};

static uint32_t is_test(const void *point)
{
    return ((const struct point *)point)->test.name != NULL;
}

static DEFINE_FIELDS(op_figures, FIELD(op_figures, count), FIELD(op_figures, bytes),
                     FIELD(op_figures, ops_per_s), NESTED(op_figures, latency_ms, latencies),
                     NESTED(op_figures, from_schedule_ms, latencies));

static DEFINE_FIELDS(component_figures, INLINE(component_figures, all, op_figures),
                     FIELD(component_figures, requested_ops_per_s),
                     FIELD(component_figures, achieved_fraction),
                     MAP(component_figures, ops, op_figures));

static DEFINE_FIELDS(
    generator_figures, FIELD(generator_figures, cpus), FIELD(generator_figures, cpu_share),
    FIELD(generator_figures, idle_lateness_ms), FIELD(generator_figures, host_cpu_share),
    FIELD(generator_figures, waiting_share), FIELD(generator_figures, behind_share),
    FIELD(generator_figures, cpu_wait_share), FIELD(generator_figures, on_cpu_share),
    FIELD(generator_figures, throttled_share), FIELD(generator_figures, threads),
    WHOLE(generator_figures, threads_in_place), FIELD(generator_figures, out_of_threads),
    FIELD(generator_figures, ringless_transfers));

static DEFINE_FIELDS(client_figures, FIELD(client_figures, name), FIELD(client_figures, jobs),
                     LIST(client_figures, devices, drive),
                     FIELD(client_figures, cache_share_reason),
                     FIELD(client_figures, requested_ops_per_s), FIELD(client_figures, op_count),
                     FIELD(client_figures, ops_per_s), FIELD(client_figures, bytes_per_s),
                     FIELD(client_figures, errors), FIELD(client_figures, cpu_seconds),
                     FIELD(client_figures, cpu_share),
                     NESTED(client_figures, latency_ms, latencies),
                     NESTED(client_figures, from_schedule_ms, latencies));

DEFINE_LIST_FIELDS(point_clients, client_figures);

static DEFINE_FIELDS(histograms, NESTED(histograms, latency, buckets),
                     NESTED(histograms, from_schedule, buckets));

static DEFINE_FIELDS(populating, FIELD(populating, bytes), FIELD(populating, rebuilt_files),
                     FIELD(populating, seconds));

DEFINE_FIELDS(baseline_test, FIELD(baseline_test, name), CHOICE(baseline_test, group, group_names),
              FIELD(baseline_test, pattern), FIELD(baseline_test, random),
              FIELD(baseline_test, block_bytes), FIELD(baseline_test, read_percent),
              FIELD(baseline_test, streams), WHOLE(baseline_test, percent_of_peak));

DEFINE_FIELDS_BY_TRAITS(
    point, is_test, FIELD(point, load), FIELD(point, valid),
    LIST(point, failed_rules, rule_outcome), CHOICE(point, limited_by, limit_specs),
    FIELD(point, started_utc), FIELD(point, warmup_seconds), FIELD(point, seconds),
    FIELD(point, requested_ops_per_s), FIELD(point, ops_per_s), FIELD(point, bytes_per_s),
    FIELD(point, disclosure_mb_per_s), FIELD(point, read_bytes_per_s),
    FIELD(point, write_bytes_per_s), FIELD(point, op_count), FIELD(point, never_issued),
    FIELD(point, errors), FIELD(point, read_bytes), FIELD(point, write_bytes),
    FIELD(point, cache_share), FIELD(point, cache_share_reason), FIELD(point, dataset_bytes),
    WHOLE(point, memory_bytes), FIELD(point, dataset_to_memory), FIELD(point, write_cache_share),
    FIELD(point, paused_seconds), FIELD(point, paused_after_seconds),
    FIELD(point, other_io_bytes_per_s), FIELD(point, io_limit_share), FIELD(point, cpu_seconds),
    NESTED(point, latency_ms, latencies), NESTED(point, from_schedule_ms, latencies),
    MAP(point, ops, op_figures), MAP(point, components, component_figures),
    LIST(point, rules, rule_outcome), NESTED(point, generator, generator_figures),
    FIELD(point, drift), NESTED(point, timeline, series), NESTED(point, histograms, histograms),
    LIST(point, devices, drive), LIST(point, clients, client_figures, .optional = true),
    FIELD(point, monitor_error), NESTED(point, populating, populating),
    INLINE(point, test, baseline_test, .only = 1));

struct label point_name(const struct point *point)
{
    return point->test.name ? label_of("%s", point->test.name) : label_of("%" PRIu64, point->load);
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
    return client->latency_ms.mean > fmax(SLOW_RATIO * usual_ms, usual_ms + SLOW_LEAST_MS);
}
