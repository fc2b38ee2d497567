#include "workloads/load_kind.h"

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
