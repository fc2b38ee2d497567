#include "workloads/load_kind.h"

#include "workloads/layout.h"

bool workload_apply(struct workload *workload, const struct load_options *options,
                    struct error *error)
{
    EACH_IN_ARRAY(spec, kind_specs)
        if ((*spec)->apply_options && !(*spec)->apply_options(workload, options, error))
            return false;
    return true;
}

struct demands workload_demands(const struct workload *workload)
{
    struct demands demands = {0};
    for (enum load_kind_id kind = 0; kind < LOAD_KIND_COUNT; kind++)
        if (workload->has[kind] && kind_specs[kind]->add_demands)
            kind_specs[kind]->add_demands(workload, &demands);
    return demands;
}

void workload_fit_to_space(struct workload *workload, double bytes)
{
    for (enum load_kind_id kind = 0; kind < LOAD_KIND_COUNT; kind++)
        if (workload->has[kind] && kind_specs[kind]->fit_to_space)
            kind_specs[kind]->fit_to_space(workload, bytes);
}

bool workload_resize(struct workload *workload, uint64_t bytes, struct error *error)
{
    for (enum load_kind_id kind = 0; kind < LOAD_KIND_COUNT; kind++)
        if (workload->has[kind] && kind_specs[kind]->resize)
            return kind_specs[kind]->resize(workload, bytes, error);
    return layout_resize(workload, bytes, error);
}

uint32_t workload_jobs(const struct workload *workload, uint32_t load)
{
    return workload_demands(workload).load_is_a_rate ? 1 : load;
}

struct byte_rates workload_rates_at(const struct workload *workload, uint32_t load)
{
    for (enum load_kind_id kind = 0; kind < LOAD_KIND_COUNT; kind++)
        if (workload->has[kind] && kind_specs[kind]->rates_at)
            return kind_specs[kind]->rates_at(workload, load);
    const struct demands demands = workload_demands(workload);
    return (struct byte_rates){load * demands.read_bytes_per_s, load * demands.write_bytes_per_s};
}

struct window_bounds workload_window_at(const struct workload *workload, uint32_t load,
                                        uint64_t warmup_ns)
{
    for (enum load_kind_id kind = 0; kind < LOAD_KIND_COUNT; kind++)
        if (workload->has[kind] && kind_specs[kind]->window_at)
            return kind_specs[kind]->window_at(workload, load, warmup_ns);
    return (struct window_bounds){0, UINT64_MAX};
}
