#include "engine/run/files.h"

#include "engine/cluster/cluster.h"
#include "engine/plan/budget.h"

struct job_sets files_own_jobs(const struct testbed *testbed, uint32_t load)
{
    struct job_sets jobs = {0};
    const uint32_t count = workload_jobs(&testbed->plan->workload, load);
    for (uint32_t job = 0; job < count; job++)
        if (plan_runs_job(testbed->plan, job))
            *APPEND(jobs) = (struct job_set){job, &testbed->sets[plan_site_of(testbed->plan, job)]};
    return jobs;
}

/* Populating can take hours, so the clients compare notes throughout and one failure ends it for
 * all. */
enum client_state { CLIENT_FAILED, CLIENT_BUSY, CLIENT_DONE };

static bool called_off;

static bool failed_elsewhere(void)
{
    called_off = all_ranks_min(CLIENT_BUSY) == CLIENT_FAILED;
    return called_off;
}

static void wait_for_other_clients(bool good)
{
    while (!called_off && all_ranks_min(good ? CLIENT_DONE : CLIENT_FAILED) == CLIENT_BUSY)
        ;
    called_off = false;
}

enum pass { MAKE_READY, AUDIT, AUDIT_ALL };

static bool go_through_files(struct testbed *testbed, const struct point_order *order,
                             struct job_sets jobs, enum pass pass, struct populate_outcome *outcome,
                             struct error *error)
{
    const struct plan *plan = testbed->plan;
    const struct populate_order files = {
        .workload = &plan->workload,
        .jobs = jobs,
        .footprints = *testbed->footprints,
        .threads = budget_for(plan, &plan->workload, (uint32_t)jobs.count).populating_threads,
        .only_audits = pass != MAKE_READY,
        .audits_all = pass == AUDIT_ALL,
        .observer = testbed->observer,
        .failed_elsewhere = failed_elsewhere,
        .point = order->title};
    const bool good = plan->store->populate(&files, outcome, error);
    wait_for_other_clients(good);
    return all_ranks_agree(good, error);
}

static bool shares_among_jobs(const struct workload *workload)
{
    EACH_COMPONENT(component, workload)
        if (component->files.sharing == SHARED_BY_ALL)
            return true;
    return false;
}

bool files_make_ready(struct testbed *testbed, const struct point_order *order,
                      struct job_sets jobs, struct populate_outcome *outcome, struct error *error)
{
    const struct workload *workload = &testbed->plan->workload;
    const bool trusts = files_are_trusted(testbed, jobs);
    struct populate_outcome own;
    if (!go_through_files(testbed, order, jobs, MAKE_READY, &own, error))
        return false;
    outcome->written_bytes += own.written_bytes;
    outcome->damaged_files += own.damaged_files;
    outcome->seconds += own.seconds;
    if (own.damaged_files)
        observer_say(testbed->observer,
                     "rebuilt %" PRIu64 " missing or damaged file%s of the data set",
                     own.damaged_files, plural(own.damaged_files));
    if (trusts && all_ranks_any(own.damaged_files > 0)) { /* there may be more */
        footprints_free(testbed->footprints);
        return files_make_ready(testbed, order, jobs, outcome, error);
    }
    /* No client knows which of its files the others have touched. */
    if (cluster_has_several() && shares_among_jobs(workload))
        return true;
    EACH(job, jobs)
        footprints_start(testbed->footprints, workload, job->job);
    return true;
}

bool files_are_trusted(const struct testbed *testbed, struct job_sets jobs)
{
    bool any_trusted = false;
    EACH(job, jobs)
        any_trusted |= footprints_of(*testbed->footprints, job->job) != NULL;
    return all_ranks_any(any_trusted);
}

bool files_audit(struct testbed *testbed, const struct point_order *order, struct job_sets jobs,
                 struct tally *tally, struct error *error)
{
    struct populate_outcome outcome;
    if (!go_through_files(testbed, order, jobs, AUDIT, &outcome, error))
        return false;
    tally->damaged_files = outcome.damaged_files;
    text_copy(tally->first_damaged, sizeof tally->first_damaged, outcome.first_damaged);
    return true;
}

bool files_were_spoiled_before(struct testbed *testbed, const struct point_order *order,
                               struct job_sets jobs, uint64_t utc_ns, bool *were,
                               struct error *error)
{
    struct populate_outcome outcome;
    if (!go_through_files(testbed, order, jobs, AUDIT_ALL, &outcome, error))
        return false;
    *were = all_ranks_any(outcome.damaged_files > 0) &&
            !all_ranks_any(outcome.last_damage_utc_ns >= utc_ns);
    return true;
}

/* Another client has just made its job whole, so it counts wherever it can be seen from here. */
struct job_sets files_find_sharing_jobs(const struct testbed *testbed,
                                        const struct point_order *order)
{
    const struct plan *plan = testbed->plan;
    struct job_sets sharing = {0};
    for (uint32_t job = 0; shares_among_jobs(order->workload) && job < order->load; job++) {
        const struct site *site = plan_site_holding(plan, job);
        const size_t index = site ? (size_t)(site - plan->sites) : 0;
        if (plan_runs_job(plan, job) ||
            (site && plan->store->sees_shared_files(&testbed->sets[index], &plan->workload, job)))
            *APPEND(sharing) = (struct job_set){job, &testbed->sets[index]};
    }
    return sharing;
}
