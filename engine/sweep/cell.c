#include "engine/sweep/cell.h"

#include "engine/plan/preflight.h"
#include "engine/run/ladder.h"
#include "workloads/loader.h"

static bool plan_cell(struct cell *cell, struct session *session, struct error *error)
{
    struct workload workload;
    *session = (struct session){0};
    if (!workload_load_stored(&workload, cell->workload_source, cell->built_in, error))
        return false;
    struct run_spec spec = run_spec_of(cell->sweep);
    strings_free(&spec.notices); /* the sweep has shown them */
    spec.command = COMMAND_RUN;
    spec.resume = NULL;
    spec.mounts = (struct strings){&cell->folder, 1};
    spec.label = cell->label;
    spec.results_dir = cell->results_dir;
    spec.suffix = cell->suffix;
    return session_plan(session, spec, &workload, error);
}

bool cell_check(struct cell *cell, bool on_folder, double *needed_bytes, struct error *error)
{
    AUTO(session) session;
    if (!plan_cell(cell, &session, error))
        return false;
    const struct workload *workload = &session.plan.workload;
    *needed_bytes = (double)(layout_job_bytes(workload) + layout_scratch_bytes(workload)) *
                        ladder_top(&session) +
                    layout_checkpoint_bytes(workload);
    cell->io = session.plan.spec.io;
    cell->dataset_per_job_bytes = session.plan.spec.dataset_per_job_bytes;
    if (cell->sweep->metric == METRIC_UTILISATION && !workload->training.batch)
        return refuse(error,
                      "--metric utilisation is for a training workload, and %s has no <training>",
                      workload->name);
    return !on_folder || all_ranks_preflight(&session.plan, ladder_top(&session), error);
}

bool cell_run(struct cell *cell, const char *caution, const struct observer *observer,
              struct error *error)
{
    AUTO(session) session;
    if (!plan_cell(cell, &session, error) ||
        !session_begin(&session, KIND_RUN, ladder_top(&session), observer, error))
        return false;
    EACH(notice, session.plan.spec.notices)
        observer->notice(*notice);
    if (caution)
        record_caution(session.record, "%s", caution);
    return session_finish(&session, ladder_climb(&session, error), error);
}
