#include "reports/measure/histogram.h"

DEFINE_FIELDS(latencies, FIELDS(latencies, mean, p50, p99, p999, max));

DEFINE_FIELDS(buckets, LIST(buckets, lower_ns, count), LIST(buckets, counts, count));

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

struct latencies histogram_summary(const struct histogram *histogram)
{
    return (struct latencies){
        .mean = milliseconds((double)histogram->sum_ns / (double)histogram->count),
        .p50 = histogram_percentile_ms(histogram, 50),
        .p99 = histogram_percentile_ms(histogram, 99),
        .p999 = histogram_percentile_ms(histogram, 99.9),
        .max = histogram_percentile_ms(histogram, 100)};
}

struct buckets histogram_buckets(const struct histogram *histogram)
{
    struct buckets used = {0};
    for (uint32_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        if (!histogram->buckets[bucket])
            continue;
        *APPEND(used.lower_ns) = bucket_lower_ns(bucket);
        *APPEND(used.counts) = histogram->buckets[bucket];
    }
    return used;
}
