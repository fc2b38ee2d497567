#include "engine/sweep/checks.h"

#include "config/base/json.h"
#include "config/settings.h"
#include "engine/host/blockstack.h"
#include "engine/host/mountinfo.h"
#include "engine/host/sysfs.h"
#include "engine/plan/preflight.h"
#include "engine/provision/provision.h"
#include "engine/run/ladder.h"
#include "engine/sizing/search_limits.h"
#include "engine/sweep/bed.h"
#include "engine/sweep/fit.h"
#include "workloads/load_kind.h"

bool checks_vet_devices(struct sweep *sweep, struct vetted *devices, struct error *error)
{
    const struct settings *settings = sweep->settings;
    if (settings->image_bytes)
        *APPEND(*devices) =
            (struct vetted_device){xstrdup("LOOP"), .size_bytes = settings->image_bytes};
    if (!(settings->image_bytes ? image_check(settings->image_dir, settings->image_bytes, error)
                                : devices_vet(&settings->devices, settings->wipe, devices, error)))
        return false;
    AUTO(warning_list) warnings = {0};
    provision_warnings(*devices, &warnings);
    EACH(warning, warnings.sentences)
        strings_addf(&sweep->notices, "warning: %s", *warning);
    return true;
}

static bool check_room(const struct sweep *sweep, const struct plan *plan, uint32_t load,
                       double room_bytes, struct error *error)
{
    const struct workload *workload = &plan->workload;
    const double needed_bytes =
        (double)(layout_job_bytes(workload) + layout_scratch_bytes(workload)) * load +
        side_files_bytes(workload_demands(workload).side);
    return needed_bytes <= 0.95 * room_bytes ||
           refuse(error, "does-not-fit",
                  "the load needs %s of files, too much for %s of %s; use --dataset-per-job or a "
                  "lower --load",
                  format_size(needed_bytes).text, format_size(room_bytes).text,
                  sweep->settings->image_bytes ? "image" : "devices");
}

/* The state keeps what the cells will use, so that those after a --resume are like them. */
static void note_cell(const struct sweep *sweep, const struct variant *variant,
                      const struct run_options *options, double seconds)
{
    json_object *settings = js_get(sweep->state, "settings");
    if (!variant->texts[KEY_IO])
        js_set_text(settings, "io", io_mode_names[options->io]);
    if (!sweep->settings->search && options->runtime_ns > sweep->settings->run.runtime_ns)
        js_set_number(settings, "runtime_s", seconds_of(options->runtime_ns));
    if (options->dataset_per_job_bytes)
        js_set_count(settings, "dataset_per_job_bytes", options->dataset_per_job_bytes);
    js_set_number(sweep->state, "expected_seconds",
                  sweep_takes_slices(sweep) ? NAN : (double)sweep_cells_left(sweep) * seconds);
    if (options->io == IO_DIRECT && variant_tunes_page_cache(variant))
        sweep_warn(sweep, "page-cache-bypassed",
                   "%s tunes the page cache, which its direct I/O goes around; use --io "
                   "buffered to see what that does.",
                   variant->label);
}

/* All variants take the paths that the most limited one can. Those that are built stand on the same
 * devices, and only DAX would set one apart. */
static void limit_paths(const struct sweep *sweep, const struct variant *variant,
                        const struct plan *plan)
{
    const bool shares = variant->folder ? plan->sites[0].capabilities.shares_ring
                                        : !strstr(variant->recipe.mount_options, "dax");
    if (sweep->settings->resume ||
        js_text_is(sweep->state, "path_limit", path_limit_names[BUFFERED_PATHS]))
        return;
    if (plan->options.io == IO_BUFFERED || !shares)
        js_set_text(
            sweep->state, "path_limit",
            path_limit_names[plan->options.io == IO_BUFFERED ? BUFFERED_PATHS : UNSHARED_PATHS]);
}

static bool check_cell(const struct sweep *sweep, const struct variant *variant, double room_bytes,
                       struct error *error)
{
    const struct settings *settings = sweep->settings;
    struct cell cell = sweep_cell(sweep, variant, variant->folder);
    struct search_limits limits = {0};
    AUTO(session) session;
    if (!fit_plan_cell(&cell, room_bytes, &session, error) ||
        (settings->search &&
         !search_limits_fit(&limits, &session.plan, &session.settings->bounds, error)))
        return false;
    const struct plan *plan = &session.plan;
    const uint32_t load = settings->search ? 1 : ladder_top(&session);
    limit_paths(sweep, variant, plan);
    note_cell(sweep, variant, &plan->options,
              settings->search ? limits.most_seconds : ladder_seconds_left(&session));
    if (settings->metric == METRIC_UTILISATION && !plan->workload.has[LOAD_TRAINING])
        return refuse(error, "wrong-metric",
                      "--metric utilisation is for a training workload, and %s has no <training>",
                      plan->workload.name);
    return variant->folder ? all_ranks_preflight(plan, load, error)
                           : check_room(sweep, plan, load, room_bytes, error);
}

static bool check_recipe(const struct sweep *sweep, const struct variant *variant,
                         struct vetted devices, struct error *error)
{
    const struct recipe recipe = bed_recipe(sweep, variant, NULL, "MOUNT");
    struct build build;
    recipe_plan(&recipe, devices, &build);
    AUTO_FREE char *label = text_printable(variant->label);
    AUTO(strings) lines = {0};
    script_lines(&build.script, &lines);
    js_set(js_get(sweep->state, "commands"), label, js_new_strings(&lines));
    AUTO(strings) undoing = {0};
    script_undo_lines(&build.script, &undoing);
    js_set(sweep->state, "teardown_commands", js_new_strings(&undoing));
    const bool good = script_check_programs(&build.script, error);
    script_free(&build.script);
    return good;
}

/* Bind mounts of one file system can differ in their options. */
static void warn_of_twins(const struct sweep *sweep, size_t index)
{
    const struct variant *variants = sweep->matrix.variants.items;
    const struct variant *own = &variants[index];
    json_object *mounts = js_get(sweep->state, "mounts");
    struct stat status[2] = {0};
    stat(own->folder, &status[0]);
    for (size_t i = 0; i < index; i++)
        if (stat(variants[i].folder, &status[1]) == 0 && status[0].st_dev == status[1].st_dev &&
            js_text_is(js_at(mounts, i), "options", js_text(js_at(mounts, index), "options")) &&
            text_equal(text_or(own->texts[KEY_IO], ""), text_or(variants[i].texts[KEY_IO], "")) &&
            fields_equal(&tunings_fields, &own->tunings, &variants[i].tunings))
            sweep_warn(
                sweep, "same-file-system",
                "%s and %s are on the same file system, so any difference between them is noise.",
                variants[i].label, own->label);
}

/* The mount as far as it exists. An image's device is not made yet, so any other stands in. */
static struct mount mount_to_be(const struct sweep *sweep, const struct variant *variant)
{
    if (variant->folder)
        return mountinfo_describe(variant->folder);
    struct mount mount = {.type = xstrdup(variant->recipe.fs), .read_ahead_bytes = NAN};
    EACH(path, sweep->settings->devices) {
        AUTO_FREE char *name = device_name_at(*path);
        if (name)
            *APPEND(mount.devices) = blockstack_describe(name);
    }
    AUTO(strings) names = sysfs_entries("/sys/block");
    char *const *loop = FIND(name, names, text_starts_with(*name, "loop"));
    if (sweep->settings->image_bytes && names.count)
        *APPEND(mount.devices) = blockstack_describe(loop ? *loop : names.items[0]);
    return mount;
}

static bool check_knob(const struct sweep *sweep, const struct knob *knob, struct error *error)
{
    AUTO_FREE char *path = knob_path(knob);
    return knob_check(knob, error) &&
           (!sweep->settings->execute || access(path, W_OK) == 0 ||
            refuse(error, "needs-root", "cannot change %s: %s%s", knob_title(knob).text,
                   strerror(errno), geteuid() ? "; use sudo" : ""));
}

static void note_change(const struct sweep *sweep, const struct variant *variant,
                        const struct knob *knob, bool exists)
{
    json_object *change = js_append(js_get(sweep->state, "changes"), js_new_object());
    AUTO_FREE char *present = exists ? knob_read(knob) : NULL;
    js_set_text(change, "variant", variant->label);
    js_set_text(change, "name", knob->name);
    js_set_text(change, "device", exists ? knob->device : NULL);
    js_set_text(change, "from", present);
    js_set_text(change, "to", knob->value);
}

static bool check_tuning(const struct sweep *sweep, const struct variant *variant,
                         const struct tuning *tuning, const struct mount *mount,
                         struct error *error)
{
    const struct settings *settings = sweep->settings;
    const bool reads_ahead = text_equal(tuning->name, READ_AHEAD);
    AUTO(knobs) knobs = {0};
    knobs_add(&knobs, tuning, mount->devices);
    if (!knobs.count)
        return refuse(error, "no-block-device", "--queue: %s is on no block device",
                      text_or(variant->folder, "the image"));
    if (reads_ahead && (!isnan(mount->read_ahead_bytes) || text_equal(mount->type, "btrfs")))
        return refuse(error, "no-effect",
                      "--queue: %s has a read-ahead of its own, and ignores that of its device",
                      or_unknown(mount->type));
    const bool is_made_later =
        knobs.items[0].device && !variant->folder &&
        (settings->image_bytes ||
         (reads_ahead && (settings->devices.count > 1 || settings->volume == VOLUME_LVM)));
    /* A scheduler brings these files with it. */
    const bool comes_later = strstr(tuning->name, "/iosched/") &&
                             FIND(other, variant->tunings, text_equal(other->name, SCHEDULER));
    EACH(knob, knobs) {
        if (!comes_later && !check_knob(sweep, knob, error))
            return false;
        if (!is_made_later || knob == knobs.items)
            note_change(sweep, variant, knob, !is_made_later);
    }
    return true;
}

static bool check_tunings(const struct sweep *sweep, const struct variant *variant,
                          struct error *error)
{
    if (!variant->tunings.count)
        return true;
    AUTO(mount) mount = mount_to_be(sweep, variant);
    return ALL(EACH(tuning, variant->tunings), check_tuning(sweep, variant, tuning, &mount, error));
}

bool checks_pass(struct sweep *sweep, struct vetted devices, struct error *error)
{
    js_set(sweep->state, "changes", js_new_array());
    if (!sweep->matrix.on_folders)
        js_set(sweep->state, "commands", js_new_object());
    if (sweep_takes_slices(sweep) && sweep->settings->run.monitor.script)
        strings_add(&sweep->notices, "warning: PRIME_MON_SCRIPT is not run for slices");
    if (settings_given(sweep->settings, SETTING(fail_if_worse_percent)) &&
        sweep->settings->until_percent >= sweep->settings->fail_if_worse_percent &&
        sweep_takes_slices(sweep))
        strings_add(&sweep->notices, "warning: --until is not under the limit of --fail-if-worse, "
                                     "so equal variants may well end undecided");
    EACH(variant, sweep->matrix.variants) {
        if (!check_cell(sweep, variant, vetted_bytes(devices), error) ||
            !check_tunings(sweep, variant, error) ||
            (!variant->folder && !check_recipe(sweep, variant, devices, error)))
            return false;
        if (variant->folder)
            warn_of_twins(sweep, (size_t)(variant - sweep->matrix.variants.items));
    }
    return true;
}
