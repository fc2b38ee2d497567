#include "engine/cli/run.h"

#include "config/base/json.h"
#include "config/settings.h"
#include "engine/cli/command.h"
#include "engine/cli/console.h"
#include "engine/cli/supervisor.h"
#include "engine/run/ladder.h"

static bool climb(struct session *session, bool amends, enum outcome_voice voice,
                  struct error *error)
{
    const struct settings *settings = session->settings;
    if (ladder_points_left(session) == 0 && session->record->status == RECORD_COMPLETE) {
        const bool stopped = settings->run.stop_on_invalid && !record_all_valid(session->record);
        console_say(stopped ? "that run ended at an invalid point, as its --stop-on-invalid asked; "
                              "start a new run for higher loads"
                            : "that run is complete; --num-runs or --load would add higher loads");
        if (amends && !session_amend(session, error))
            return false;
        if (amends)
            console_say("it now has the given tags or SUT file");
        return outcome_show(session, true, voice, error);
    }
    if (!session_begin(session, KIND_RUN, ladder_top(session), &supervised_observer, error))
        return false;
    console_flush_notices(&session->plan.notices);
    const size_t left = ladder_points_left(session);
    console_say("%zu point%s with the %s engine, %s plus populating", left, plural(left),
                session->plan.engine, format_duration(ladder_seconds_left(session)).text);
    return outcome_show(session, session_finish(session, ladder_climb(session, error), error),
                        voice, error);
}

bool run_ladder(const struct settings *settings, enum outcome_voice voice, json_object **tree,
                struct error *error)
{
    AUTO(session) session;
    const bool amends =
        settings_given(settings, SETTING(tags)) || settings_given(settings, SETTING(sut));
    const bool good = session_plan(&session, settings, NULL, error) &&
                      climb(&session, amends, voice, error) &&
                      command_verdict(record_all_valid(session.record), error);
    *tree = session.record ? json_object_get(session.record->tree) : NULL;
    return good;
}

static bool run(const struct settings *settings, struct error *error)
{
    AUTO_JSON json_object *tree = NULL;
    supervisor_start(STOP_PROMPTLY);
    return run_ladder(settings, OUTCOME_PRINTED, &tree, error);
}

const struct command_spec run_command = {
    "run",
    COMMAND_RUN,
    "DIR...",
    0,
    SIZE_MAX,
    "Step through the load points on the given mounts and write the result",
    "  aiload run --quick /mnt/test\n"
    "  aiload run --load 5 --num-runs 15 -s rehearsal /mnt/test\n"
    "  aiload run --load \"1 2 4\" --dataset-per-job 2G --io direct /mnt/a /mnt/b\n"
    "  aiload run -r sfs_rc\n"
    "  aiload run --resume results/rehearsal --num-runs 18",
    run};
