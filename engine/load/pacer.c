#include "engine/load/pacer.h"

#include "workloads/random.h"

#define NS_PER_KS (1000 * NS_PER_S)

/* Multiples of the golden ratio spread any number of streams evenly over the period, and a
 * stream's phase stays the same as the load grows. */
struct pacer pacer_new(const struct workload *workload, struct stream_id stream, uint64_t start_ns)
{
    const struct component *component = &workload->components[stream.component];
    const uint64_t number = (uint64_t)stream.job * component->instances + stream.instance;
    const uint64_t fraction = number * GOLDEN_RATIO_64 + random_mix(stream.component);
    const uint64_t period_ns = NS_PER_KS / component->ops_per_ks;
    return (struct pacer){start_ns + random_scale(fraction, period_ns), component->ops_per_ks};
}

uint64_t pacer_due_ns(const struct pacer *pacer, uint64_t op)
{
    return pacer->origin_ns + (uint64_t)((uint128_t)op * NS_PER_KS / pacer->ops_per_ks);
}

uint64_t pacer_ops_before(const struct pacer *pacer, uint64_t time_ns)
{
    if (time_ns <= pacer->origin_ns)
        return 0;
    return (
        uint64_t)(((uint128_t)(time_ns - pacer->origin_ns) * pacer->ops_per_ks + NS_PER_KS - 1) /
                  NS_PER_KS);
}
