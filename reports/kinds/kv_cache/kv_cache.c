/* A KV cache: a point is valid if restores end in time, and the writes keep up. */
#include "workloads/kinds/kv_cache.h"
#include "reports/kinds/kv_cache/answer.h"
#include "reports/kinds/kv_cache/hits.h"
#include "reports/measure/figure_specs.h"
#include "reports/record/warnings.h"
#include "workloads/inference/request_trace.h"
#include "workloads/inference/traffic.h"

/* A backlog that grows is followed for so long, to see whether it would reach the limit. */
#define PROJECTED_SECONDS 3600
/* With fewer, one restore is over 1% of them. */
#define SURE_RESTORES 100
/* Of a load whose restores were late: a guess at what would hold, for a search to try next. */
#define LATE_SUFFICIENCY 0.8

DEFINE_FIELDS(kv_cache_figures,
              FIELDS(kv_cache_figures, requests, requests_per_minute, hit_percent, chunk_bytes,
                     asked_bytes_per_s),
              FIELDS(kv_cache_figures, usual_bytes_per_s, drain_bytes_per_s, played_from_s,
                     played_to_s, busiest_from_s),
              FIELDS(kv_cache_figures, chunks_read, chunks_written, chunks_from_memory,
                     chunks_borrowed),
              FIELDS(kv_cache_figures, restores, late_restores, in_time_percent),
              NESTED(kv_cache_figures, restore_ms, latencies),
              FIELDS(kv_cache_figures, longest_write_wait_s, write_share, written_bytes_per_day,
                     break_even_tokens_per_s),
              LIST(kv_cache_figures, curve, kv_curve_point, .optional = true));
DEFINE_FIELDS(stored_kv_cache,
              FIELDS(stored_kv_cache, bytes_per_token, chunk_tokens, capacity_bytes),
              FIELDS(stored_kv_cache, readers, writers, threads),
              FIELDS(stored_kv_cache, file_bytes, files_before, files_written),
              FIELDS(stored_kv_cache, trace_requests, trace_s, trace_from_s, trace_digest));

#define RESTORE_HELP "From a request's arrival until its cached tokens are read."

static const struct figure_spec figures[] = {
    {KIND_FIGURE(kv_cache.restore_ms.mean), .name = "kv-restore", .heading = "Restore time (ms)",
     .noun = "restore time", .detail = "restore ms", .caption = "Restore time against load",
     .column = "kv_restore_mean_ms", .gauge = "kv_restore_seconds", .statistic = "mean",
     .scale = 0.001, .help = RESTORE_HELP, .is_judged = true},
    {KIND_FIGURE(kv_cache.restore_ms.p99), .detail = "restore p99 ms",
     .column = "kv_restore_p99_ms", .gauge = "kv_restore_seconds", .statistic = "p99",
     .scale = 0.001, .help = RESTORE_HELP},
    {KIND_FIGURE(kv_cache.requests_per_minute), .column = "kv_requests_per_minute",
     .gauge = "kv_requests_per_second", .scale = 1.0 / 60, .help = "The requests that arrive.",
     .direction = NEITHER_IS_BETTER},
    {KIND_FIGURE(kv_cache.hit_percent), .column = "kv_hit_percent", .gauge = "kv_hit_ratio",
     .scale = 0.01, .help = "The part of the prompts' tokens that the cache held.",
     .direction = NEITHER_IS_BETTER},
    {KIND_FIGURE(kv_cache.written_bytes_per_day), .column = "kv_written_bytes_per_day",
     .gauge = "kv_written_daily_bytes", .help = "What this load writes in a day.",
     .direction = NEITHER_IS_BETTER},
    {KIND_FIGURE(kv_cache.break_even_tokens_per_s), .detail = "break-even tokens/s",
     .column = "kv_break_even_tokens_per_s", .gauge = "kv_break_even_tokens_per_second",
     .help = "Restored tokens over restore time.", .direction = HIGHER_IS_BETTER},
    {0},
};

static bool is_in_point(const struct point_parts *parts)
{
    return parts->kv_cache.chunk_bytes > 0;
}

static bool is_in_workload(const struct workload_parts *parts)
{
    return parts->kv_cache.bytes_per_token > 0;
}

/* There is only one client. */
static void merge_tally(struct tally_parts *into, const struct tally_parts *from)
{
    if (from->kv_cache.most_files)
        into->kv_cache = from->kv_cache;
}

static double in_time_percent(const struct kv_tally *tally)
{
    return 100 - 100 * (double)tally->late_restores / (double)tally->restores.count;
}

/* Probes and slices are many, and need none of this. */
static void add_long_run(struct kv_cache_figures *own, const struct measurement *m)
{
    const struct kv_caching *cache = &m->workload->kv_cache;
    const struct kv_forecast forecast = hits_forecast(m->workload, m->load);
    own->curve = forecast.curve;
    own->usual_bytes_per_s = forecast.read_bytes_per_s + forecast.write_bytes_per_s;
    if (!cache->trace)
        return;
    const double span_s = m->window_s * m->load / 100;
    own->played_from_s = seconds_of(cache->from_ns) + m->warmup_s * m->load / 100;
    own->played_to_s = own->played_from_s + span_s;
    own->busiest_from_s =
        seconds_of(traffic_busiest_start_ns(&cache->trace->prompts, (uint64_t)(span_s * NS_PER_S)));
}

static void fill_point(struct point *point, const struct measurement *m)
{
    const struct kv_caching *cache = &m->workload->kv_cache;
    const struct kv_tally *tally = &m->tally->parts.kv_cache;
    const double tokens = cache->chunk_tokens;
    point->parts.kv_cache = (struct kv_cache_figures){
        .chunk_bytes = kv_file_bytes(cache),
        .requests = tally->requests,
        .restores = tally->restores.count,
        .late_restores = tally->late_restores,
        .chunks_read = tally->chunks_read,
        .chunks_written = tally->chunks_written,
        .chunks_from_memory = tally->chunks_from_memory,
        .chunks_borrowed = tally->chunks_borrowed,
        .requests_per_minute = cache->trace ? 60 * (double)tally->requests / m->window_s : m->load,
        .usual_bytes_per_s = NAN,
        .played_from_s = NAN,
        .played_to_s = NAN,
        .busiest_from_s = NAN,
        .drain_bytes_per_s =
            (double)tally->chunks_drained * kv_file_bytes(cache) / seconds_of(tally->writing_ns),
        .asked_bytes_per_s =
            (double)(tally->chunks_hit - tally->chunks_from_memory + tally->chunks_to_write) *
            kv_file_bytes(cache) / m->window_s,
        .hit_percent = 100 * (double)tally->chunks_hit * tokens / (double)tally->prompt_tokens,
        .in_time_percent = in_time_percent(tally),
        .restore_ms = histogram_summary(&tally->restores),
        .longest_write_wait_s = seconds_of(tally->longest_wait_ns),
        .write_share = kv_write_share(tally, m->window_s),
        .written_bytes_per_day =
            (double)tally->chunks_written * kv_file_bytes(cache) / m->window_s * SECONDS_PER_DAY,
        .break_even_tokens_per_s =
            (double)tally->chunks_read * tokens / ((double)tally->restores.sum_ns / 1e9)};
    if (!tally->is_probe && !tally->is_slice)
        add_long_run(&point->parts.kv_cache, m);
    point->dataset_bytes = tally->most_files * kv_file_bytes(cache);
    point->dataset_to_memory = (double)point->dataset_bytes / point->memory_bytes;
    point->dataset_is_small = point->dataset_to_memory < MIN_DATASET_TO_MEMORY;
    /* Requests differ a hundredfold, so the latency is not meant to be steady. */
    point->steady.range_percent = NAN;
}

static bool restores_in_time(struct rule_outcome *outcome, const struct measurement *m)
{
    outcome->observed = in_time_percent(&m->tally->parts.kv_cache);
    outcome->limit = RESTORES_IN_TIME_PERCENT;
    return !isnan(outcome->observed);
}

static bool write_backlog(struct rule_outcome *outcome, const struct measurement *m)
{
    const struct kv_tally *tally = &m->tally->parts.kv_cache;
    const double share = kv_write_share(tally, m->window_s);
    outcome->observed = seconds_of(tally->longest_wait_ns) + fmax(0, share - 1) * PROJECTED_SECONDS;
    outcome->limit = seconds_of(MAX_WRITE_WAIT_NS);
    if (share > 1)
        outcome->detail = xasprintf(
            "after an hour, since writes come %.2f times as fast as the storage takes them", share);
    return true;
}

/* Slices are judged together. A probe that has failed otherwise may have been cut short for that.
 */
static bool enough_restores(struct rule_outcome *outcome, const struct measurement *m)
{
    const struct kv_tally *tally = &m->tally->parts.kv_cache;
    outcome->observed = (double)tally->restores.count;
    outcome->limit = MIN_RESTORES;
    if (tally->is_slice)
        return false;
    return !tally->is_probe || outcome->observed >= outcome->limit ||
           (!tally->late_restores && kv_write_share(tally, m->window_s) < 1.1);
}

static const struct rule_spec rules[] = {
    {.name = "restore",
     .subject = OF_RATE,
     .observe = restores_in_time,
     .wording = "the deadline was met by",
     .brief = "the restores"},
    {.name = "write-backlog",
     .subject = OF_WAIT,
     .observe = write_backlog,
     .wording = "a chunk's wait to be written comes to"},
    {.name = "restore-count",
     .subject = OF_SAMPLES,
     .blames = LIMIT_TOO_FEW,
     .observe = enough_restores,
     .brief = "restores"},
    {0},
};

static double achieved(const struct point *point)
{
    const struct kv_cache_figures *cache = &point->parts.kv_cache;
    if (!is_in_point(&point->parts))
        return NAN;
    return fmin(1, fmin(cache->in_time_percent / 100, 1 / cache->write_share));
}

/* Reads come first, so in an overload the writes alone would make it seem worse than it is. A few
 * late restores say little of how far the load is too high. */
static double sufficiency(const struct point *point, const struct validity_limits *limits)
{
    (void)limits;
    const struct kv_cache_figures *cache = &point->parts.kv_cache;
    if (!is_in_point(&point->parts))
        return NAN;
    return fmin(fmax(1 / cache->write_share, point->bytes_per_s / cache->asked_bytes_per_s),
                rules_find(point->failed_rules, "restore") ? LATE_SUFFICIENCY : 1);
}

static bool has_few_restores(const struct point *point)
{
    return point->valid && point->parts.kv_cache.restores < SURE_RESTORES;
}

static void warn(struct warning_list *warnings, const struct record *record)
{
    const struct stored_kv_cache *cache = &record->workload.parts.kv_cache;
    warn_where(warnings, record, has_few_restores, "few-restores",
               "the window held fewer than 100 restores. The rare longest prompts may not have "
               "been among them, so the figures are rough, and the load may be too high.");
    warn_where(warnings, record, kv_played_quiet_stretch, "quiet-stretch",
               "the window played a stretch of the trace that asks much less of the storage than "
               "the trace does on average, so the whole trace may fail at that speed.");
    if (cache->files_written < 2 * cache->writers)
        add_warning(warnings, "few-kv-files",
                    "There was room for only %" PRIu64 " written chunks at once, so the %" PRIu64
                    " writers may have waited for room, and the storage may do more.",
                    cache->files_written, cache->writers);
}

static struct label source_text(const struct stored_kv_cache *cache)
{
    if (!cache->trace_requests)
        return label_of(
            "made-up conversations, fitted to the Mooncake trace of a real chat service");
    return label_of("a trace of %" PRIu64 " requests in %s, %s", cache->trace_requests,
                    format_duration(cache->trace_s).text,
                    cache->trace_from_s > 0
                        ? label_of("from %s on", format_duration(cache->trace_from_s).text).text
                        : "from its start, with an empty cache");
}

static void describe(xmlNode *section, const struct stored_workload *workload)
{
    const struct stored_kv_cache *cache = &workload->parts.kv_cache;
    document_field(section, "KV cache",
                   "%s for %s, in chunks of %" PRIu64 " tokens (%s), with %" PRIu64 " thread%s",
                   format_size((double)cache->capacity_bytes).text, kv_model_text(cache).text,
                   cache->chunk_tokens, format_size((double)cache->file_bytes).text, cache->threads,
                   plural(cache->threads));
    document_field(section, "Traffic from", "%s", source_text(cache).text);
    document_field(
        section, "Real files", "at most %s; a hit on a chunk without a file reads another chunk's",
        format_size((double)((cache->files_before + cache->files_written) * cache->file_bytes))
            .text);
    document_field(section, "To be valid",
                   "99%% of at least %d restores end within 2 s, plus 0.1 s for each 1,024 tokens; "
                   "and no chunk waits 30 s to be written, nor would after an hour of this load",
                   MIN_RESTORES);
}

static void forecast(struct plan_parts *parts, const struct workload *workload, uint32_t load)
{
    parts->kv_cache = hits_forecast(workload, load);
}

static struct label input_text(const struct stored_workload *workload)
{
    const struct stored_kv_cache *cache = &workload->parts.kv_cache;
    if (!cache->trace_digest)
        return label_of("made up");
    return label_of("%" PRIu64 " of the trace %.16s, from %g s", cache->trace_requests,
                    cache->trace_digest, cache->trace_from_s);
}

static void add_method(struct tags *facts, const struct stored_workload *workload)
{
    const struct stored_kv_cache *cache = &workload->parts.kv_cache;
    facts_addf(facts, "KV cache", "%s for %s", format_size((double)cache->capacity_bytes).text,
               kv_model_text(cache).text);
    facts_add(facts, "requests", input_text(workload).text);
    facts_addf(facts, "room for written chunks", "%" PRIu64, cache->files_written);
}

static void add_needs(struct sizing *sizing, const struct record *record, const struct point *point)
{
    sizing->capacity_bytes = (double)record->workload.parts.kv_cache.capacity_bytes;
    sizing->bytes_written_per_day = point->parts.kv_cache.written_bytes_per_day;
}

static void draw(xmlNode *section, const struct record *record)
{
    AUTO_FREE struct points points = record_attempts_by_load(record);
    const struct point *scored = points_at_load(record->points, record->score.load);
    if (record->points.count)
        hits_draw(section, record, scored ? scored : record->points.items);
    if (points.count < 2)
        return;
    struct chart restores = chart_new(record_metric(record), "Restore time (ms)");
    chart_series(&restores, "mean");
    EACH(point, points)
        chart_mark(&restores, (double)point->load, point->parts.kv_cache.restore_ms.mean,
                   !point->valid);
    chart_series(&restores, "p99");
    EACH(point, points)
        chart_mark(&restores, (double)point->load, point->parts.kv_cache.restore_ms.p99,
                   !point->valid);
    chart_draw(&restores, document_figure(section, "Restore time against load"));
    struct chart writes = chart_new(record_metric(record), "Time needed for writes (%)");
    writes.limit = 100;
    chart_series(&writes, "");
    EACH(point, points)
        chart_mark(&writes, (double)point->load, 100 * point->parts.kv_cache.write_share,
                   !point->valid);
    chart_draw(&writes,
               document_figure(section, "Writes against load: above 100%, they fall behind"));
}

static void add_tables(xmlNode *section, const struct record *record)
{
    xmlNode *table =
        document_table(section, ">Load|>Seconds|>Requests|>Hit ratio|>Restores|>In time|>Mean "
                                "(ms)|>p99 (ms)|>Break-even (tokens/s)|Valid");
    EACH(point, record->points) {
        const struct kv_cache_figures *cache = &point->parts.kv_cache;
        xmlNode *row = point_row(table, point);
        document_number_cell(row, point->seconds, 0);
        document_number_cell(row, cache->requests, 0);
        document_percent_cell(row, cache->hit_percent / 100);
        document_number_cell(row, cache->restores, 0);
        document_percent_cell(row, cache->in_time_percent / 100);
        document_number_cell(row, cache->restore_ms.mean, 1);
        document_number_cell(row, cache->restore_ms.p99, 1);
        document_number_cell(row, cache->break_even_tokens_per_s, 0);
        document_text_cell(row, point->valid ? "yes" : "INVALID");
    }
    table = document_table(section, ">Load|>Read MB/s|>Write MB/s|>Chunks read|>From "
                                    "memory|>Written|>Longest write wait (s)|>Written a day");
    EACH(point, record->points) {
        const struct kv_cache_figures *cache = &point->parts.kv_cache;
        xmlNode *row = point_row(table, point);
        document_number_cell(row, kv_mb_per_s(point, cache->chunks_read), 1);
        document_number_cell(row, kv_mb_per_s(point, cache->chunks_written), 1);
        document_number_cell(row, cache->chunks_read, 0);
        document_number_cell(row, cache->chunks_from_memory, 0);
        document_number_cell(row, cache->chunks_written, 0);
        document_number_cell(row, cache->longest_write_wait_s, 2);
        document_size_cell(row, cache->written_bytes_per_day);
    }
    document_paragraph(
        section, TONE_NOTE,
        "A restore reads the part of a prompt that the cache holds, and is timed from the "
        "request's arrival. The hit ratio is the share of the prompts' tokens that the cache "
        "held. A chunk that is still to be written comes from memory. The MB/s are those of the "
        "window's requests, some of which end after it. A MB is 10^6 bytes.");
}

static void add_probe_cells(xmlNode *row, const struct point *probe)
{
    document_percent_cell(row, probe->parts.kv_cache.in_time_percent / 100);
    document_number_cell(row, probe->parts.kv_cache.restore_ms.mean, 1);
    document_percent_cell(row, probe->parts.kv_cache.write_share);
}

static struct label progress(const struct point *point)
{
    const struct kv_cache_figures *cache = &point->parts.kv_cache;
    return label_of("%" PRIu64 " of %" PRIu64 " restores in time, %.0f MB/s, ",
                    cache->restores - cache->late_restores, cache->restores,
                    point->bytes_per_s / 1e6);
}

const struct kind_report kv_cache_report = {
    .is_in_point = is_in_point,
    .is_in_workload = is_in_workload,
    .merge_tally = merge_tally,
    .fill_point = fill_point,
    .rules = rules,
    .figures = figures,
    .achieved = achieved,
    .sufficiency = sufficiency,
    .warn = warn,
    .add_headlines = kv_add_headlines,
    .add_findings = kv_add_findings,
    .advise = kv_advise,
    .describe = describe,
    .forecast = forecast,
    .describe_plan = hits_describe_plan,
    .draw = draw,
    .add_tables = add_tables,
    .add_needs = add_needs,
    .add_method = add_method,
    .input_text = input_text,
    .evicts = true,
    .margins = "restore write-backlog restore-count",
    .probe_columns = ">Restores in time|>Mean restore (ms)|>Time needed for writes",
    .add_probe_cells = add_probe_cells,
    .has_own_mix = true,
    .metric = METRIC_KV_RESTORE,
    .conclude = kv_conclude,
    .abridge = kv_abridge,
    .answer = kv_answer,
    .progress = progress};
