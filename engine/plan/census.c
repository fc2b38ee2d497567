#include "engine/plan/census.h"

#include "engine/cluster/cluster.h"

struct entry {
    uint64_t job, jobs, files, bytes;
};
DECLARE_LIST(entries, struct entry);

static DEFINE_FIELDS(entry, FIELDS(entry, job, jobs, files, bytes));
static DEFINE_LIST_FIELDS(entries, entry);

static void count_site(const struct plan *plan, size_t site, uint32_t load, struct entries *entries)
{
    struct dataset set;
    AUTO(counts) jobs = {0};
    if (plan->store->find_set(&set, &plan->sites[site], &plan->workload, IGNORED))
        jobs = plan->store->list_jobs(&set);
    EACH(number, jobs) {
        const uint32_t job = (uint32_t)*number;
        if (job >= load || !plan_runs_job(plan, job) || plan_site_of(plan, job) != site)
            continue;
        const struct holdings held = plan->store->holdings(&set, &plan->workload, job);
        *APPEND(*entries) = (struct entry){job, held.jobs, held.files, held.bytes};
    }
    plan->store->close_set(&set);
}

struct census all_ranks_take_census(const struct plan *plan, uint32_t load)
{
    AUTO_FREE struct entries entries = {0};
    for (size_t site = 0; site < plan->site_count; site++)
        count_site(plan, site, load, &entries);
    all_ranks_join(&entries_fields, &entries);
    struct census census = {0};
    EACH(entry, entries) {
        while (census.count <= entry->job)
            *APPEND(census) = (struct holdings){0};
        census.items[entry->job] = (struct holdings){entry->jobs, entry->files, entry->bytes};
    }
    return census;
}
