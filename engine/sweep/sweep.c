#include "engine/sweep/sweep.h"

#include "config/base/files.h"
#include "config/settings.h"
#include "engine/host/device_identity.h"
#include "engine/io/clock.h"
#include "engine/sweep/adoption.h"
#include "engine/sweep/busy_load.h"
#include "engine/sweep/cells.h"
#include "engine/sweep/checks.h"
#include "engine/sweep/defaults.h"
#include "engine/sweep/identity.h"
#include "engine/sweep/slicer.h"
#include "engine/sweep/task_size.h"
#include "engine/sweep/variant_mount.h"
#include "engine/tuning/leftovers.h"
#include "reports/compare/compare_sweep.h"
#include "reports/compare/report.h"

static bool restore_tunables(const struct sweep *sweep, const char *folder, struct error *error)
{
    const bool execute = sweep->options.execute;
    const char *preface = execute ? "restored a tunable that a killed sweep had left changed: "
                                  : "a killed sweep left a tunable changed; --execute first runs: ";
    AUTO(strings) commands = {0};
    const bool good = retune_restore(folder, execute, &commands, error);
    EACH(command, commands)
        observer_say(sweep->observer, "%s%s", **command == '#' ? "" : preface, *command);
    return good;
}

static bool resume(struct sweep *sweep, const struct settings *given, struct error *error)
{
    if (!sweep_state_load(sweep, given->resume, error))
        return false;
    /* This comes before anything else can be refused, and before a value that the sweep left could
     * be taken for the machine's own. */
    if (!restore_tunables(sweep, sweep->output.path, error))
        return false;
    const bool names_workload = settings_given(given, SETTING(run.workload));
    if (!identity_check_workload(sweep, names_workload ? given->run.workload : NULL, error) ||
        !sweep_state_resume_settings(sweep, given, error))
        return false;
    warning_list_free(&sweep->state.warnings);
    cells_reopen_spoiled(sweep);
    return true;
}

/* Refuses the options that slices would ignore. */
static bool check_suits_slices(const struct settings *settings, struct error *error)
{
    if (settings->search)
        return refuse(error, "conflicting-options",
                      "--until compares the variants at one load, so it cannot be used with "
                      "--search; give only one of them");
    if (settings->run.loads.count > 1)
        return refuse(error, "conflicting-options",
                      "--until measures one load, but %zu loads were given; give one --load",
                      settings->run.loads.count);
    if (!settings->resume && settings_given(settings, SETTING(sweep.repeat)))
        return refuse(error, "conflicting-options",
                      "--until repeats its measurements as often as it needs; leave --repeat out");
    if (settings->metric == METRIC_SCORE)
        return refuse(error, "wrong-metric", SLICES_HAVE_NO_SCORE);
    return true;
}

static bool make_state(struct sweep *sweep, const struct settings *given, struct error *error)
{
    if (given->resume) {
        if (!resume(sweep, given, error))
            return false;
    } else {
        if (!result_folder_check(given->results_dir, given->suffix, error))
            return false;
        settings_copy(sweep->settings, given);
    }
    sweep->options = settings_sweep_options(sweep->settings);
    sweep->takes_slices = sweep->options.until_percent > 0;
    sweep->run = sweep->settings->run;
    if (sweep->takes_slices && !check_suits_slices(sweep->settings, error))
        return false;
    if (!matrix_make(&sweep->matrix, &sweep->options, error))
        return false;
    if (!given->resume)
        sweep_state_start(sweep);
    if (sweep->state.cells.count != sweep->matrix.cells)
        return refuse(error, "damaged-sweep",
                      "%s/" SWEEP_FILE " is damaged: its cells do not match its settings",
                      given->resume);
    return true;
}

/* What another sweep left changed would be measured as the untuned reference. */
static bool restore_leftovers(const struct sweep *sweep, struct error *error)
{
    AUTO(devices) stack = identity_stack(sweep);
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

bool sweep_plan(struct sweep *sweep, const struct settings *settings,
                const struct observer *observer, struct error *error)
{
    *sweep = (struct sweep){.settings = xcalloc(1, sizeof *settings),
                            .options.execute = settings->execute,
                            .observer = observer,
                            .image.fd = -1,
                            .started_ns = clock_now_ns()};
    if (!make_state(sweep, settings, error))
        return false;
    if (settings->execute && !sweep->matrix.on_folders && geteuid() != 0)
        return refuse(error, "needs-root",
                      "making file systems needs root; use sudo, or --dir for mounts that exist");
    if (!restore_leftovers(sweep, error) || !identity_establish(sweep, error))
        return false;
    if (settings->resume) {
        AUTO(strings) commands = {0};
        const bool good = variant_tear_down(sweep, settings->execute, &commands, error);
        if (!settings->execute && (!good || commands.count)) {
            strings_addf(&sweep->notices,
                         "%s/mnt is left from a cell that was killed; --execute first tears it "
                         "down, and only then can check the devices [left-mounted]",
                         sweep->output.path);
            return true;
        }
        if (!good)
            return false;
    }
    AUTO(vetted) devices = {0};
    if (!sweep->matrix.on_folders && !checks_vet_devices(sweep, &devices, error))
        return false;
    EACH(device, devices)
        sweep->room_bytes += (double)device->size_bytes;
    if (!defaults_choose(sweep, error))
        return false;
    sweep->run = sweep->settings->run;
    if (!checks_pass(sweep, devices, error))
        return false;
    adoption_note(sweep);
    return true;
}

static bool prepare(struct sweep *sweep, struct error *error)
{
    const struct settings *settings = sweep->settings;
    if (sweep->options.image_bytes) {
        if (!image_attach(&sweep->image, sweep->options.image_dir, sweep->options.image_bytes,
                          error))
            return false;
        strings_add(&sweep->chosen,
                    device_identify(strrchr(sweep->image.device.text, '/') + 1).fingerprint.text);
    }
    if (!settings->resume &&
        !result_folder_create(&sweep->output, settings->results_dir, settings->suffix, error))
        return false;
    if (sweep->state.dry_run.changes.count)
        observer_say(sweep->observer,
                     "tunables are restored after each measurement; if aiload is killed, restore "
                     "them with: aiload teardown --execute %s",
                     sweep->output.path);
    return true;
}

static void warn_of_overrun(struct sweep *sweep)
{
    const double limit_s = seconds_of(sweep->settings->bounds.time_limit_ns);
    const double over_s = -sweep_seconds_left(sweep);
    if (over_s > fmax(1, limit_s / 20))
        add_warning(
            &sweep->state.warnings, "over-time-limit",
            "The sweep took %s, more than its limit of %s, in order to measure every variant.",
            format_duration(ceil(limit_s + over_s)).text, format_duration(limit_s).text);
}

bool sweep_execute(struct sweep *sweep, struct error *error)
{
    struct sweep_state *state = &sweep->state;
    if (!prepare(sweep, error))
        return false;
    state->status = SWEEP_RUNNING;
    bool good = sweep_state_save(sweep, error);
    if (good && state->task_needs_size)
        good = task_size_choose(sweep, error) && sweep_state_save(sweep, error);
    if (good && busy_load_is_pending(sweep))
        good = busy_load_choose(sweep, error) && sweep_state_save(sweep, error);
    if (good)
        good = sweep->takes_slices ? slicer_run(sweep, error) : cells_run(sweep, error);
    struct error unmounting;
    if (!variant_destroy_file_system(sweep, &unmounting)) {
        if (!good)
            sweep->observer->notice(error->message);
        *error = unmounting;
        good = false;
    }
    warn_of_overrun(sweep);
    free(state->error);
    state->error = NULL;
    if (good)
        return sweep_state_save(sweep, error);
    if (error->status == STATUS_SIGNAL) {
        state->status = SWEEP_INTERRUPTED;
    } else {
        state->status = SWEEP_FAILED;
        state->error = xstrdup(error->message);
    }
    sweep_state_save(sweep, IGNORED);
    return false;
}

bool sweep_compare(const struct sweep *sweep, struct comparison *comparison, struct error *error)
{
    static const char *const files[] = {[FORMAT_TEXT] = "comparison.txt",
                                        [FORMAT_HTML] = "comparison.html",
                                        [FORMAT_CSV] = "comparison.csv",
                                        [FORMAT_JSON] = "comparison.json"};
    if (!compare_sweep(comparison, sweep->output.path, NULL, error))
        return false;
    for (enum report_format format = 0; format < COUNT_OF(files); format++) {
        if (!files[format])
            continue;
        AUTO_FREE char *text = compare_render(comparison, format);
        if (!file_replace(sweep->output.path, files[format], text, error))
            return false;
    }
    return true;
}

bool sweep_tear_down(const char *folder, bool execute, const struct observer *observer,
                     struct strings *commands, struct error *error)
{
    AUTO(sweep) sweep = {.observer = observer, .image.fd = -1};
    if (!sweep_state_load(&sweep, folder, error) ||
        !retune_restore(sweep.output.path, execute, commands, error))
        return false;
    return variant_tear_down(&sweep, execute, commands, error);
}
