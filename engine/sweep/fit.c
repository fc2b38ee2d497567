#include "engine/sweep/fit.h"

#include "config/settings.h"
#include "engine/sizing/search_limits.h"
#include "reports/measure/statistics.h"
#include "workloads/load_kind.h"

/* Drift cancels best between short slices, and much shorter ones would be mostly overhead. */
#define SLICE_NS NS_PER_S
#define SLICE_WARMUP_NS (200 * NS_PER_MS)
/* Shares of a time limit. The rest is for building and populating. */
#define WINDOWS_SHARE 0.6
#define SEARCHES_SHARE 0.9
/* Of a device, once it has a file system. */
#define USABLE_SHARE 0.8

bool fit_check_method(const struct settings *settings, struct error *error)
{
    if (settings->until_percent == 0)
        return true;
    if (settings->search)
        return refuse(error, "conflicting-options",
                      "--until measures one load, so it goes without --search");
    if (settings->run.loads.count > 1)
        return refuse(error, "conflicting-options",
                      "--until measures one load, and a ladder of %zu was given; give one --load",
                      settings->run.loads.count);
    if (!settings->resume && settings_given(settings, SETTING(repeat)))
        return refuse(error, "conflicting-options",
                      "--until takes as many slices as it needs, so it goes without --repeat");
    return settings->metric != METRIC_SCORE || refuse(error, "wrong-metric", SLICES_HAVE_NO_SCORE);
}

bool fit_plan_cell(struct cell *cell, double room_bytes, struct session *session,
                   struct error *error)
{
    const bool is_built = !cell->folder;
    cell->folder = is_built ? "/" : cell->folder;
    if (!cell_plan(cell, session, error))
        return false;
    struct filesystem *filesystem = &session->plan.sites[0].filesystem;
    if (is_built) {
        filesystem->free_bytes = filesystem->total_bytes = USABLE_SHARE * room_bytes;
        filesystem->in_memory = false;
    }
    return true;
}

#define CHOOSE(sweep, member, value)                                                               \
    ((sweep)->own.member = (value), settings_pin(&(sweep)->own, SETTING(member)))

/* How often the data set is written. */
static size_t populatings(const struct sweep *sweep)
{
    const struct matrix *matrix = &sweep->matrix;
    if (!matrix_rebuilds(matrix))
        return matrix->families;
    return matrix->families * (matrix->repeats ? matrix->repeats : MIN_ROUNDS);
}

/* What the variant would choose by itself, as a search does, in its share of the time and space. */
static bool fit_variant(const struct sweep *sweep, const struct variant *variant, double room_bytes,
                        struct run_options *fitted, struct error *error)
{
    const struct settings *settings = sweep->settings;
    struct cell cell = sweep_cell(sweep, variant, variant->folder);
    if (!settings->search) {
        cell.settings.bounds.time_limit_ns = settings->bounds.time_limit_ns / populatings(sweep);
        cell.settings.bounds.max_load = settings->run.loads.items[settings->run.loads.count - 1];
        cell.settings.bounds.max_space_bytes = 0;
    }
    AUTO(session) session;
    if (!fit_plan_cell(&cell, room_bytes, &session, error))
        return false;
    if (variant->folder) /* the others may be on the same file system */
        session.plan.sites[0].filesystem.free_bytes /= (double)sweep->matrix.families;
    if (!(settings->search
              ? search_limits_fit(&(struct search_limits){0}, &session.plan,
                                  &session.settings->bounds, error)
              : search_limits_fit_dataset(&session.plan, &session.settings->bounds, error)))
        return settings->search && settings->bounds.time_limit_ns
                   ? fail_at(error, "for each of the sweep's %zu searches", sweep_cells_left(sweep))
                   : false;
    *fitted = session.plan.options;
    return true;
}

/* All must be alike, so the one with the least room decides. */
static bool fit_data_set(struct sweep *sweep, double room_bytes, struct error *error)
{
    struct run_options least = {0};
    enum io_mode io = sweep->own.run.io;
    EACH(variant, sweep->matrix.variants) {
        struct run_options fitted;
        if (!fit_variant(sweep, variant, room_bytes, &fitted, error))
            return false;
        if (!least.dataset_per_job_bytes ||
            (fitted.dataset_per_job_bytes &&
             fitted.dataset_per_job_bytes < least.dataset_per_job_bytes))
            least = fitted;
        if (!variant->texts[KEY_IO] && fitted.io != sweep->own.run.io)
            io = fitted.io;
    }
    CHOOSE(sweep, run.io, io);
    CHOOSE(sweep, run.dataset_per_job_bytes, least.dataset_per_job_bytes);
    if (sweep->own.search) {
        CHOOSE(sweep, run.warmup_ns, least.warmup_ns);
        CHOOSE(sweep, run.runtime_ns, least.runtime_ns);
    }
    return true;
}

/* Every stream must have an op in each slice, or its cost would never show. */
static void fit_slices(struct sweep *sweep, const struct workload *workload)
{
    const struct demands demands = workload_demands(workload);
    const uint64_t slice_ns = MAX(SLICE_NS, MAX(demands.min_window_ns, demands.min_slice_ns));
    sweep->may_lengthen = !settings_typed(&sweep->own, SETTING(run.runtime_ns));
    if (sweep->may_lengthen)
        CHOOSE(sweep, run.runtime_ns, slice_ns);
    if (!settings_typed(&sweep->own, SETTING(run.warmup_ns)))
        CHOOSE(sweep, run.warmup_ns, SLICE_WARMUP_NS);
}

static void fit_windows(struct sweep *sweep, const struct workload *workload)
{
    const struct settings *own = &sweep->own;
    const uint64_t point_s = (uint64_t)(WINDOWS_SHARE * seconds_of(own->bounds.time_limit_ns)) /
                             (matrix_cells(&sweep->matrix) * own->run.loads.count);
    if (!settings_typed(own, SETTING(run.warmup_ns)))
        CHOOSE(sweep, run.warmup_ns, MIN(own->run.warmup_ns, point_s / 4 * NS_PER_S));
    const uint64_t rest_ns = point_s * NS_PER_S - MIN(point_s * NS_PER_S, own->run.warmup_ns);
    if (!settings_typed(own, SETTING(run.runtime_ns)))
        CHOOSE(sweep, run.runtime_ns,
               MAX(MIN(own->run.runtime_ns, MAX(rest_ns, NS_PER_S)),
                   workload_demands(workload).min_window_ns));
}

static bool check_time(const struct sweep *sweep, struct error *error)
{
    const struct settings *own = &sweep->own;
    const size_t windows = sweep_takes_slices(sweep)
                               ? MIN_SERIES * sweep->matrix.variants.count
                               : matrix_cells(&sweep->matrix) * own->run.loads.count;
    const double least_s = (double)windows * seconds_of(own->run.warmup_ns + own->run.runtime_ns);
    return !own->bounds.time_limit_ns || least_s <= seconds_of(own->bounds.time_limit_ns) ||
           refuse(error, "time-limit-too-short",
                  "--time-limit is %s, but %s%zu %s take %s; raise it, or lower --warmup and "
                  "--runtime",
                  format_duration(seconds_of(own->bounds.time_limit_ns)).text,
                  sweep_takes_slices(sweep) ? "the first " : "", windows,
                  sweep_takes_slices(sweep) ? "slices" : "points", format_duration(least_s).text);
}

static bool fit_time(struct sweep *sweep, double room_bytes, struct error *error)
{
    const struct variant *first = sweep->matrix.variants.items;
    struct cell cell = sweep_cell(sweep, first, first->folder);
    AUTO(session) session;
    if (!fit_plan_cell(&cell, room_bytes, &session, error))
        return false;
    if (sweep_takes_slices(sweep))
        fit_slices(sweep, &session.plan.workload);
    else if (sweep->own.bounds.time_limit_ns)
        fit_windows(sweep, &session.plan.workload);
    return check_time(sweep, error);
}

bool fit_sweep(struct sweep *sweep, double room_bytes, struct error *error)
{
    struct settings *own = &sweep->own;
    const enum origin io_origin = settings_origin(own, SETTING(run.io));
    if (own->search)
        sweep->search_ns = (uint64_t)(SEARCHES_SHARE * (double)own->bounds.time_limit_ns) /
                           MAX(sweep_cells_left(sweep), 1);
    if (own->resume) {
        settings_pin(own,
                     SETTING(run.dataset_per_job_bytes)); /* the full size, if none is stored */
        return true;
    }
    if (own->search && !settings_given(own, SETTING(metric)))
        CHOOSE(sweep, metric, METRIC_SCORE);
    if ((io_origin == FROM_DEFAULT || io_origin == FROM_QUICK) &&
        ANY(EACH(variant, sweep->matrix.variants), variant_tunes_page_cache(variant)))
        CHOOSE(sweep, run.io, IO_BUFFERED);
    return (!(own->bounds.time_limit_ns || own->search) ||
            fit_data_set(sweep, room_bytes, error)) &&
           (own->search || fit_time(sweep, room_bytes, error));
}
