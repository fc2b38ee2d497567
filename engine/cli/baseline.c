#include "engine/sizing/baseline.h"

#include "engine/cli/commands.h"
#include "engine/cli/console.h"
#include "engine/cli/outcome.h"
#include "engine/cli/supervisor.h"
#include "engine/sizing/members.h"

static bool measure(struct session *session, struct error *error)
{
    struct settings *settings = session->plan.settings;
    if ((settings->members && !members_check(&session->plan, error)) ||
        !session_begin(session, "baseline", 1, &supervised_observer, error))
        return false;
    console_flush_notices(settings);
    if (!outcome_show(session, session_finish(session, baseline_run(session, error), error),
                      OUTCOME_PRINTED, error))
        return false;
    bool all_valid = true;
    JS_EACH(test, js_get(session->record, "tests"))
        all_valid = all_valid && js_flag(test, "valid");
    return command_verdict(all_valid, error);
}

static bool baseline(struct settings *settings, struct error *error)
{
    struct workload workload;
    if (!baseline_prepare(settings, &workload, error))
        return false;
    supervisor_start(STOP_PROMPTLY);
    struct session session;
    const bool good =
        session_plan(&session, settings, &workload, error) && measure(&session, error);
    session_free(&session);
    return good;
}

const struct command_spec baseline_command = {
    "baseline",
    COMMAND_BASELINE,
    "DIR",
    1,
    1,
    "Measure the mount's raw limits with direct I/O, in a minute and a half",
    "  aiload baseline /mnt/test\n"
    "  sudo aiload baseline --curve --grid --members --size 100G /mnt/test",
    baseline,
};
