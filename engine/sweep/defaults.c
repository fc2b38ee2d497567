#include "engine/sweep/defaults.h"

#include "config/settings.h"
#include "engine/run/ladder.h"
#include "engine/sizing/search_limits.h"
#include "engine/sweep/cell.h"

/* Drift cancels best between short slices, and much shorter ones would be mostly overhead. */
#define SLICE_NS NS_PER_S
#define SLICE_WARMUP_NS (200 * NS_PER_MS)
/* Shares of a time limit. The rest is for building and populating. */
#define WINDOWS_SHARE 0.6
#define SEARCHES_SHARE 0.9

/* What is chosen counts as typed, so that no cell chooses again for itself. */
#define CHOOSE(settings, member, value)                                                            \
    ((settings)->member = (value), settings_pin(settings, SETTING(member)))

/* While the load is still to be found, a job's files are sized so that this many jobs would fit. */
#define MIN_JOBS_OF_ROOM 32
#define JOBS_OF_ROOM_PER_CPU 8

static bool chooses_load(const struct sweep *sweep)
{
    return sweep->takes_slices && !settings_chosen(sweep->settings, SETTING(run.loads));
}

/* How often the data set is written. */
static size_t populatings(const struct matrix *matrix)
{
    if (!matrix->rebuilds)
        return matrix->families;
    return matrix->families * (matrix->repeats ? matrix->repeats : MIN_ROUNDS);
}

/* What the variant would choose by itself, as a search does, in its share of the time and space. */
static bool fit_variant(const struct sweep *sweep, const struct variant *variant,
                        struct run_options *fitted, struct error *error)
{
    const uint64_t limit_ns = sweep->settings->bounds.time_limit_ns;
    AUTO(cell) cell;
    if (!cell_plan(&cell, sweep, variant, NULL, error))
        return false;
    struct plan *plan = &cell.session.plan;
    if (variant->folder) /* The other folders may be on the same file system. */
        plan->sites[0].filesystem.free_bytes /= (double)sweep->matrix.families;
    if (!cell.settings.search) {
        const struct search_bounds *given = &sweep->settings->bounds;
        struct search_bounds share = {.max_space_bytes = given->max_space_bytes /
                                                         matrix_mounts_at_once(&sweep->matrix),
                                      .time_limit_ns = limit_ns / populatings(&sweep->matrix),
                                      .max_load = ladder_top(&cell.session)};
        if (chooses_load(sweep)) {
            share.time_limit_ns /= 4; /* The probes must write their jobs in a part of the time. */
            share.max_load =
                given->max_load
                    ? given->max_load
                    : MAX(MIN_JOBS_OF_ROOM, JOBS_OF_ROOM_PER_CPU * (uint64_t)plan->resources.cpus);
        }
        if (!search_limits_fit_dataset(plan, &share, error))
            return false;
    } else if (!search_limits_fit(&(struct search_limits){0}, plan, &cell.settings.bounds, error)) {
        if (limit_ns)
            error_prefix(error, "for each of the sweep's %zu searches", sweep->matrix.cells);
        return false;
    }
    *fitted = plan->options;
    return true;
}

/* All variants must be alike, so the one with the least room decides. */
static bool choose_data_set(struct sweep *sweep, struct error *error)
{
    struct settings *settings = sweep->settings;
    struct run_options smallest = {0};
    enum io_mode io = settings->run.io;
    EACH(variant, sweep->matrix.variants) {
        struct run_options fitted;
        if (!fit_variant(sweep, variant, &fitted, error))
            return false;
        if (!smallest.dataset_per_job_bytes ||
            (fitted.dataset_per_job_bytes &&
             fitted.dataset_per_job_bytes < smallest.dataset_per_job_bytes))
            smallest = fitted;
        if (!variant->texts[KEY_IO] && fitted.io != settings->run.io)
            io = fitted.io;
    }
    CHOOSE(settings, run.io, io);
    CHOOSE(settings, run.dataset_per_job_bytes, smallest.dataset_per_job_bytes);
    if (settings->search) {
        CHOOSE(settings, run.warmup_ns, smallest.warmup_ns);
        CHOOSE(settings, run.runtime_ns, smallest.runtime_ns);
    }
    return true;
}

/* Every variant must have room for the load, whichever it turns out to be. */
static bool cap_load(struct sweep *sweep, struct error *error)
{
    struct load_choice *choice = &sweep->state.load_choice;
    const size_t at_once = matrix_mounts_at_once(&sweep->matrix);
    struct search_bounds bounds = sweep->settings->bounds;
    bounds.max_space_bytes = divide_up(bounds.max_space_bytes, at_once);
    EACH(variant, sweep->matrix.variants) {
        AUTO(cell) cell;
        if (!cell_plan(&cell, sweep, variant, NULL, error))
            return false;
        struct plan *plan = &cell.session.plan;
        if (variant->folder) /* Nobody else needs the space on the sweep's own devices. */
            plan->sites[0].filesystem.free_bytes *=
                (bounds.max_space_bytes ? MAX_SPACE_SHARE : USUAL_SPACE_SHARE) / (double)at_once;
        struct search_limits limits = {0};
        search_limits_find_cap(&limits, plan, &bounds);
        if (!choice->cap || limits.cap < choice->cap)
            *choice = (struct load_choice){.cap = limits.cap,
                                           .capped_by = limits.capped_by,
                                           .cap_bytes = workload_jobs(&plan->workload, limits.cap) *
                                                        layout_job_bytes(&plan->workload)};
    }
    return true;
}

static bool choose_windows(struct sweep *sweep, struct error *error)
{
    AUTO(cell) cell;
    if (!cell_plan(&cell, sweep, sweep->matrix.variants.items, NULL, error))
        return false;
    const struct demands demands = workload_demands(&cell.session.plan.workload);
    struct settings *settings = sweep->settings;
    const struct run_options *run = &settings->run;
    const bool chooses_warmup = !settings_typed(settings, SETTING(run.warmup_ns));
    const bool chooses_runtime = !settings_typed(settings, SETTING(run.runtime_ns));
    const bool takes_slices = sweep->takes_slices;
    const double limit_s = seconds_of(settings->bounds.time_limit_ns);
    const size_t windows = takes_slices ? MIN_SERIES * sweep->matrix.variants.count
                                        : sweep->matrix.cells * run->loads.count;
    if (takes_slices) {
        sweep->state.may_lengthen = chooses_runtime;
        if (chooses_warmup)
            CHOOSE(settings, run.warmup_ns, SLICE_WARMUP_NS);
        /* Every stream must have an op in each slice, or its cost would never show. */
        if (chooses_runtime)
            CHOOSE(settings, run.runtime_ns,
                   MAX(SLICE_NS, MAX(demands.min_window_ns, demands.min_slice_ns)));
        if (!chooses_load(sweep))
            sweep_fit_slices(sweep, &cell.session.plan.workload);
    } else if (limit_s > 0) {
        const uint64_t point_s = (uint64_t)(WINDOWS_SHARE * limit_s) / windows;
        if (chooses_warmup)
            CHOOSE(settings, run.warmup_ns, MIN(run->warmup_ns, point_s / 4 * NS_PER_S));
        const uint64_t rest_ns = point_s * NS_PER_S - MIN(point_s * NS_PER_S, run->warmup_ns);
        if (chooses_runtime)
            CHOOSE(settings, run.runtime_ns,
                   MAX(MIN(run->runtime_ns, MAX(rest_ns, NS_PER_S)), demands.min_window_ns));
    }
    const double min_s = (double)windows * seconds_of(run->warmup_ns + run->runtime_ns);
    if (limit_s > 0 && min_s > limit_s)
        return refuse(error, "time-limit-too-short",
                      "--time-limit is %s, but %s%zu %s take %s; raise it, or lower --warmup and "
                      "--runtime",
                      format_duration(limit_s).text, takes_slices ? "the first " : "", windows,
                      takes_slices ? "slices" : "points", format_duration(min_s).text);
    return true;
}

static bool spans_stores(const struct matrix *matrix)
{
    EACH(variant, matrix->variants)
        if (variant->folder &&
            store_for(variant->folder) != store_for(matrix->variants.items[0].folder))
            return true;
    return false;
}

static bool choose_metric(struct sweep *sweep, const struct workload *workload, struct error *error)
{
    struct settings *settings = sweep->settings;
    const struct kind_report *lead = kind_leading(workload->has);
    const bool has_unlike_ops = lead->metric_across_stores && spans_stores(&sweep->matrix);
    if (!settings_given(settings, SETTING(metric)))
        settings->metric = has_unlike_ops ? lead->metric_across_stores : lead->metric;
    if (has_unlike_ops && figure_needs_like_ops(figure_of_metric(settings->metric)))
        return refuse(
            error, "wrong-metric",
            "--metric %s is about single ops, and %s makes larger ones on a bucket than on "
            "a mount; leave --metric out, to compare by %s",
            compare_metric_names[settings->metric], workload->name,
            compare_metric_names[lead->metric_across_stores]);
    return true;
}

/* A task chooses its own load and needs no warm-up, and each kind has its own metric. */
static bool follow_workload(struct sweep *sweep, bool *sizes_its_set, struct error *error)
{
    struct settings *settings = sweep->settings;
    AUTO(cell) cell;
    if (!cell_plan(&cell, sweep, sweep->matrix.variants.items, NULL, error))
        return false;
    const struct plan *plan = &cell.session.plan;
    if (!choose_metric(sweep, &plan->workload, error))
        return false;
    const struct demands demands = workload_demands(&plan->workload);
    *sizes_its_set = demands.sizes_its_set;
    if (!demands.is_a_task && (!demands.load_is_a_rate || chooses_load(sweep)))
        return true;
    sweep->state.task_needs_size = !demands.sizes_its_set;
    if (demands.is_a_task)
        CHOOSE(settings, run.warmup_ns, 0);
    if (settings_origin(settings, SETTING(run.warmup_ns)) == FROM_DEFAULT)
        settings->run.warmup_ns = plan->options.warmup_ns;
    if (settings_origin(settings, SETTING(run.runtime_ns)) == FROM_DEFAULT)
        settings->run.runtime_ns = plan->options.runtime_ns;
    settings->run.loads.count = plan->options.loads.count;
    settings->run.loads.items[0] = plan->options.loads.items[0];
    settings_pin(settings, SETTING(run.loads));
    return true;
}

bool defaults_choose(struct sweep *sweep, struct error *error)
{
    struct settings *settings = sweep->settings;
    if (settings->search)
        sweep->search_ns = (uint64_t)(SEARCHES_SHARE * (double)settings->bounds.time_limit_ns) /
                           MAX(sweep_cells_left(sweep), 1);
    if (settings->resume) {
        /* A sweep that stored no size began with the full one. */
        settings_pin(settings, SETTING(run.dataset_per_job_bytes));
        return true;
    }
    const enum origin io_origin = settings_origin(settings, SETTING(run.io));
    if (io_origin == FROM_DEFAULT || io_origin == FROM_QUICK)
        EACH(variant, sweep->matrix.variants)
            if (variant_tunes_page_cache(variant))
                CHOOSE(settings, run.io, IO_BUFFERED);
    if (settings->search) {
        if (!settings_given(settings, SETTING(metric)))
            CHOOSE(settings, metric, METRIC_SCORE);
        return choose_data_set(sweep, error);
    }
    bool sizes_its_set = false;
    if (!follow_workload(sweep, &sizes_its_set, error))
        return false;
    const bool is_limited = settings->bounds.time_limit_ns || settings->bounds.max_space_bytes;
    if ((is_limited || sizes_its_set) && !choose_data_set(sweep, error))
        return false;
    return choose_windows(sweep, error) && (!chooses_load(sweep) || cap_load(sweep, error));
}
