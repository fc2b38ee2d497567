#include "reports/measure/histogram.h"

static uint64_t bucket_lower_ns(uint32_t bucket)
{
    const uint32_t shift = MAX(bucket >> HISTOGRAM_STEP_BITS, 1) - 1;
    return (uint64_t)(bucket - (shift << HISTOGRAM_STEP_BITS)) << shift;
}

static double milliseconds(double ns)
{
    return ns / (double)NS_PER_MS;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
    if (!from->count)
        return;
    into->count += from->count;
    into->sum_ns += from->sum_ns;
    into->max_ns = MAX(into->max_ns, from->max_ns);
    for (uint32_t bucket = 0; bucket <= histogram_bucket(from->max_ns); bucket++)
        into->buckets[bucket] += from->buckets[bucket];
}

double histogram_mean_ms(const struct histogram *histogram)
{
    return histogram->count ? milliseconds((double)histogram->sum_ns / (double)histogram->count)
                            : NAN;
}

double histogram_percentile_ms(const struct histogram *histogram, double percent)
{
    if (!histogram->count)
        return NAN;
    const uint128_t millionths = (uint128_t)histogram->count * (uint64_t)llround(percent * 1e4);
    const uint64_t rank = (uint64_t)((millionths + 999999) / 1000000);
    if (rank >= histogram->count)
        return milliseconds((double)histogram->max_ns);
    uint32_t bucket = 0;
    for (uint64_t seen = histogram->buckets[0]; seen < MAX(rank, 1);)
        seen += histogram->buckets[++bucket];
    const uint64_t middle_ns = (bucket_lower_ns(bucket) + bucket_lower_ns(bucket + 1)) / 2;
    return milliseconds((double)MIN(middle_ns, histogram->max_ns));
}

json_object *histogram_summary(const struct histogram *histogram)
{
    json_object *summary = js_new_object();
    js_set_number(summary, "mean", histogram_mean_ms(histogram));
    js_set_number(summary, "p50", histogram_percentile_ms(histogram, 50));
    js_set_number(summary, "p99", histogram_percentile_ms(histogram, 99));
    js_set_number(summary, "p999", histogram_percentile_ms(histogram, 99.9));
    js_set_number(summary, "max", histogram_percentile_ms(histogram, 100));
    return summary;
}

json_object *histogram_buckets(const struct histogram *histogram)
{
    json_object *object = js_new_object();
    json_object *lower = js_set(object, "lower_ns", js_new_array());
    json_object *counts = js_set(object, "counts", js_new_array());
    for (uint32_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        if (!histogram->buckets[bucket])
            continue;
        js_append(lower, json_object_new_uint64(bucket_lower_ns(bucket)));
        js_append(counts, json_object_new_uint64(histogram->buckets[bucket]));
    }
    return object;
}
