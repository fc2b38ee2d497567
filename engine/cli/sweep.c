#include "engine/sweep/sweep.h"
#include "config/base/json.h"
#include "engine/cli/command.h"
#include "engine/cli/compare.h"
#include "engine/cli/console.h"
#include "engine/cli/outcome.h"
#include "engine/cli/supervisor.h"
#include "reports/sections/plan.h"

/* Slices are of use however few there are. */
static bool show_what_there_is(const struct sweep *sweep)
{
    AUTO_JSON json_object *comparison =
        sweep_takes_slices(sweep) ? sweep_compare(sweep, IGNORED) : NULL;
    if (comparison)
        comparison_show(sweep->settings, comparison, IGNORED);
    return comparison != NULL;
}

static bool execute(struct sweep *sweep, struct error *error)
{
    JS_EACH(warning, js_get(sweep->state, "warnings"))
        console_say("warning: %s", js_text(warning, ""));
    if (!sweep_execute(sweep, error)) {
        if (sweep->store.folder) {
            const bool has_rounds = show_what_there_is(sweep);
            /* What fails in the very first round is a mistake that would fail again. */
            if (error->status == STATUS_SIGNAL || !sweep_takes_slices(sweep) || has_rounds)
                outcome_say_how_to_continue("aiload sweep --execute --resume", sweep->store.folder);
        }
        return false;
    }
    AUTO_JSON json_object *comparison = sweep_compare(sweep, error);
    console_say("the sweep is in %s", sweep->store.folder);
    if (!js_text_is(sweep->state, "status", "complete"))
        outcome_say_how_to_continue("aiload sweep --execute --resume", sweep->store.folder);
    if (!comparison || !comparison_show(sweep->settings, comparison, error))
        return false;
    if (ANY(JS_EACH(cell, js_get(comparison, "cells")), js_text_is(cell, "status", "failed")))
        return fail(error, "some cells failed; --resume would try them again");
    return sweep->settings->strict || command_verdict(js_flag(comparison, "all_valid"), error);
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
    "--strict "
    "--execute",
    sweep};
