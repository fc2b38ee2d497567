#include "engine/sweep/sweep.h"

#include "config/base/json.h"
#include "config/settings.h"
#include "config/stored_settings.h"
#include "engine/host/receipt.h"
#include "engine/provision/provision.h"
#include "engine/provision/teardown.h"
#include "engine/sweep/cell.h"
#include "engine/sweep/origin.h"

static bool take_up(struct sweep *sweep, struct error *error)
{
    struct settings *settings = &sweep->resumed;
    if (!sweep_state_load(sweep, error) || !origin_take_up(sweep, error) ||
        !settings_resume(settings, sweep->settings, js_get(sweep->state, "settings"),
                         js_get(sweep->state, "workload") != NULL, error))
        return false;
    sweep->settings = settings;
    const char *escaped = js_text(sweep->state, "sut_file_exact_bytes");
    AUTO_FREE char *sut_file =
        escaped ? text_unescape(escaped) : xstrdup(js_text_or(sweep->state, "sut_file", ""));
    if (!settings->sut && *sut_file)
        settings_assign(settings, SETTING(sut), sut_file, FROM_OPTION, error);
    return settings->loads.count == js_length(js_get(sweep->state, "settings.loads")) ||
           refuse(error, "a sweep resumes with its stored ladder, since its cells must be alike");
}

static struct recipe recipe_for(const struct sweep *sweep, const struct variant *variant,
                                const struct strings *devices, const char *mount_point)
{
    struct recipe recipe = variant->recipe;
    recipe.devices = devices;
    recipe.chosen = sweep->chosen.count ? &sweep->chosen : NULL;
    recipe.mount_point = mount_point;
    recipe.volume = sweep->settings->volume;
    recipe.wipe = sweep->may_wipe;
    recipe.keeps_allocation = sweep->settings->image_bytes > 0;
    return recipe;
}

static struct cell cell_on(const struct sweep *sweep, char *folder)
{
    return (struct cell){.sweep = sweep->settings,
                         .workload_source = js_text(sweep->state, "workload.source"),
                         .built_in = js_flag(sweep->state, "workload.built_in"),
                         .folder = folder,
                         .label = "",
                         .results_dir = sweep->settings->results_dir};
}

/* The state keeps what the cells will use, so that those after a --resume are like them. */
static bool check_cell(const struct sweep *sweep, struct cell *cell, bool on_folder,
                       double *needed_bytes, struct error *error)
{
    if (!cell_check(cell, on_folder, needed_bytes, error))
        return false;
    json_object *settings = js_get(sweep->state, "settings");
    js_set_text(settings, "io", io_mode_names[cell->io]);
    if (cell->dataset_per_job_bytes)
        js_set_count(settings, "dataset_per_job_bytes", cell->dataset_per_job_bytes);
    return true;
}

static bool check_folders(struct sweep *sweep, struct error *error)
{
    const struct variant *variants = sweep->matrix.variants;
    json_object *mounts = js_get(sweep->state, "mounts");
    dev_t devices[MOST_VARIANTS];
    for (size_t i = 0; i < sweep->matrix.count; i++) {
        struct cell cell = cell_on(sweep, variants[i].folder);
        double needed_bytes = 0;
        struct stat status = {0};
        if (!check_cell(sweep, &cell, true, &needed_bytes, error))
            return false;
        stat(variants[i].folder, &status);
        devices[i] = status.st_dev;
        /* Bind mounts of one file system can differ in their options. */
        for (size_t earlier = 0; earlier < i; earlier++)
            if (devices[earlier] == devices[i] &&
                js_text_is(js_at(mounts, earlier), "options", js_text(js_at(mounts, i), "options")))
                js_append_textf(js_get(sweep->state, "warnings"),
                                "%s and %s are on the same file system, so any difference between "
                                "them is noise.",
                                variants[earlier].label, variants[i].label);
    }
    return true;
}

static bool check_recipes(struct sweep *sweep, struct vetted devices, struct error *error)
{
    json_object *commands = js_set(sweep->state, "commands", js_new_object());
    bool good = true;
    for (size_t i = 0; good && i < sweep->matrix.count; i++) {
        const struct recipe recipe = recipe_for(sweep, &sweep->matrix.variants[i], NULL, "MOUNT");
        struct build build;
        recipe_plan(&recipe, devices, &build);
        AUTO_FREE char *label = text_printable(sweep->matrix.variants[i].label);
        AUTO(strings) lines = {0};
        script_lines(&build.script, &lines);
        js_set(commands, label, js_new_strings(&lines));
        good = script_check_programs(&build.script, error);
        script_free(&build.script);
    }
    return good;
}

static bool check_devices(struct sweep *sweep, struct error *error)
{
    const struct settings *settings = sweep->settings;
    double needed_bytes = 0;
    struct cell cell = cell_on(sweep, "/");
    if (!check_cell(sweep, &cell, false, &needed_bytes, error))
        return false;
    AUTO(vetted) devices = {0};
    if (settings->image_bytes) /* it stands in for the loop device, which is made later */
        *APPEND(devices) =
            (struct vetted_device){xstrdup("LOOP"), .size_bytes = settings->image_bytes};
    if (!(settings->image_bytes ? image_check(settings->image_dir, settings->image_bytes, error)
                                : devices_vet(&settings->devices, settings->wipe, &devices, error)))
        return false;
    const double total_bytes = SUM(double, EACH(device, devices), (double)device->size_bytes);
    AUTO(strings) warnings = {0};
    provision_warnings(devices, &warnings);
    EACH(warning, warnings)
        strings_addf(&sweep->notices, "warning: %s", *warning);
    if (needed_bytes > 0.95 * total_bytes)
        return refuse(error,
                      "the ladder needs %s of files, too much for %s of %s; use --dataset-per-job "
                      "or a lower --load",
                      format_size(needed_bytes).text, format_size(total_bytes).text,
                      settings->image_bytes ? "image" : "devices");
    return check_recipes(sweep, devices, error);
}

static char *mount_point_of(const struct sweep *sweep)
{
    AUTO_FREE char *inside = xasprintf("%s/mnt", sweep->store.folder);
    return provision_resolve(inside);
}

/* After kill -9 or a second signal, the cell's file system is still there. */
static bool clear_leftover(const struct sweep *sweep, struct error *error)
{
    AUTO_FREE char *mount_point = mount_point_of(sweep);
    if (!is_mount_point(mount_point)) {
        receipt_remove(mount_point);
        return true;
    }
    AUTO(strings) commands = {0};
    return teardown(mount_point, true, sweep->observer, &commands, error);
}

bool sweep_plan(struct sweep *sweep, const struct settings *settings,
                const struct observer *observer, struct error *error)
{
    *sweep = (struct sweep){
        .settings = settings, .observer = observer, .may_wipe = settings->wipe, .image.fd = -1};
    strings_extend(&sweep->notices, &settings->notices);
    if (!(settings->resume ? take_up(sweep, error)
                           : store_check(settings->results_dir, settings->suffix, error)) ||
        !matrix_make(&sweep->matrix, sweep->settings, error))
        return false;
    settings = sweep->settings;
    if (!sweep->state)
        sweep_state_start(sweep);
    if (js_length(js_get(sweep->state, "cells")) != matrix_cells(&sweep->matrix))
        return refuse(error, "%s/" SWEEP_FILE " is damaged: its cells do not match its settings",
                      settings->resume);
    if (settings->execute && !settings->dirs.count && geteuid() != 0)
        return refuse(error,
                      "making file systems needs root; use sudo, or --dir for mounts that exist");

    js_set_number(sweep->state, "expected_seconds",
                  (double)(sweep_cells_left(sweep) * settings->loads.count) *
                      seconds_of(settings->warmup_ns + settings->runtime_ns));
    js_set(sweep->state, "warnings", js_new_array());
    if (!origin_establish(sweep, error))
        return false;
    if (settings->dirs.count)
        return check_folders(sweep, error);
    AUTO_FREE char *mount_point = settings->resume ? mount_point_of(sweep) : NULL;
    if (mount_point && !settings->execute && is_mount_point(mount_point)) {
        strings_addf(&sweep->notices,
                     "%s is left from a cell that was killed; --execute first tears it down, and "
                     "only then can check the devices",
                     mount_point);
        return true;
    }
    return (!mount_point || !settings->execute || clear_leftover(sweep, error)) &&
           check_devices(sweep, error);
}

/* A cell that was cut short keeps its folder, and the new attempt gets another. */
static struct label free_suffix(const struct sweep *sweep, size_t index)
{
    struct label suffix = label_of("cell-%zu", index + 1);
    for (unsigned attempt = 2;
         attempt < 1000 && !store_check(sweep->store.folder, suffix.text, IGNORED); attempt++)
        suffix = label_of("cell-%zu.%u", index + 1, attempt);
    return suffix;
}

/* Returns false only if the sweep cannot go on. The cell's own outcome is left in `outcome`. */
static bool run_on_devices(struct sweep *sweep, const struct variant *variant, struct cell cell,
                           struct error *outcome, struct error *error)
{
    AUTO_FREE char *mount_point = mount_point_of(sweep);
    AUTO(strings) loop = {0};
    strings_add(&loop, sweep->image.device.text);
    const bool on_image = sweep->image.fd >= 0;
    const struct recipe recipe =
        recipe_for(sweep, variant, on_image ? &loop : &sweep->settings->devices, mount_point);
    AUTO(provision_outcome) built = {0};
    const bool is_built = provision(&recipe, true, sweep->observer, &built, outcome);
    /* What turns up on the devices from now on is not what the user agreed to destroy. */
    sweep->may_wipe = on_image;
    if (!is_built)
        return true;
    cell.folder = mount_point;
    if (cell_run(&cell,
                 on_image ? "This ran on a loop image with direct I/O, so the figures include the "
                            "file system that holds it."
                          : NULL,
                 sweep->observer, outcome))
        outcome->status = STATUS_OK;
    return clear_leftover(sweep, error) ||
           fail(error, "cannot tear the cell down, so the sweep stops: %s", error->message);
}

static bool run_cell(struct sweep *sweep, size_t index, struct error *error)
{
    const struct variant *variant = matrix_variant_of(&sweep->matrix, index);
    json_object *entry = js_at(js_get(sweep->state, "cells"), index);
    struct label suffix = free_suffix(sweep, index);
    struct cell cell = cell_on(sweep, variant->folder);
    cell.label = variant->label;
    cell.results_dir = sweep->store.folder;
    cell.suffix = suffix.text;
    observer_say(sweep->observer, "cell %zu/%zu: %s", index + 1, matrix_cells(&sweep->matrix),
                 variant->label);
    struct error outcome = {0};
    if (variant->folder && origin_check_folder(sweep, variant, &outcome) &&
        cell_run(&cell, NULL, sweep->observer, &outcome))
        outcome.status = STATUS_OK;
    const bool can_go_on = variant->folder || run_on_devices(sweep, variant, cell, &outcome, error);
    if (outcome.status == STATUS_SIGNAL)
        return can_go_on && fail_interrupted(error);
    const bool done = outcome.status == STATUS_OK;
    js_set_text(entry, "status", done ? "done" : "failed");
    js_set_text(entry, "result", done ? suffix.text : NULL);
    js_set_text(entry, "error", done ? NULL : outcome.message);
    if (!done)
        sweep->observer->notice(outcome.message);
    return can_go_on && sweep_state_save(sweep, "running", error);
}

bool sweep_execute(struct sweep *sweep, struct error *error)
{
    const struct settings *settings = sweep->settings;
    if (settings->image_bytes &&
        !image_attach(&sweep->image, settings->image_dir, settings->image_bytes, error))
        return false;
    if (!settings->resume &&
        !store_create(&sweep->store, settings->results_dir, settings->suffix, error))
        return false;
    bool good = sweep_state_save(sweep, "running", error);
    JS_EACH(cell, js_get(sweep->state, "cells"))
        if (good && !js_text_is(cell, "status", "done"))
            good = sweep->observer->should_stop() ? fail_interrupted(error)
                                                  : run_cell(sweep, cell_index, error);
    if (good)
        return sweep_state_save(sweep, "complete", error);
    sweep_state_save(sweep, error->status == STATUS_SIGNAL ? "interrupted" : "failed", IGNORED);
    return false;
}

void sweep_free(struct sweep *sweep)
{
    close_indirect(&sweep->image.fd);
    matrix_free(&sweep->matrix);
    strings_free(&sweep->chosen);
    strings_free(&sweep->notices);
    settings_free(&sweep->resumed);
    store_close(&sweep->store);
    json_object_put(sweep->state);
}
