#include "reports/measure/measurement.h"

#include "reports/measure/rules.h"
#include "reports/measure/steadiness.h"
#include "reports/measure/verdict.h"

/* Generous, so that nobody else is blamed for our own I/O: three mirrors, a journal commit for
 * each write, and an inode written for each op. */
#define WRITE_AMPLIFICATION 3
#define JOURNAL_BYTES_PER_WRITE (64.0 * KIB)
#define METADATA_BYTES_PER_OP (4.0 * KIB)

static void set_latencies(json_object *object, const struct op_tally *sum)
{
    js_set(object, "latency_ms", histogram_summary(&sum->latency));
    js_set(object, "from_schedule_ms", histogram_summary(&sum->from_schedule));
}

static json_object *figures_of(const struct measurement *m, int component, int kind)
{
    AUTO_FREE struct op_tally *sum = tally_sum(m->tally, component, kind);
    json_object *figures = js_new_object();
    js_set_count(figures, "count", sum->completed);
    js_set_count(figures, "bytes", sum->bytes);
    js_set_number(figures, "ops_per_s", (double)sum->completed / m->window_s);
    set_latencies(figures, sum);
    return figures;
}

static json_object *by_kind(const struct measurement *m, int component)
{
    json_object *kinds = js_new_object();
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        bool used = false;
        for (int c = 0; c < (int)m->workload->component_count; c++)
            used = used || ((component == TALLY_ALL || component == c) &&
                            component_uses(&m->workload->components[c], kind));
        if (used)
            js_set(kinds, op_kind_names[kind], figures_of(m, component, (int)kind));
    }
    return kinds;
}

static json_object *by_component(const struct measurement *m)
{
    json_object *components = js_new_object();
    for (int c = 0; c < (int)m->workload->component_count; c++) {
        const struct component *component = &m->workload->components[c];
        json_object *figures = js_set(components, component->name, figures_of(m, c, TALLY_ALL));
        js_set_number(figures, "requested_ops_per_s",
                      component->ops_per_ks ? component_ops_per_s(component) * m->load : NAN);
        js_set_number(figures, "achieved_fraction", rules_fraction(&m->tally->components[c]));
        js_set(figures, "ops", by_kind(m, c));
    }
    return components;
}

static uint64_t bytes_moved(const struct tally *tally, bool written)
{
    uint64_t bytes = 0;
    for (uint32_t c = 0; c < tally->component_count; c++)
        for (enum op_kind kind = 0; op_transfers(kind); kind++)
            bytes += op_writes(kind) == written ? tally->components[c].kinds[kind].bytes : 0;
    return bytes;
}

/* Of the time that the streams which fell behind were busy, the part spent waiting for a thread. */
static double waiting_share(const struct tally *tally)
{
    const double busy_ns = (double)(tally->behind_waiting_ns + tally->behind_in_storage_ns);
    return busy_ns > 0 ? (double)tally->behind_waiting_ns / busy_ns : NAN;
}

static double idle_lateness_ms(const struct tally *tally)
{
    return tally->idle_ops
               ? (double)tally->idle_lateness_ns / (double)tally->idle_ops / (double)NS_PER_MS
               : NAN;
}

/* At most that: some of the threads' time lies between calls. */
static double part_of_time_in_calls(const struct tally *tally, double ns)
{
    const double share = ns / (double)tally->in_storage_ns;
    return share > 1 ? 1 : share;
}

static json_object *generator_evidence(const struct measurement *m)
{
    const struct tally *tally = m->tally;
    json_object *generator = js_new_object();
    js_set_number(generator, "cpus", m->usage.cpus);
    js_set_number(generator, "cpu_share", m->usage.busiest_cpu_share);
    js_set_number(generator, "idle_lateness_ms", idle_lateness_ms(tally));
    js_set_number(generator, "host_cpu_share", m->usage.host_cpu_share);
    js_set_number(generator, "waiting_share", waiting_share(tally));
    js_set_number(generator, "behind_share",
                  part_of_time_in_calls(tally, (double)tally->behind_in_storage_ns));
    js_set_number(generator, "cpu_wait_share", part_of_time_in_calls(tally, tally->cpu_wait_ns));
    js_set_number(generator, "on_cpu_share",
                  part_of_time_in_calls(tally, tally->cpu_wait_ns + 1e9 * m->usage.cpu_seconds));
    js_set_number(generator, "throttled_share", m->usage.throttled_share);
    js_set_count(generator, "threads", tally->threads);
    js_set_whole(generator, "threads_in_place", m->placed ? (double)tally->threads_in_place : NAN);
    js_set_flag(generator, "out_of_threads", tally->threads_denied > 0);
    js_set_count(generator, "ringless_transfers", tally->ringless_transfers);
    return generator;
}

static void set_validity(json_object *point, json_object *rules)
{
    json_object *failed = js_new_array();
    JS_EACH(rule, rules)
        if (!js_flag(rule, "met"))
            js_append(failed, js_copy(rule));
    js_set_flag(point, "valid", js_length(failed) == 0);
    js_set(point, "failed_rules", failed);
    js_set(point, "limited_by", NULL); /* its place among the keys; it is weighed last */
}

static void set_rates(json_object *point, const struct measurement *m, const struct op_tally *all)
{
    const double requested = workload_ops_per_s(m->workload) * m->load;
    js_set_number(point, "requested_ops_per_s", requested > 0 ? requested : NAN);
    js_set_number(point, "ops_per_s", (double)all->completed / m->window_s);
    js_set_number(point, "bytes_per_s", (double)all->bytes / m->window_s);
    js_set_number(point, "disclosure_mb_per_s",
                  disclosure_mb_per_s((double)all->bytes / m->window_s));
    js_set_number(point, "read_bytes_per_s", (double)bytes_moved(m->tally, false) / m->window_s);
    js_set_number(point, "write_bytes_per_s", (double)bytes_moved(m->tally, true) / m->window_s);
    js_set_count(point, "op_count", all->completed);
    js_set_count(point, "never_issued", m->tally->never_issued);
    js_set_count(point, "errors", m->tally->errors);
    js_set_count(point, "read_bytes", bytes_moved(m->tally, false));
    js_set_count(point, "write_bytes", bytes_moved(m->tally, true));
}

static void set_cache_share(json_object *point, const struct measurement *m)
{
    const double read_bytes = (double)bytes_moved(m->tally, false);
    const char *why_not = read_bytes > 0 ? m->why_no_cache_share : "nothing was read";
    /* Read-ahead can fetch more than was asked for. */
    const double share = fmax(0, 1 - m->usage.storage_read_bytes / read_bytes);
    js_set_number(point, "cache_share",
                  why_not || isnan(m->usage.storage_read_bytes) ? NAN : share);
    js_set_text(point, "cache_share_reason", why_not);
    const uint64_t dataset_bytes = layout_job_bytes(m->workload) * m->load;
    js_set_count(point, "dataset_bytes", dataset_bytes);
    js_set_whole(point, "memory_bytes", m->usage.memory_bytes);
    js_set_number(point, "dataset_to_memory", (double)dataset_bytes / m->usage.memory_bytes);
}

/* Writes that never left the cache, or that replaced pages which were still dirty. */
static void set_write_cache_share(json_object *point, const struct measurement *m)
{
    const double written = (double)bytes_moved(m->tally, true);
    const double reached = fmin(m->usage.drive_write_bytes, m->usage.storage_write_bytes);
    js_set_number(point, "write_cache_share",
                  written > 0 && !isnan(m->usage.drive_write_bytes) ? fmax(0, 1 - reached / written)
                                                                    : NAN);
}

/* What the drives moved beyond the most that this load could have caused. */
static double other_io_bytes(const struct measurement *m, const struct op_tally *all)
{
    const struct usage *usage = &m->usage;
    const double read = fmax(usage->storage_read_bytes,
                             m->why_no_cache_share ? (double)bytes_moved(m->tally, false) : 0);
    const double written = fmax(usage->storage_write_bytes, (double)bytes_moved(m->tally, true));
    double write_ops = 0;
    for (uint32_t c = 0; c < m->tally->component_count; c++)
        for (enum op_kind kind = 0; op_transfers(kind); kind++)
            write_ops +=
                op_writes(kind) ? (double)m->tally->components[c].kinds[kind].completed : 0;
    const double caused = WRITE_AMPLIFICATION * written + JOURNAL_BYTES_PER_WRITE * write_ops;
    const double beyond = fmax(0, usage->drive_read_bytes - read) +
                          fmax(0, usage->drive_write_bytes - caused) -
                          METADATA_BYTES_PER_OP * (double)all->completed;
    return isnan(usage->drive_read_bytes) ? NAN : fmax(0, beyond);
}

static void set_circumstances(json_object *point, const struct measurement *m,
                              const struct op_tally *all)
{
    js_set_number(point, "paused_seconds", m->usage.paused_seconds);
    js_set_number(point, "paused_after_seconds", m->usage.paused_after_seconds);
    js_set_number(point, "other_io_bytes_per_s", other_io_bytes(m, all) / m->usage.seconds);
    js_set_number(point, "io_limit_share", m->usage.io_limit_share);
}

json_object *point_from_measurement(const struct measurement *m)
{
    AUTO_FREE struct op_tally *all = tally_sum(m->tally, TALLY_ALL, TALLY_ALL);
    AUTO_FREE char *drift = steadiness_drift(m->seconds, m->window_s,
                                             (uint64_t)workload_streams(m->workload) * m->load);
    json_object *rules = rules_judge(m->tally, m->workload);
    json_object *point = js_new_object();
    js_set_count(point, "load", m->load);
    set_validity(point, rules);
    js_set_text(point, "started_utc", format_utc(m->started).text);
    js_set_number(point, "warmup_seconds", m->warmup_s);
    js_set_number(point, "seconds", m->window_s);
    set_rates(point, m, all);
    set_cache_share(point, m);
    set_write_cache_share(point, m);
    set_circumstances(point, m, all);
    js_set_number(point, "cpu_seconds", m->usage.cpu_seconds);
    set_latencies(point, all);
    js_set(point, "ops", by_kind(m, TALLY_ALL));
    js_set(point, "components", by_component(m));
    js_set(point, "rules", rules);
    js_set(point, "generator", generator_evidence(m));
    js_set_text(point, "limited_by", verdict_weigh(point));
    js_set_text(point, "drift", drift);
    js_set(point, "timeline", steadiness_series(m->seconds, m->window_s));
    json_object *histograms = js_set(point, "histograms", js_new_object());
    js_set(histograms, "latency", histogram_buckets(&all->latency));
    js_set(histograms, "from_schedule", histogram_buckets(&all->from_schedule));
    return point;
}
