#include "engine/sweep/cell.h"

#include "config/settings.h"
#include "engine/run/ladder.h"
#include "engine/sizing/search.h"
#include "workloads/loader.h"

/* Of a device, once it has a file system. */
#define USABLE_SHARE 0.8

bool cell_plan(struct cell *cell, const struct sweep *sweep, const struct variant *variant,
               char *suffix, struct error *error)
{
    char *folder = variant->folder ? variant->folder : sweep->mount.folder;
    *cell = (struct cell){.settings = *sweep->settings, .folder = folder ? folder : "/"};
    struct settings *settings = &cell->settings;
    settings->command = settings->search ? COMMAND_SEARCH : COMMAND_RUN;
    settings->resume = NULL;
    settings->run.path_limit = sweep->state.path_limit;
    settings->run.mounts = (struct strings){&cell->folder, 1};
    settings->bounds.time_limit_ns = sweep->search_ns;
    /* A task must fit on the devices, and not only in the folder that stands in for them. */
    if (!folder && !settings->search && !settings->bounds.max_space_bytes)
        settings->bounds.max_space_bytes = (uint64_t)(USABLE_SHARE * sweep->room_bytes / 2);
    settings->label = variant->label;
    settings->suffix = suffix;
    if (suffix)
        settings->results_dir = sweep->output.path;
    if (variant->texts[KEY_IO]) {
        settings->run.io = variant->io;
        settings_pin(settings, SETTING(run.io));
    }
    settings->run.load.is_for_slices = sweep->takes_slices;
    if (sweep->takes_slices)
        settings->run.monitor.script = NULL;

    struct workload workload;
    if (!workload_load_stored(&workload, sweep->state.workload.source,
                              sweep->state.workload.built_in, error) ||
        !session_plan(&cell->session, settings, &workload, error))
        return false;
    struct site *site = cell->session.plan.sites;
    if (site && !folder) {
        site->filesystem.free_bytes = site->filesystem.total_bytes =
            USABLE_SHARE * sweep->room_bytes;
        site->filesystem.in_memory = false;
    }
    return true;
}

void cell_annotate(const struct sweep *sweep, struct record *record)
{
    if (sweep->mount.tuned.count)
        record_put(record, "tuned", &tunings_fields, &sweep->mount.tuned);
    if (sweep->options.image_bytes)
        record_caution(
            record, "loop-image",
            "This ran on a loop image, so the figures include the file system that holds it.");
}

bool cell_run(const struct sweep *sweep, const struct variant *variant, char *suffix,
              struct error *error)
{
    AUTO(cell) cell;
    if (!cell_plan(&cell, sweep, variant, suffix, error))
        return false;
    struct session *session = &cell.session;
    const bool searches = cell.settings.search;
    struct search_limits limits = {0};
    if (searches && !search_limits_fit(&limits, &session->plan, &cell.settings.bounds, error))
        return false;
    if (!session_begin(session, searches ? KIND_SEARCH : KIND_RUN,
                       searches ? limits.cap : ladder_top(session), sweep->observer, error))
        return false;
    EACH(notice, session->plan.notices)
        sweep->observer->notice(*notice);
    cell_annotate(sweep, session->record);
    const bool good = searches ? search_run(session, &limits, error) : ladder_climb(session, error);
    return session_finish(session, good, error);
}

void cell_free(struct cell *cell)
{
    session_free(&cell->session);
}
