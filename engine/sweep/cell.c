#include "engine/sweep/cell.h"

#include "engine/run/ladder.h"
#include "engine/sizing/search.h"
#include "workloads/loader.h"

bool cell_plan(struct cell *cell, struct session *session, struct error *error)
{
    struct workload workload;
    *session = (struct session){0};
    if (!workload_load_stored(&workload, cell->workload_source, cell->built_in, error))
        return false;
    struct run_spec spec = run_spec_of(&cell->settings);
    strings_free(&spec.notices); /* the sweep has shown them */
    spec.command = cell->settings.search ? COMMAND_SEARCH : COMMAND_RUN;
    spec.resume = NULL;
    spec.path_limit = cell->path_limit;
    spec.mounts = (struct strings){&cell->folder, 1};
    spec.label = cell->label;
    spec.results_dir = cell->results_dir;
    spec.suffix = cell->suffix;
    return session_plan(session, spec, &workload, error);
}

void cell_annotate(const struct cell *cell, struct session *session)
{
    if (cell->tuned.count)
        record_put(session->record, "tuned", &tunings_fields, &cell->tuned);
    if (cell->settings.image_bytes)
        record_caution(session->record, "This ran on a loop image, so the figures "
                                        "include the file system that holds it.");
}

bool cell_run(struct cell *cell, const struct observer *observer, struct error *error)
{
    const bool searches = cell->settings.search;
    struct search_limits limits = {0};
    AUTO(session) session;
    if (!cell_plan(cell, &session, error) ||
        (searches && !search_limits_fit(&limits, &session.plan, error)) ||
        !session_begin(&session, searches ? KIND_SEARCH : KIND_RUN,
                       searches ? limits.cap : ladder_top(&session), observer, error))
        return false;
    EACH(notice, session.plan.spec.notices)
        observer->notice(*notice);
    cell_annotate(cell, &session);
    return session_finish(
        &session, searches ? search_run(&session, &limits, error) : ladder_climb(&session, error),
        error);
}
