#include "engine/sweep/checks.h"

#include "engine/host/blockstack.h"
#include "engine/host/sysfs.h"
#include "engine/plan/preflight.h"
#include "engine/provision/provision.h"
#include "engine/run/ladder.h"
#include "engine/sizing/search_limits.h"
#include "engine/sweep/cell.h"
#include "engine/sweep/identity.h"
#include "engine/sweep/variant_mount.h"

bool checks_vet_devices(struct sweep *sweep, struct vetted *devices, struct error *error)
{
    const struct sweep_options *options = &sweep->options;
    if (options->image_bytes)
        *APPEND(*devices) =
            (struct vetted_device){xstrdup("LOOP"), .size_bytes = options->image_bytes};
    if (!(options->image_bytes ? image_check(options->image_dir, options->image_bytes, error)
                               : devices_vet(&options->devices, options->wipe, devices, error)))
        return false;
    AUTO(warning_list) warnings = {0};
    provision_warnings(*devices, &warnings);
    EACH(warning, warnings.sentences)
        strings_addf(&sweep->notices, "warning: %s", *warning);
    return true;
}

static bool check_room(const struct sweep *sweep, const struct plan *plan, uint32_t load,
                       struct error *error)
{
    const struct workload *workload = &plan->workload;
    const double needed_bytes =
        (double)(layout_job_bytes(workload) + layout_scratch_bytes(workload)) *
            workload_jobs(workload, load) +
        side_files_bytes(workload_demands(workload).side);
    if (needed_bytes <= 0.95 * sweep->room_bytes)
        return true;
    return refuse(error, "does-not-fit",
                  "the load needs %s of files, too much for %s of %s; use --dataset-per-job or a "
                  "lower --load",
                  format_size(needed_bytes).text, format_size(sweep->room_bytes).text,
                  sweep->options.image_bytes ? "image" : "devices");
}

static bool check_max_space(const struct sweep *sweep, const struct plan *plan, uint32_t load,
                            struct error *error)
{
    const struct workload *workload = &plan->workload;
    const struct demands demands = workload_demands(workload);
    const double max_bytes = (double)sweep->settings->bounds.max_space_bytes;
    const double needed_bytes =
        (double)(layout_job_bytes(workload) * matrix_mounts_at_once(&sweep->matrix) +
                 layout_scratch_bytes(workload)) *
            workload_jobs(workload, load) +
        side_files_bytes(demands.side);
    if (max_bytes == 0 || needed_bytes <= max_bytes || demands.side.rounds) /* which fits itself */
        return true;
    return refuse(error, "does-not-fit",
                  "the sweep needs %s of files in all, but --max-space is %s; raise that, or lower "
                  "--load or --dataset-per-job",
                  format_size(needed_bytes).text, format_size(max_bytes).text);
}

/* The state keeps what the cells will use, so that those after a --resume are like them. */
static void note_cell(struct sweep *sweep, const struct variant *variant,
                      const struct run_options *options, double seconds)
{
    if (!variant->texts[KEY_IO])
        sweep->run.io = options->io;
    if (!sweep->settings->search && options->runtime_ns > sweep->run.runtime_ns)
        sweep->run.runtime_ns = options->runtime_ns;
    if (options->dataset_per_job_bytes)
        sweep->run.dataset_per_job_bytes = options->dataset_per_job_bytes;
    sweep->state.dry_run.expected_seconds =
        sweep->takes_slices ? NAN : (double)sweep_cells_left(sweep) * seconds;
    if (options->io == IO_DIRECT && variant_tunes_page_cache(variant))
        add_warning(&sweep->state.warnings, "page-cache-bypassed",
                    "%s tunes the page cache, but uses direct I/O, which bypasses the page cache.",
                    variant->label);
}

/* All variants take the paths that the most limited one can. Those that are built stand on the same
 * devices, and only DAX would set one apart. */
static void limit_paths(struct sweep *sweep, const struct variant *variant, const struct plan *plan)
{
    const bool shares = variant->folder ? plan->sites[0].capabilities.shares_ring
                                        : !strstr(variant->recipe.mount_options, "dax");
    if (sweep->options.resume || sweep->state.path_limit == BUFFERED_PATHS)
        return;
    if (plan->options.io == IO_BUFFERED)
        sweep->state.path_limit = BUFFERED_PATHS;
    else if (!shares)
        sweep->state.path_limit = UNSHARED_PATHS;
}

static bool check_cell(struct sweep *sweep, const struct variant *variant, struct error *error)
{
    const struct settings *settings = sweep->settings;
    struct search_limits limits = {0};
    AUTO(cell) cell;
    struct plan *plan = &cell.session.plan;
    if (!cell_plan(&cell, sweep, variant, NULL, error) ||
        (settings->search && !search_limits_fit(&limits, plan, &cell.settings.bounds, error)))
        return false;
    const uint32_t load = settings->search ? 1 : ladder_top(&cell.session);
    limit_paths(sweep, variant, plan);
    note_cell(sweep, variant, &plan->options,
              settings->search ? limits.max_seconds : ladder_seconds_left(&cell.session));
    const enum figure_kind metric = figure_of_metric(settings->metric);
    const char *element = kind_specs[figure_specs[metric].load_kind]->element;
    if (!figure_applies(metric, plan->workload.has))
        return refuse(error, "wrong-metric",
                      "--metric %s is for a %s workload, and %s has no <%s>; choose another "
                      "--metric or --workload",
                      figure_specs[metric].name, element, plan->workload.name, element);
    if (!settings->search && !check_max_space(sweep, plan, load, error))
        return false;
    return variant->folder ? all_ranks_preflight(plan, load, error)
                           : check_room(sweep, plan, load, error);
}

static bool check_recipe(struct sweep *sweep, const struct variant *variant, struct vetted devices,
                         struct error *error)
{
    const struct recipe recipe = variant_recipe(sweep, variant, "MOUNT");
    struct build build;
    recipe_plan(&recipe, devices, &build);
    struct dry_run *dry_run = &sweep->state.dry_run;
    struct build_commands *commands = APPEND(dry_run->commands);
    commands->label = xstrdup(variant->label);
    script_lines(&build.script, &commands->lines);
    strings_free(&dry_run->teardown_commands);
    script_undo_lines(&build.script, &dry_run->teardown_commands);
    const bool good = script_check_programs(&build.script, error);
    script_free(&build.script);
    return good;
}

/* Bind mounts of one file system can differ in their options. */
static void warn_of_twins(struct sweep *sweep, size_t index)
{
    const struct variant *variants = sweep->matrix.variants.items;
    const struct variant *own = &variants[index];
    const struct mount *mounts = sweep->state.mounts.items;
    struct stat status[2] = {0};
    stat(own->folder, &status[0]);
    for (size_t i = 0; i < index; i++)
        if (stat(variants[i].folder, &status[1]) == 0 && status[0].st_dev == status[1].st_dev &&
            text_equal(mounts[i].options, mounts[index].options) &&
            text_equal(text_or(own->texts[KEY_IO], ""), text_or(variants[i].texts[KEY_IO], "")) &&
            fields_equal(&tunings_fields, &own->tunings, &variants[i].tunings))
            add_warning(
                &sweep->state.warnings, "same-file-system",
                "%s and %s are on the same file system, so any difference between them is noise.",
                variants[i].label, own->label);
}

/* The mount as far as it exists. An image's device is not made yet, so any other stands in. */
static struct mount mount_to_be(const struct sweep *sweep, const struct variant *variant)
{
    if (variant->folder)
        return store_describe(variant->folder, &sweep->run.store);
    struct mount mount = {.type = xstrdup(variant->recipe.fs), .read_ahead_bytes = NAN};
    if (!sweep->options.image_bytes) {
        mount.devices = identity_stack(sweep);
        return mount;
    }
    AUTO(strings) names = sysfs_entries("/sys/block");
    size_t loop = 0;
    while (loop < names.count && !text_starts_with(names.items[loop], "loop"))
        loop++;
    if (names.count)
        *APPEND(mount.devices) = blockstack_describe(names.items[loop < names.count ? loop : 0]);
    return mount;
}

static bool check_knob(const struct sweep *sweep, const struct knob *knob, struct error *error)
{
    AUTO_FREE char *path = knob_path(knob);
    if (!knob_check(knob, error))
        return false;
    if (sweep->settings->execute && access(path, W_OK) < 0)
        return refuse(error, "needs-root", "cannot change %s: %m%s", knob_title(knob).text,
                      geteuid() ? "; use sudo" : "");
    return true;
}

static void note_change(struct sweep *sweep, const struct variant *variant, const struct knob *knob,
                        bool exists)
{
    *APPEND(sweep->state.dry_run.changes) =
        (struct tunable_change){.variant = xstrdup(variant->label),
                                .name = xstrdup(knob->name),
                                .device = exists ? text_clone(knob->device) : NULL,
                                .from = exists ? knob_read(knob) : NULL,
                                .to = xstrdup(knob->value)};
}

static bool check_tuning(struct sweep *sweep, const struct variant *variant,
                         const struct tuning *tuning, const struct mount *mount,
                         struct error *error)
{
    const struct sweep_options *options = &sweep->options;
    const bool reads_ahead = text_equal(tuning->name, READ_AHEAD);
    AUTO(knobs) knobs = {0};
    knobs_add(&knobs, tuning, mount->devices);
    if (!knobs.count)
        return refuse(error, "no-block-device",
                      "--queue: %s is not on a local block device, so it has no queue settings; "
                      "leave --queue out",
                      text_or(variant->folder, "the image"));
    if (reads_ahead && (!isnan(mount->read_ahead_bytes) || text_equal(mount->type, "btrfs")))
        return refuse(error, "no-effect",
                      "--queue: %s has a read-ahead of its own, and ignores its device's "
                      "read_ahead_kb; leave that setting out",
                      or_unknown(mount->type));
    const bool is_made_later =
        knobs.items[0].device && !variant->folder &&
        (options->image_bytes ||
         (reads_ahead && (options->devices.count > 1 || options->volume == VOLUME_LVM)));
    /* A scheduler brings these files with it. */
    bool comes_later = false;
    EACH(other, variant->tunings)
        comes_later |= text_equal(other->name, SCHEDULER) && strstr(tuning->name, "/iosched/");
    EACH(knob, knobs) {
        if (!comes_later && !check_knob(sweep, knob, error))
            return false;
        if (!is_made_later || knob == knobs.items)
            note_change(sweep, variant, knob, !is_made_later);
    }
    return true;
}

static bool check_tunings(struct sweep *sweep, const struct variant *variant, struct error *error)
{
    if (!variant->tunings.count)
        return true;
    AUTO(mount) mount = mount_to_be(sweep, variant);
    EACH(tuning, variant->tunings)
        if (!check_tuning(sweep, variant, tuning, &mount, error))
            return false;
    return true;
}

bool checks_pass(struct sweep *sweep, struct vetted devices, struct error *error)
{
    dry_run_free(&sweep->state.dry_run);
    if (sweep->takes_slices && sweep->settings->run.monitor.script)
        strings_add(&sweep->notices,
                    "warning: PRIME_MON_SCRIPT is not run in a sweep with --until");
    if (sweep->options.is_gated &&
        sweep->options.until_percent >= sweep->settings->fail_if_worse_percent &&
        sweep->takes_slices)
        strings_add(&sweep->notices,
                    "warning: --until is not smaller than --fail-if-worse, so even equal variants "
                    "may end undecided (exit status 4); lower --until");
    EACH(variant, sweep->matrix.variants) {
        if (!check_cell(sweep, variant, error) || !check_tunings(sweep, variant, error) ||
            (!variant->folder && !check_recipe(sweep, variant, devices, error)))
            return false;
        if (variant->folder)
            warn_of_twins(sweep, (size_t)(variant - sweep->matrix.variants.items));
    }
    return true;
}
