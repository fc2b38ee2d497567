#include "engine/cli/run.h"

#include "config/base/json.h"
#include "engine/cli/command.h"
#include "engine/cli/supervisor.h"
#include "engine/run/ladder.h"

static bool climb(struct session *session, bool amends, enum outcome_voice voice,
                  struct error *error)
{
    if (ladder_points_left(session) == 0 && session->record->status == RECORD_COMPLETE) {
        if (session->settings->run.stop_on_invalid && !record_all_valid(session->record))
            console_say("that run ended at an invalid point, as its --stop-on-invalid asked; "
                        "start a new run for higher loads");
        else
            console_say("that run is complete; --num-runs or --load would add higher loads");
        if (amends) {
            if (!session_amend(session, error))
                return false;
            console_say("it now has the given tags or SUT file");
        }
        return outcome_show(session, true, voice, error);
    }
    if (!session_begin(session, KIND_RUN, ladder_top(session), &supervised_observer, error))
        return false;
    console_flush_notices(&session->plan.notices);
    const size_t left = ladder_points_left(session);
    console_say("%zu point%s with the %s engine, %s plus populating", left, plural(left),
                session->plan.engine, format_duration(ladder_seconds_left(session)).text);
    const bool good = session_finish(session, ladder_climb(session, error), error);
    return outcome_show(session, good, voice, error);
}

bool run_ladder(const struct settings *settings, enum outcome_voice voice, json_object **tree,
                struct error *error)
{
    AUTO(session) session;
    if (!session_plan(&session, settings, NULL, error))
        return false;
    const bool amends = settings->tags.count || settings->sut;
    const bool good = climb(&session, amends, voice, error);
    if (session.record)
        *tree = json_object_get(session.record->tree);
    if (!good)
        return false;
    return command_verdict(record_all_valid(session.record), error);
}

static bool run(const struct settings *settings, struct error *error)
{
    AUTO_JSON json_object *tree = NULL;
    supervisor_start(STOP_PROMPTLY);
    return run_ladder(settings, OUTCOME_PRINTED, &tree, error);
}

const struct command_spec run_command = {
    .name = "run",
    .id = COMMAND_RUN,
    .operands = "DIR...",
    .summary = "Step through the load points on the given mounts and write the result",
    .examples = "  aiload run --quick /mnt/test\n"
                "  aiload run --load 5 --num-runs 15 -s rehearsal /mnt/test\n"
                "  aiload run --load \"1 2 4\" --dataset-per-job 2G --io direct /mnt/a /mnt/b\n"
                "  aiload run -r sfs_rc\n"
                "  aiload run --resume results/rehearsal --num-runs 18",
    .run = run,
};
