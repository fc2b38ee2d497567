/* How far a search may go and how long it takes, fitted to the user's limits and to the machine. */
#pragma once

#include "engine/plan/plan.h"

struct search_limits {
    uint64_t probe_warmup_ns, probe_runtime_ns;
    uint64_t time_limit_ns; /* 0 for none */
    uint32_t cap;
    uint32_t first_load;  /* of a probe; 0 to double from 1 */
    enum limit capped_by; /* --max-load, capacity or the generator */
    double max_seconds;   /* of warm-up and measuring, if one confirmation is enough */
};

/* May shrink the plan's data set, and set its windows and I/O mode, where the user gave none. */
bool search_limits_fit(struct search_limits *limits, struct plan *plan,
                       const struct search_bounds *bounds, struct error *error);
/* That for the data set and the I/O mode alone. */
bool search_limits_fit_dataset(struct plan *plan, const struct search_bounds *bounds,
                               struct error *error);
/* That for `cap` and `capped_by` alone. */
void search_limits_find_cap(struct search_limits *limits, const struct plan *plan,
                            const struct search_bounds *bounds);

/* As they stand before the first probe. */
struct search_facts search_limits_facts(const struct search_limits *limits);
