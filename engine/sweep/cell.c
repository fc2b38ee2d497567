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
    struct settings *settings = &cell->settings;
    settings->notices = (struct strings){0}; /* the sweep has shown them */
    settings->command = settings->search ? COMMAND_SEARCH : COMMAND_RUN;
    settings->resume = NULL;
    settings->run.path_limit = cell->path_limit;
    settings->run.mounts = (struct strings){&cell->folder, 1};
    settings->label = cell->label;
    settings->results_dir = cell->results_dir;
    settings->suffix = cell->suffix;
    return session_plan(session, settings, &workload, error);
}

void cell_annotate(const struct cell *cell, struct session *session)
{
    if (cell->tuned.count)
        record_put(session->record, "tuned", &tunings_fields, &cell->tuned);
    if (cell->settings.image_bytes)
        record_caution(session->record, "loop-image",
                       "This ran on a loop image, so the figures "
                       "include the file system that holds it.");
}

bool cell_run(struct cell *cell, const struct observer *observer, struct error *error)
{
    const bool searches = cell->settings.search;
    struct search_limits limits = {0};
    AUTO(session) session;
    if (!cell_plan(cell, &session, error) ||
        (searches &&
         !search_limits_fit(&limits, &session.plan, &session.settings->bounds, error)) ||
        !session_begin(&session, searches ? KIND_SEARCH : KIND_RUN,
                       searches ? limits.cap : ladder_top(&session), observer, error))
        return false;
    EACH(notice, session.plan.notices)
        observer->notice(*notice);
    cell_annotate(cell, &session);
    return session_finish(
        &session, searches ? search_run(&session, &limits, error) : ladder_climb(&session, error),
        error);
}
