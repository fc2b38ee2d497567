#include "engine/sweep/sweep.h"
#include "config/base/json.h"
#include "config/settings.h"
#include "engine/cli/command.h"
#include "engine/cli/compare.h"
#include "engine/cli/console.h"
#include "engine/cli/outcome.h"
#include "engine/cli/supervisor.h"
#include "reports/compare/gate.h"
#include "reports/sections/plan.h"

/* Slices are of use however few there are. */
static bool show_what_there_is(const struct sweep *sweep)
{
    AUTO(comparison) comparison = {0};
    if (!sweep_takes_slices(sweep) || !sweep_compare(sweep, &comparison, IGNORED))
        return false;
    comparison_show(sweep->settings, &comparison, IGNORED);
    return true;
}

static bool check_none_failed(const struct comparison *comparison, struct error *error)
{
    EACH(cell, comparison->cells)
        if (cell->status == CELL_FAILED)
            return fail(error, "some cells failed; --resume would try them again");
    if (comparison_is_of_slices(comparison) && comparison->missing.count)
        return fail(error,
                    "%s failed and was left out; mend it, and start a new sweep to measure it",
                    comparison->missing.items[0]);
    return true;
}

/* A regression that is shown is the news, and a failure only comes before a doubt. */
static bool conclude(const struct settings *settings, const struct comparison *comparison,
                     struct error *error)
{
    struct error failure;
    const bool none_failed = check_none_failed(comparison, &failure);
    if (!settings_given(settings, SETTING(fail_if_worse_percent)) && none_failed)
        return command_verdict(comparison->all_valid, error);
    if (none_failed)
        return comparison_gate(settings, comparison, error);
    const bool is_regression = settings_given(settings, SETTING(fail_if_worse_percent)) &&
                               !gate_passes(comparison, settings->fail_if_worse_percent, error) &&
                               error->status == STATUS_INVALID;
    if (!is_regression)
        *error = failure;
    return false;
}

static bool execute(struct sweep *sweep, struct error *error)
{
    JS_EACH(warning, js_get(sweep->state, "warnings"))
        console_say("warning: %s", js_text(warning, ""));
    if (!sweep_execute(sweep, error)) {
        if (sweep->output.path) {
            const bool has_rounds = show_what_there_is(sweep);
            /* What fails in the very first round is a mistake that would fail again. */
            if (error->status == STATUS_SIGNAL || !sweep_takes_slices(sweep) || has_rounds)
                outcome_say_how_to_continue("aiload sweep --execute --resume", sweep->output.path);
        }
        return false;
    }
    AUTO(comparison) comparison = {0};
    const bool is_compared = sweep_compare(sweep, &comparison, error);
    console_say("the sweep is in %s", sweep->output.path);
    if (!js_text_is(sweep->state, "status", "complete"))
        outcome_say_how_to_continue("aiload sweep --execute --resume", sweep->output.path);
    if (!is_compared || !comparison_show(sweep->settings, &comparison, error))
        return false;
    return conclude(sweep->settings, &comparison, error);
}

static bool sweep(const struct settings *settings, struct error *error)
{
    AUTO(sweep) whole;
    supervisor_start(STOP_WHEN_TIDY);
    if (!sweep_plan(&whole, settings, &supervised_observer, error))
        return false;
    console_flush_notices(&whole.notices);
    if (settings->execute)
        return execute(&whole, error);
    return console_emit(settings->json ? js_format(whole.state) : plan_report_sweep(whole.state),
                        error);
}

const struct command_spec sweep_command = {
    "sweep",
    COMMAND_SWEEP,
    "[DEVICE...]",
    0,
    SIZE_MAX,
    "Compare file systems, mount options and tunables; prints the plan unless --execute",
    "  sudo aiload sweep --until 3 --time-limit 10m --image 8G --fs xfs --fs ext4 --execute\n"
    "  sudo aiload sweep --mount-options noatime --mount-options strictatime --load 5 "
    "/dev/nvme[1-9]n1\n"
    "  sudo aiload sweep --until 3 --dir a=/mnt/a --queue scheduler=none --queue scheduler=kyber\n"
    "  sudo aiload sweep --search --time-limit 1h --variant 'old: fs=ext4' --variant 'new: "
    "chunk=1M' /dev/sd[bc]\n"
    "  aiload sweep --until 3 --time-limit 10m --dir old=/mnt/a --dir new=/mnt/b --fail-if-worse 5 "
    "--execute",
    sweep};
