#include "reports/kinds/kv_cache/hits.h"

#include "workloads/inference/request_trace.h"
#include "workloads/inference/traffic.h"
#include "workloads/kinds/kv_cache.h"

#define BAR "##################################################"

DEFINE_FIELDS(kv_curve_point, FIELDS(kv_curve_point, capacity_bytes, hit_percent));
DEFINE_FIELDS(kv_forecast, FIELDS(kv_forecast, requests, chunks_read, chunks_written),
              FIELDS(kv_forecast, requests_per_minute, hit_percent),
              FIELDS(kv_forecast, read_bytes_per_s, write_bytes_per_s, written_bytes_per_day,
                     busiest_from_s),
              LIST(kv_forecast, curve, kv_curve_point));

struct kv_forecast hits_forecast(const struct workload *workload, uint32_t load)
{
    const struct kv_caching *cache = &workload->kv_cache;
    const struct hit_forecast hits = traffic_forecast(cache, load);
    const double per_minute = traffic_requests_per_minute(cache, load);
    const struct byte_rates rates = kv_rates_of(cache, load, &hits);
    struct kv_forecast forecast = {.requests = hits.requests,
                                   .chunks_read = hits.chunks_read,
                                   .chunks_written = hits.chunks_written,
                                   .requests_per_minute = per_minute,
                                   .hit_percent = hits.hit_percent,
                                   .read_bytes_per_s = rates.read_bytes_per_s,
                                   .write_bytes_per_s = rates.write_bytes_per_s};
    forecast.written_bytes_per_day = forecast.write_bytes_per_s * SECONDS_PER_DAY;
    forecast.busiest_from_s =
        cache->trace ? seconds_of(traffic_busiest_start_ns(&cache->trace->prompts, 60 * NS_PER_S))
                     : NAN;
    EACH(point, hits.curve)
        *APPEND(forecast.curve) =
            (struct kv_curve_point){point->capacity_bytes, point->hit_percent};
    free(hits.curve.items);
    return forecast;
}

void hits_describe_plan(xmlNode *section, const struct stored_workload *workload,
                        const struct plan_parts *parts, double load)
{
    const struct stored_kv_cache *cache = &workload->parts.kv_cache;
    const struct kv_forecast *forecast = &parts->kv_cache;
    const struct label rate = load_text((uint64_t)load, workload->metric);
    document_field(section, "Hit ratio", "%.2f%% of the prompts' tokens, %s%s",
                   forecast->hit_percent,
                   cache->trace_requests ? "for the whole trace from an empty cache"
                                         : "after long running at ",
                   cache->trace_requests ? "" : rate.text);
    if (cache->trace_requests)
        document_field(section, "Chunks", "%" PRIu64 " read and %" PRIu64 " written",
                       forecast->chunks_read, forecast->chunks_written);
    if (cache->trace_requests)
        document_field(section, "Busiest minute", "starts at second %.0f",
                       floor(forecast->busiest_from_s));
    if (!isnan(forecast->requests_per_minute))
        document_field(
            section, "Storage needed",
            "%.0f MB/s of reads and %.0f MB/s of writes on average, or %s written a day, at %s",
            forecast->read_bytes_per_s / 1e6, forecast->write_bytes_per_s / 1e6,
            format_size(forecast->written_bytes_per_day).text, rate.text);
    xmlNode *table = document_table(section, ">Capacity|>Hit ratio|Each # is 2%");
    EACH(point, forecast->curve) {
        xmlNode *row = document_row(table, TONE_PLAIN);
        document_size_cell(row, point->capacity_bytes);
        document_cell(row, "%.2f%%", point->hit_percent);
        document_cell(row, "%.*s%s", (int)round(point->hit_percent / 2), BAR,
                      point->capacity_bytes == cache->capacity_bytes ? " <- this cache" : "");
    }
}

void hits_draw(xmlNode *section, const struct record *record, const struct point *point)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    const struct stored_kv_cache *cache = &record->workload.parts.kv_cache;
    const struct kv_curve curve = point->parts.kv_cache.curve;
    if (curve.count < 2)
        return;
    /* The cache's own capacity may lie far out, where the curve is flat. */
    const uint64_t top_bytes = MIN(curve.items[curve.count - 1].capacity_bytes,
                                   4 * curve.items[curve.count - 2].capacity_bytes);
    const int power = (int)fmax(0, fmin(5, floor(log2((double)top_bytes) / 10)));
    const struct label axis = label_of("Capacity (%s)", units[power]);
    struct chart chart = chart_new(axis.text, "Hit ratio (%)");
    chart_series(&chart, "");
    EACH(mark, curve)
        if (mark->capacity_bytes <= top_bytes)
            chart_mark(&chart, (double)mark->capacity_bytes / exp2(10 * power), mark->hit_percent,
                       false);
    if (cache->capacity_bytes <= top_bytes)
        *APPEND(chart.events) = (double)cache->capacity_bytes / exp2(10 * power);
    const struct label caption =
        label_of("Hit ratio against capacity, %s (this cache: %s)",
                 cache->trace_requests ? "for the whole trace" : "at this load",
                 format_size((double)cache->capacity_bytes).text);
    chart_draw(&chart, document_figure(section, caption.text));
}
