#include "engine/sweep/sweep.h"
#include "config/base/json.h"
#include "engine/cli/command.h"
#include "engine/cli/compare.h"
#include "engine/cli/console.h"
#include "engine/cli/outcome.h"
#include "engine/cli/supervisor.h"
#include "engine/sweep/ranking.h"
#include "reports/sections/plan.h"

static bool execute(struct sweep *sweep, struct error *error)
{
    JS_EACH(warning, js_get(sweep->state, "warnings"))
        console_say("warning: %s", js_text(warning, ""));
    if (!sweep_execute(sweep, error)) {
        if (sweep->store.folder)
            outcome_say_how_to_continue("aiload sweep --execute --resume", sweep->store.folder);
        return false;
    }
    AUTO_JSON json_object *comparison = sweep_rank(sweep, error);
    console_say("the sweep is in %s", sweep->store.folder);
    if (!comparison || !comparison_show(sweep->settings, comparison, error))
        return false;
    if (!js_flag(comparison, "all_done"))
        return fail(error, "some cells failed; --resume would try them again");
    return command_verdict(js_flag(comparison, "all_valid"), error);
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
    "Run a matrix of file systems and mount options, then compare; prints the plan unless "
    "--execute",
    "  sudo aiload sweep --quick --image 2G --fs xfs --fs ext4 --execute\n"
    "  sudo aiload sweep --mount-options noatime --mount-options strictatime --load 5 "
    "/dev/nvme[1-9]n1\n"
    "  aiload sweep --quick --dir old=/mnt/a --dir new=/mnt/b --execute",
    sweep};
