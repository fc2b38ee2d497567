#include "engine/sweep/sweep.h"

#include "config/base/json.h"
#include "config/settings.h"
#include "config/stored_settings.h"
#include "engine/host/blockstack.h"
#include "engine/host/device_identity.h"
#include "engine/io/clock.h"
#include "engine/sweep/bed.h"
#include "engine/sweep/cells.h"
#include "engine/sweep/checks.h"
#include "engine/sweep/fit.h"
#include "engine/sweep/origin.h"
#include "engine/sweep/slicer.h"
#include "engine/tuning/leftovers.h"
#include "reports/compare/compare_sweep.h"
#include "reports/compare/report.h"

/* Before anything else can be refused, and before any value is taken for the machine's own. */
static bool restore_tunables(const struct sweep *sweep, const char *folder, struct error *error)
{
    const bool execute = sweep->settings->execute;
    AUTO(strings) commands = {0};
    const bool good = retune_restore(folder, execute, &commands, error);
    EACH(command, commands)
        observer_say(sweep->observer,
                     **command == '#' ? "%s"
                     : execute        ? "restored what a kill had left: %s"
                                      : "a kill left a tunable changed; --execute first runs: %s",
                     *command);
    return good;
}

static bool take_up(struct sweep *sweep, struct error *error)
{
    struct settings *settings = &sweep->own;
    if (!sweep_state_load(sweep, sweep->settings->resume, error) ||
        !restore_tunables(sweep, sweep->output.path, error) || !origin_take_up(sweep, error) ||
        !settings_resume(settings, sweep->settings, js_get(sweep->state, "settings"),
                         js_get(sweep->state, "workload") != NULL, error))
        return false;
    const char *escaped = js_text(sweep->state, "sut_file_exact_bytes");
    AUTO_FREE char *sut_file =
        escaped ? text_unescape(escaped) : xstrdup(js_text_or(sweep->state, "sut_file", ""));
    if (!settings->sut && *sut_file)
        settings_assign(settings, SETTING(sut), sut_file, FROM_OPTION, error);
    if (settings->until_percent > 0 && !js_get(sweep->state, "settings.until_percent"))
        return refuse(
            error, "resume-differs",
            "the sweep began without --until, so it cannot go on in slices; start a new one");
    if (settings->run.loads.count != js_length(js_get(sweep->state, "settings.loads")))
        return refuse(error, "resume-differs",
                      "a sweep resumes with its stored ladder, since its cells must be alike");
    cells_reopen_spoiled(sweep);
    return true;
}

static bool make_state(struct sweep *sweep, struct error *error)
{
    const struct settings *given = sweep->settings;
    if (!given->resume)
        settings_copy(&sweep->own, given);
    if (!(given->resume ? take_up(sweep, error)
                        : result_folder_check(given->results_dir, given->suffix, error)))
        return false;
    sweep->settings = &sweep->own;
    if (!fit_check_method(sweep->settings, error) ||
        !matrix_make(&sweep->matrix, sweep->settings, error))
        return false;
    if (!sweep->state)
        sweep_state_start(sweep);
    js_set(sweep->state, "warnings", js_new_array());
    js_set(sweep->state, "warning_codes", js_new_array());
    return js_length(js_get(sweep->state, "cells")) == matrix_cells(&sweep->matrix) ||
           refuse(error, "damaged-sweep",
                  "%s/" SWEEP_FILE " is damaged: its cells do not match its settings",
                  given->resume);
}

/* All that the sweep will measure on. The caller frees it. */
static struct devices stack_of(const struct sweep *sweep)
{
    struct devices stack = {0};
    EACH(variant, sweep->matrix.variants)
        if (variant->folder)
            leftovers_add_stack(&stack, variant->folder);
    if (sweep->settings->image_bytes)
        leftovers_add_stack(&stack, sweep->settings->image_dir);
    EACH(path, sweep->settings->devices) {
        AUTO_FREE char *name = device_name_at(*path);
        if (name)
            *APPEND(stack) = blockstack_describe("", name);
    }
    return stack;
}

/* What another sweep left changed would be measured as the untuned reference. */
static bool restore_leftovers(const struct sweep *sweep, struct error *error)
{
    AUTO(devices) stack = stack_of(sweep);
    AUTO(strings) folders =
        leftovers_find(text_or(sweep->output.results_dir, sweep->settings->results_dir), stack);
    EACH(folder, folders) {
        observer_say(sweep->observer, "the sweep in %s was killed before it restored its tunables",
                     *folder);
        if (!restore_tunables(sweep, *folder, error))
            return false;
    }
    return true;
}

static bool fit_and_check(struct sweep *sweep, struct error *error)
{
    AUTO(vetted) devices = {0};
    if (!(sweep->matrix.on_folders || checks_vet_devices(sweep, &devices, error)) ||
        !fit_sweep(sweep, vetted_bytes(devices), error))
        return false;
    js_set(sweep->state, "settings", settings_to_json(sweep->settings));
    if (sweep_takes_slices(sweep))
        js_set_flag(sweep->state, "may_lengthen", sweep->may_lengthen);
    return checks_pass(sweep, devices, error);
}

bool sweep_plan(struct sweep *sweep, const struct settings *settings,
                const struct observer *observer, struct error *error)
{
    *sweep = (struct sweep){.settings = settings,
                            .observer = observer,
                            .may_wipe = settings->wipe,
                            .image.fd = -1,
                            .started_ns = clock_now_ns()};
    strings_extend(&sweep->notices, &settings->notices);
    if (!make_state(sweep, error))
        return false;
    if (settings->execute && !sweep->matrix.on_folders && geteuid() != 0)
        return refuse(error, "needs-root",
                      "making file systems needs root; use sudo, or --dir for mounts that exist");
    if (!restore_leftovers(sweep, error) || !origin_establish(sweep, error))
        return false;
    if (settings->resume && !settings->execute && bed_has_leftover(sweep)) {
        strings_addf(&sweep->notices,
                     "%s/mnt is left from a cell that was killed; --execute first tears it down, "
                     "and only then can check the devices [left-mounted]",
                     sweep->output.path);
        return true;
    }
    AUTO(strings) commands = {0};
    return (!settings->resume || !settings->execute || bed_clear(sweep, true, &commands, error)) &&
           fit_and_check(sweep, error);
}

static bool prepare(struct sweep *sweep, struct error *error)
{
    const struct settings *settings = sweep->settings;
    if (settings->image_bytes) {
        if (!image_attach(&sweep->image, settings->image_dir, settings->image_bytes, error))
            return false;
        strings_add(&sweep->chosen,
                    device_identify(strrchr(sweep->image.device.text, '/') + 1).fingerprint.text);
    }
    if (!settings->resume &&
        !result_folder_create(&sweep->output, settings->results_dir, settings->suffix, error))
        return false;
    if (js_length(js_get(sweep->state, "changes")))
        observer_say(sweep->observer,
                     "tunables are restored after each turn; after a kill, aiload teardown "
                     "--execute %s restores them",
                     sweep->output.path);
    return true;
}

static void warn_of_overrun(const struct sweep *sweep)
{
    const double limit_s = seconds_of(sweep->settings->bounds.time_limit_ns);
    const double over_s = -sweep_seconds_left(sweep);
    if (over_s > fmax(1, limit_s / 20))
        sweep_warn(
            sweep, "over-time-limit",
            "The sweep took %s, more than its limit of %s, in order to measure every variant.",
            format_duration(ceil(limit_s + over_s)).text, format_duration(limit_s).text);
}

bool sweep_execute(struct sweep *sweep, struct error *error)
{
    bool finished = false;
    struct error clearing;
    if (!prepare(sweep, error))
        return false;
    bool good = sweep_state_save(sweep, "running", error) &&
                (sweep_takes_slices(sweep) ? slicer_run : cells_run)(sweep, &finished, error);
    if (!bed_make_way(sweep, NULL, &clearing)) {
        if (!good)
            sweep->observer->notice(error->message);
        *error = clearing;
        good = false;
    }
    warn_of_overrun(sweep);
    js_set_text(sweep->state, "error",
                good || error->status == STATUS_SIGNAL ? NULL : error->message);
    if (good)
        return sweep_state_save(sweep, finished ? "complete" : "out of time", error);
    sweep_state_save(sweep, error->status == STATUS_SIGNAL ? "interrupted" : "failed", IGNORED);
    return false;
}

bool sweep_compare(const struct sweep *sweep, struct comparison *comparison, struct error *error)
{
    static const struct {
        const char *name;
        enum report_format format;
    } files[] = {{"comparison.json", FORMAT_JSON},
                 {"comparison.txt", FORMAT_TEXT},
                 {"comparison.html", FORMAT_HTML},
                 {"comparison.csv", FORMAT_CSV}};
    if (!compare_sweep(comparison, sweep->output.path, NULL, error))
        return false;
    EACH_IN_ARRAY(file, files) {
        AUTO_FREE char *text = compare_render(comparison, file->format);
        if (!file_replace(sweep->output.path, file->name, text, error))
            return false;
    }
    return true;
}

void sweep_free(struct sweep *sweep)
{
    close_indirect(&sweep->image.fd);
    matrix_free(&sweep->matrix);
    strings_free(&sweep->chosen);
    strings_free(&sweep->notices);
    settings_free(&sweep->own);
    result_folder_close(&sweep->output);
    json_object_put(sweep->state);
}

bool sweep_tear_down(const char *folder, bool execute, const struct observer *observer,
                     struct strings *commands, struct error *error)
{
    AUTO(sweep) sweep = {.observer = observer, .image.fd = -1};
    return sweep_state_load(&sweep, folder, error) &&
           retune_restore(sweep.output.path, execute, commands, error) &&
           bed_clear(&sweep, execute, commands, error);
}
