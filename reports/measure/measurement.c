#include "reports/measure/measurement.h"

#include "reports/measure/blame.h"

/* Generous, so that nobody else is blamed for our own I/O: three mirrors, a journal commit for
 * each write, and an inode written for each op. */
#define WRITE_AMPLIFICATION 3
#define JOURNAL_BYTES_PER_WRITE (64.0 * KIB)
#define METADATA_BYTES_PER_OP (4.0 * KIB)

static struct op_figures figures_of(const struct measurement *m, const char *name, int component,
                                    int kind)
{
    AUTO_FREE struct op_tally *sum = tally_sum(m->tally, component, kind);
    return (struct op_figures){text_clone(name),
                               sum->completed,
                               sum->bytes,
                               (double)sum->completed / m->window_s,
                               histogram_summary(&sum->latency),
                               histogram_summary(&sum->from_schedule)};
}

static struct ops_by_kind by_kind(const struct measurement *m, int component)
{
    struct ops_by_kind kinds = {0};
    for (enum op_kind kind = 0; kind < OP_KIND_COUNT; kind++) {
        const bool used = ANY(for (int c = 0; c < (int)m->workload->component_count; c++),
                              ((component == TALLY_ALL || component == c) &&
                               component_uses(&m->workload->components[c], kind)));
        if (used)
            *APPEND(kinds) = figures_of(m, op_kinds[kind].name, component, (int)kind);
    }
    return kinds;
}

static void set_components(struct point *point, const struct measurement *m)
{
    for (int c = 0; c < (int)m->workload->component_count; c++) {
        const struct component *component = &m->workload->components[c];
        *APPEND(point->components) = (struct component_figures){
            figures_of(m, component->name, c, TALLY_ALL),
            component->ops_per_ks ? component_ops_per_s(component) * m->load : NAN,
            (component->kind == LOAD_TRAINING) ? NAN : rules_fraction(&m->tally->components[c]),
            by_kind(m, c)};
    }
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

static struct generator_figures generator_evidence(const struct measurement *m)
{
    const struct tally *tally = m->tally;
    return (struct generator_figures){
        .cpus = m->usage.cpus,
        .cpu_share = m->usage.busiest_cpu_share,
        .idle_lateness_ms = idle_lateness_ms(tally),
        .host_cpu_share = m->usage.host_cpu_share,
        .waiting_share = waiting_share(tally),
        .behind_share = part_of_time_in_calls(tally, (double)tally->behind_in_storage_ns),
        .cpu_wait_share = part_of_time_in_calls(tally, tally->cpu_wait_ns),
        .on_cpu_share =
            part_of_time_in_calls(tally, tally->cpu_wait_ns + 1e9 * m->usage.cpu_seconds),
        .throttled_share = m->usage.throttled_share,
        .huge_page_share = m->usage.huge_pages_wanted ? (double)m->usage.huge_pages_granted /
                                                            (double)m->usage.huge_pages_wanted
                                                      : NAN,
        .threads = tally->threads,
        .threads_in_place =
            m->placed ? (double)(tally->threads - MIN(tally->threads, tally->threads_astray)) : NAN,
        .out_of_threads = tally->threads_denied > 0,
        .ringless_transfers = tally->ringless_transfers,
        .shared_ring = {
            tally->shared_ring_transfers, tally->shared_ring_depth, tally->shared_ring_passed_on,
            (double)tally->shared_ring_added_ns / (double)tally->shared_ring_transfers / NS_PER_MS,
            tally->shared_ring_cpu_share}};
}

static void set_validity(struct point *point, const struct measurement *m)
{
    rules_judge(m->tally, m->workload, &point->rules);
    EACH(rule, point->rules)
        if (!rule->met)
            fields_copy(&rule_outcome_fields, APPEND(point->failed_rules), rule);
    point->valid = point->failed_rules.count == 0;
    point->limited_by = blame_weigh(point);
}

static void set_rates(struct point *point, const struct measurement *m, const struct op_tally *all)
{
    const double requested = workload_ops_per_s(m->workload) * m->load;
    point->requested_ops_per_s = requested > 0 ? requested : NAN;
    point->op_count = all->completed;
    point->read_bytes = bytes_moved(m->tally, false);
    point->write_bytes = bytes_moved(m->tally, true);
    point->ops_per_s = (double)all->completed / m->window_s;
    point->bytes_per_s = (double)all->bytes / m->window_s;
    point->disclosure_mb_per_s = disclosure_mb_per_s(point->bytes_per_s);
    point->read_bytes_per_s = (double)point->read_bytes / m->window_s;
    point->write_bytes_per_s = (double)point->write_bytes / m->window_s;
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
    point->dataset_bytes = layout_job_bytes(m->workload) * m->load;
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

static void set_training(struct point *point, const struct measurement *m)
{
    const struct training_tally *training = &m->tally->training;
    if (!training->accelerators)
        return;
    const double readers = (double)training->accelerators *
                           workload_component_of(m->workload, LOAD_TRAINING)->instances;
    const double every_s = seconds_of(m->workload->checkpoint.every_ns);
    point->training =
        (struct training_figures){100 * training->stepping_share,
                                  training->accelerators,
                                  training->steps,
                                  training->corpus_files,
                                  training->samples / m->window_s,
                                  (double)training->reading_ns / 1e9 / readers / m->window_s,
                                  histogram_summary(&training->stalls)};
    point->checkpoint = m->checkpoint;
    point->checkpoint.goodput =
        point->training.utilisation * every_s / (every_s + m->checkpoint.seconds);
}

struct point point_from_measurement(const struct measurement *m)
{
    AUTO_FREE struct op_tally *all = tally_sum(m->tally, TALLY_ALL, TALLY_ALL);
    const double wall_s = m->window_s + m->checkpoint.halted_seconds;
    struct point point = {
        .load = m->load,
        .started_utc = xstrdup(format_utc(m->started).text),
        .warmup_seconds = m->warmup_s,
        .seconds = m->window_s,
        .never_issued = m->tally->never_issued,
        .errors = m->tally->errors,
        .paused_seconds = m->usage.paused_seconds,
        .paused_after_seconds = m->usage.paused_after_seconds,
        .other_io_bytes_per_s = other_io_bytes(m, all) / m->usage.seconds,
        .io_limit_share = m->usage.io_limit_share,
        .cpu_seconds = m->usage.cpu_seconds,
        .latency_ms = histogram_summary(&all->latency),
        .from_schedule_ms = histogram_summary(&all->from_schedule),
        .files_per_s = (double)m->tally->files_opened / m->window_s,
        .open_ms = histogram_summary(&m->tally->opens),
        .transfer_ms = histogram_summary(&m->tally->transfers),
        .fsync_ms = histogram_summary(&m->tally->fsyncs),
        .ops = by_kind(m, TALLY_ALL),
        .generator = generator_evidence(m),
        .drift =
            steadiness_drift(m->seconds, wall_s, (uint64_t)workload_streams(m->workload) * m->load),
        .timeline = steadiness_series(m->seconds, wall_s, m->workload->training.batch > 0),
        .histograms = {histogram_buckets(&all->latency), histogram_buckets(&all->from_schedule)}};
    set_rates(&point, m, all);
    set_cache_shares(&point, m);
    set_components(&point, m);
    set_training(&point, m);
    set_validity(&point, m); /* last, since the verdict weighs the rest */
    return point;
}
void client_add_figures(struct client_figures *client, const struct measurement *m)
{
    const struct op_figures all = figures_of(m, NULL, TALLY_ALL, TALLY_ALL);
    client->requested_ops_per_s = workload_ops_per_s(m->workload) * (double)client->jobs;
    if (!m->workload->has[LOAD_PACED])
        client->requested_ops_per_s = NAN;
    client->utilisation =
        m->tally->training.accelerators ? 100 * m->tally->training.stepping_share : NAN;
    client->op_count = all.count;
    client->ops_per_s = all.ops_per_s;
    client->bytes_per_s = (double)all.bytes / m->window_s;
    client->errors = m->tally->errors;
    client->cpu_seconds = m->usage.cpu_seconds;
    client->cpu_share = m->usage.busiest_cpu_share;
    client->latency_ms = all.latency_ms;
    client->from_schedule_ms = all.from_schedule_ms;
}
