#include "engine/sweep/cell.h"

#include "engine/plan/preflight.h"
#include "engine/run/ladder.h"
#include "reports/record/record.h"
#include "workloads/loader.h"

/* Borrows the sweep's values, except for those that release() frees. */
static struct settings settings_for(const struct cell *cell)
{
    struct settings settings = *cell->sweep;
    settings.command = COMMAND_RUN;
    settings.resume = NULL;
    settings.notices = settings.mounts = (struct strings){0};
    strings_add(&settings.mounts, cell->folder);
    settings.label = xstrdup(cell->label);
    settings.results_dir = xstrdup(cell->results_dir);
    settings.suffix = cell->suffix ? xstrdup(cell->suffix) : NULL;
    return settings;
}

static void release(struct session *session, struct settings *settings)
{
    session_free(session);
    strings_free(&settings->mounts);
    strings_free(&settings->notices);
    free(settings->label);
    free(settings->results_dir);
    free(settings->suffix);
}

static bool plan_cell(const struct cell *cell, struct session *session, struct settings *settings,
                      struct error *error)
{
    struct workload workload;
    *session = (struct session){0};
    return workload_load_stored(&workload, cell->workload, error) &&
           session_plan(session, settings, &workload, error);
}

bool cell_check(const struct cell *cell, bool on_folder, double *needed_bytes, struct error *error)
{
    struct settings settings = settings_for(cell);
    struct session session;
    bool good = plan_cell(cell, &session, &settings, error);
    if (good)
        *needed_bytes = (double)layout_job_bytes(&session.plan.workload) * ladder_top(&session);
    if (good && on_folder) {
        AUTO_JSON json_object *needs = preflight_needs(&session.plan, ladder_top(&session), error);
        good = preflight_verdict(needs, error);
    }
    release(&session, &settings);
    return good;
}

bool cell_run(const struct cell *cell, const char *caution, const struct observer *observer,
              struct error *error)
{
    struct settings settings = settings_for(cell);
    struct session session;
    bool good = plan_cell(cell, &session, &settings, error) &&
                session_begin(&session, "run", ladder_top(&session), observer, error);
    for (size_t i = 0; good && i < settings.notices.count; i++)
        observer->notice(settings.notices.items[i]);
    if (good && caution)
        record_caution(session.record, "%s", caution);
    good = good && session_finish(&session, ladder_climb(&session, error), error);
    release(&session, &settings);
    return good;
}
