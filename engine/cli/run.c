#include "engine/cli/run.h"

#include "config/base/json.h"
#include "engine/cli/command.h"
#include "engine/cli/supervisor.h"
#include "engine/plan/task.h"
#include "engine/run/ladder.h"

static bool climb(struct session *session, bool amends, enum outcome_voice voice,
                  struct error *error)
{
    if (ladder_points_left(session) == 0 && session->record->status == RECORD_COMPLETE) {
        if (session->settings->run.stop_on_invalid && !record_all_valid(session->record))
            console_say("nothing to resume: the run stopped at an invalid load point, because of "
                        "--stop-on-invalid; start a new run for higher loads");
        else
            console_say("nothing to resume: the run is complete; to add higher loads, give "
                        "--num-runs or --load");
        if (amends) {
            if (!session_amend(session, error))
                return false;
            console_say("the result now has the tags or SUT file that you gave");
        }
        return outcome_show(session, true, voice, error);
    }
    if (!session_begin(session, KIND_RUN, ladder_top(session), &supervised_observer, error))
        return false;
    console_flush_notices(&session->plan.notices);
    const size_t left = ladder_points_left(session);
    const struct demands demands = workload_demands(&session->plan.workload);
    console_say(
        "running %zu load point%s with the %s engine; this takes %s%s%s", left, plural(left),
        session->plan.engine, demands.is_a_task ? "up to about " : "",
        format_duration(ladder_seconds_left(session)).text,
        demands.is_a_task && !demands.sizes_its_set ? "" : ", plus the time to write the data set");
    AUTO_FREE char *warmup = ladder_warmup_text(session);
    if (warmup)
        console_say("%s", warmup);
    const bool good = session_finish(session, ladder_climb(session, error), error);
    return outcome_show(session, good, voice, error);
}

bool run_ladder(const struct settings *settings, enum outcome_voice voice, json_object **tree,
                struct error *error)
{
    AUTO(session) session;
    if (!session_plan(&session, settings, NULL, error))
        return false;
    if (!settings->resume && !task_check_limits_apply(&session.plan, error))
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
    supervisor_watch_clients(settings->client_timeout_ns);
    return run_ladder(settings, OUTCOME_PRINTED, &tree, error);
}

const struct command_spec run_command = {
    .name = "run",
    .id = COMMAND_RUN,
    .operands = "DIR...",
    .summary = "Measure the storage at fixed loads, and write a result",
    .details = "A load is a number of jobs, and a job is one copy of the workload. aiload writes "
               "its test files in DIR/aiload-data, then measures each load in turn. The files stay "
               "for the next run, until aiload clean.",
    .examples = "  # Take a first look, in under a minute\n"
                "  aiload run --quick /mnt/test\n"
                "  # Measure 5, 10, ... 75 jobs, and store the result in results/rehearsal\n"
                "  aiload run --load 5 --num-runs 15 -s rehearsal /mnt/test\n"
                "  # Measure three loads over two mounts, with small files and direct I/O\n"
                "  aiload run --load \"1 2 4\" --dataset-per-job 2G --io direct /mnt/a /mnt/b\n"
                "  # Take the settings from an rc file\n"
                "  aiload run -r sfs_rc\n"
                "  # Continue a run, and extend it to 18 load points\n"
                "  aiload run --resume results/rehearsal --num-runs 18",
    .main_options = "quick workload load incr-load num-runs io suffix rc-file",
    .run = run,
};
