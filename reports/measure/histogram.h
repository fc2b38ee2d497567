/* Latencies: exact count, sum and maximum, and percentiles within 1%. Recording never allocates. */
#pragma once

#include "config/base/fields.h"

#define HISTOGRAM_STEP_BITS 6 /* 64 buckets to each doubling */
#define HISTOGRAM_TOP_BITS 50 /* 13 days */
#define HISTOGRAM_BUCKETS ((HISTOGRAM_TOP_BITS - HISTOGRAM_STEP_BITS + 1) << HISTOGRAM_STEP_BITS)

struct histogram {
    uint128_t sum_ns; /* 2^32 ops of 5 s would overflow 64 bits */
    uint64_t count, max_ns;
    uint64_t buckets[HISTOGRAM_BUCKETS];
};

static inline uint32_t histogram_bucket(uint64_t ns)
{
    if (ns >> HISTOGRAM_TOP_BITS)
        return HISTOGRAM_BUCKETS - 1;
    const uint32_t shift =
        (uint32_t)(63 - __builtin_clzll(ns | 1u << HISTOGRAM_STEP_BITS)) - HISTOGRAM_STEP_BITS;
    return (shift << HISTOGRAM_STEP_BITS) + (uint32_t)(ns >> shift);
}

static inline void histogram_record_many(struct histogram *histogram, uint64_t ns, uint64_t count)
{
    histogram->buckets[histogram_bucket(ns)] += count;
    histogram->count += count;
    histogram->sum_ns += (uint128_t)ns * count;
    histogram->max_ns = MAX(histogram->max_ns, ns);
}

static inline void histogram_record(struct histogram *histogram, uint64_t ns)
{
    histogram_record_many(histogram, ns, 1);
}

void histogram_merge(struct histogram *into, const struct histogram *from);
double histogram_percentile_ms(const struct histogram *histogram, double percent);

/* In milliseconds; NAN when nothing was recorded. */
struct latencies {
    double mean, p50, p99, p999, max;
};

DECLARE_FIELDS(latencies);
struct latencies histogram_summary(const struct histogram *histogram);

/* The buckets in use. */
struct buckets {
    struct counts lower_ns, counts;
};

DECLARE_FIELDS(buckets);
struct buckets histogram_buckets(const struct histogram *histogram);
