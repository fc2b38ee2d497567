#include "reports/measure/measurement.h"

#include "reports/measure/blame.h"
#include "reports/measure/load_kind.h"
#include "workloads/load_kind.h"

/* Generous, so that nobody else is blamed for our own I/O: three mirrors, a journal commit for
 * each write, and an inode written for each op. */
#define WRITE_AMPLIFICATION 3
#define JOURNAL_BYTES_PER_WRITE (64.0 * KIB)
#define METADATA_BYTES_PER_OP (4.0 * KIB)

static struct op_figures figures_of(const struct measurement *m, const char *name, int component,
                                    int kind)
{
    AUTO_FREE struct op_tally *sum = tally_sum(m->tally, component, kind);
    return (struct op_figures){.name = text_clone(name),
                               .count = sum->completed,
                               .bytes = sum->bytes,
                               .ops_per_s = op_tally_ops_per_s(sum, m->window_s),
                               .latency_ms = histogram_summary(&sum->latency),
                               .from_schedule_ms = histogram_summary(&sum->from_schedule)};
}

static struct ops_by_kind by_kind(const struct measurement *m, int component)
{
    struct ops_by_kind kinds = {0};
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        if (component == TALLY_ALL ? workload_uses(m->workload, kind)
                                   : component_uses(&m->workload->components[component], kind))
            *APPEND(kinds) = figures_of(m, op_kinds[kind].name, component, (int)kind);
    }
    return kinds;
}

static void set_components(struct point *point, const struct measurement *m)
{
    for (int c = 0; c < (int)m->workload->component_count; c++) {
        const struct component *component = &m->workload->components[c];
        *APPEND(point->components) = (struct component_figures){
            .all = figures_of(m, component->name, c, TALLY_ALL),
            .requested_ops_per_s =
                component->ops_per_ks ? component_ops_per_s(component) * m->load : NAN,
            .achieved_fraction = NAN,
            .ops = by_kind(m, c)};
    }
}

/* At most that: some of the threads' time lies between calls. */
static double part_of_time_in_calls(const struct tally *tally, double ns)
{
    const double share = ns / (double)tally->in_storage_ns;
    return share > 1 ? 1 : share;
}

/* Where nothing was counted, 0 / 0 gives the NAN that stands for "not measured". */
static struct generator_figures generator_evidence(const struct measurement *m)
{
    const struct tally *tally = m->tally;
    return (struct generator_figures){
        .cpus = m->usage.cpus,
        .cpu_share = m->usage.busiest_cpu_share,
        .idle_lateness_ms = (double)tally->idle_lateness_ns / (double)tally->idle_ops / NS_PER_MS,
        .host_cpu_share = m->usage.host_cpu_share,
        .waiting_share = (double)tally->behind_waiting_ns /
                         (double)(tally->behind_waiting_ns + tally->behind_in_storage_ns),
        .behind_share = part_of_time_in_calls(tally, (double)tally->behind_in_storage_ns),
        .cpu_wait_share = part_of_time_in_calls(tally, tally->cpu_wait_ns),
        .on_cpu_share =
            part_of_time_in_calls(tally, tally->cpu_wait_ns + 1e9 * m->usage.cpu_seconds),
        .throttled_share = m->usage.throttled_share,
        .huge_page_share = (double)m->usage.huge_pages_granted / (double)m->usage.huge_pages_wanted,
        .threads = tally->threads,
        .threads_in_place =
            m->placed ? (double)(tally->threads - MIN(tally->threads, tally->threads_astray)) : NAN,
        .event_loop_cpu_share = tally->event_loop_cpu_share > 0 ? tally->event_loop_cpu_share : NAN,
        .out_of_threads = tally->threads_denied > 0,
        .ringless_transfers = tally->ringless_transfers,
        .shared_ring = {.transfers = tally->shared_ring_transfers,
                        .depth = tally->shared_ring_depth,
                        .passed_on = tally->shared_ring_passed_on,
                        .added_ms = (double)tally->shared_ring_added_ns /
                                    (double)tally->shared_ring_transfers / NS_PER_MS,
                        .cpu_share = tally->shared_ring_cpu_share}};
}

static void set_validity(struct point *point, const struct measurement *m)
{
    rules_judge(m, &point->rules);
    EACH(rule, point->rules)
        if (!rule->met)
            fields_copy(&rule_outcome_fields, APPEND(point->failed_rules), rule);
    point->valid = point->failed_rules.count == 0;
    point->limited_by = blame_weigh(point);
}

static double requested_ops_per_s(const struct measurement *m, uint64_t jobs)
{
    const double of_job = workload_ops_per_s(m->workload);
    return of_job > 0 ? of_job * (double)jobs : NAN;
}

/* NAN if unknown. Either count can only be too high: a server's by other programs' reads, and this
 * program's by those that a cache on a local disk served. */
static double bytes_from_storage(const struct measurement *m)
{
    return fmin(m->usage.server_read_bytes,
                m->why_no_cache_share ? NAN : m->usage.storage_read_bytes);
}

static void set_cache_shares(struct point *point, const struct measurement *m)
{
    const struct usage *usage = &m->usage;
    const double fetched = point->read_bytes > 0 ? bytes_from_storage(m) : NAN;
    /* Read-ahead can fetch more than was asked for. */
    point->cache_share = isnan(fetched) ? NAN : fmax(0, 1 - fetched / (double)point->read_bytes);
    if (isnan(fetched))
        point->cache_share_reason =
            text_clone(point->read_bytes > 0 ? m->why_no_cache_share : "nothing was read");
    point->dataset_bytes = layout_job_bytes(m->workload) * workload_jobs(m->workload, m->load);
    point->memory_bytes = usage->memory_bytes;
    point->dataset_to_memory = (double)point->dataset_bytes / usage->memory_bytes;
    point->dataset_is_small = point->dataset_to_memory < MIN_DATASET_TO_MEMORY;
    /* Writes that never left the cache, or that replaced pages which were still dirty. */
    const double stored = fmin(usage->drive_write_bytes, usage->server_write_bytes);
    const double reached = fmin(stored, usage->storage_write_bytes);
    point->write_cache_share = point->write_bytes > 0 && !isnan(stored)
                                   ? fmax(0, 1 - reached / (double)point->write_bytes)
                                   : NAN;
}

/* What the drives moved beyond the most that this load could have caused. */
static double other_io_bytes(const struct point *point, const struct measurement *m,
                             uint64_t write_ops)
{
    const struct usage *usage = &m->usage;
    const double read =
        fmax(usage->storage_read_bytes, m->why_no_cache_share ? (double)point->read_bytes : 0);
    const double written = fmax(usage->storage_write_bytes, (double)point->write_bytes);
    const double caused =
        WRITE_AMPLIFICATION * written + JOURNAL_BYTES_PER_WRITE * (double)write_ops;
    const double beyond = fmax(0, usage->drive_read_bytes - read) +
                          fmax(0, usage->drive_write_bytes - caused) -
                          METADATA_BYTES_PER_OP * (double)point->op_count;
    return isnan(usage->drive_read_bytes) ? NAN : fmax(0, beyond);
}

static void set_traffic(struct point *point, const struct measurement *m)
{
    uint64_t write_ops = 0;
    for (enum op_kind kind = 0; op_transfers(kind); kind++) {
        AUTO_FREE struct op_tally *sum = tally_sum(m->tally, TALLY_ALL, (int)kind);
        if (op_writes(kind)) {
            point->write_bytes += sum->bytes;
            point->write_bytes_per_s += op_tally_bytes_per_s(sum, m->window_s);
            write_ops += sum->completed;
        } else {
            point->read_bytes += sum->bytes;
            point->read_bytes_per_s += op_tally_bytes_per_s(sum, m->window_s);
        }
    }
    point->disclosure_mb_per_s = disclosure_mb_per_s(point->bytes_per_s);
    point->other_io_bytes_per_s = other_io_bytes(point, m, write_ops) / m->usage.seconds;
}

struct point point_from_measurement(const struct measurement *m)
{
    AUTO_FREE struct op_tally *all = tally_sum(m->tally, TALLY_ALL, TALLY_ALL);
    struct point point = {
        .load = m->load,
        .started_utc = xstrdup(format_utc(m->started).text),
        .warmup_seconds = m->warmup_s,
        .seconds = m->window_s,
        .requested_ops_per_s = requested_ops_per_s(m, m->load),
        .op_count = all->completed,
        .ops_per_s = op_tally_ops_per_s(all, m->window_s),
        .bytes_per_s = op_tally_bytes_per_s(all, m->window_s),
        .never_issued = m->tally->never_issued,
        .errors = m->tally->errors,
        .paused_seconds = m->usage.paused_seconds,
        .paused_after_seconds = m->usage.paused_after_seconds,

        .io_limit_share = m->usage.io_limit_share,
        .cpu_seconds = m->usage.cpu_seconds,
        .latency_ms = histogram_summary(&all->latency),
        .from_schedule_ms = histogram_summary(&all->from_schedule),
        .files_per_s = (double)m->tally->files_opened / m->window_s,
        .open_ms = histogram_summary(&m->tally->opens),
        .transfer_ms = histogram_summary(&m->tally->transfers),
        .fsync_ms = histogram_summary(&m->tally->fsyncs),
        .first_byte_ms = histogram_summary(&m->tally->first_bytes),
        .requests = m->tally->requests,
        .ops = by_kind(m, TALLY_ALL),
        .generator = generator_evidence(m),
        .parts = m->parts,
        .histograms = {histogram_buckets(&all->latency), histogram_buckets(&all->from_schedule)}};
    set_traffic(&point, m);
    set_cache_shares(&point, m);
    set_components(&point, m);
    const double wall_s = point_wall_seconds(&point);
    point.timeline =
        steadiness_series(m->seconds, wall_s, kind_leading(m->workload->has)->utilisation != NULL);
    point.steady = steadiness_of_window(&point.timeline, point.latency_ms.max);
    EACH_KIND(kind, m->workload->has)
        if (kind->fill_point)
            kind->fill_point(&point, m);
    set_validity(&point, m); /* last, since the blame weighs the rest */
    return point;
}
void client_add_figures(struct client_figures *client, const struct measurement *m)
{
    const struct op_figures all = figures_of(m, NULL, TALLY_ALL, TALLY_ALL);
    const struct kind_report *lead = kind_leading(m->workload->has);
    client->requested_ops_per_s = requested_ops_per_s(m, client->jobs);
    client->utilisation = lead->utilisation ? lead->utilisation(m->tally) : NAN;
    client->op_count = all.count;
    client->ops_per_s = all.ops_per_s;
    AUTO_FREE struct op_tally *sum = tally_sum(m->tally, TALLY_ALL, TALLY_ALL);
    client->bytes_per_s = op_tally_bytes_per_s(sum, m->window_s);
    client->errors = m->tally->errors;
    client->cpu_seconds = m->usage.cpu_seconds;
    client->cpu_share = m->usage.busiest_cpu_share;
    client->latency_ms = all.latency_ms;
    client->from_schedule_ms = all.from_schedule_ms;
}
