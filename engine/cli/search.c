#include "engine/sizing/search.h"
#include "config/base/json.h"
#include "engine/cli/command.h"
#include "engine/cli/run.h"
#include "engine/cli/supervisor.h"
#include "engine/cluster/cluster.h"
#include "engine/plan/preflight.h"
#include "engine/run/ladder.h"
#include "engine/sizing/ladder_plan.h"

static bool ladder_settings(const struct settings *given, const struct run_options *searched,
                            uint32_t load, const char *suffix, struct settings *settings,
                            struct error *error)
{
    if (!ladder_plan_settings(given, searched, load, settings, error))
        return false;
    if (!suffix)
        return true;
    AUTO_FREE char *name = xasprintf("%s-ladder", suffix);
    return settings_assign(settings, SETTING(suffix), name, FROM_OPTION, error);
}

static bool ladder_fits(const struct settings *given, const struct run_options *searched,
                        uint32_t load, struct error *error)
{
    AUTO(settings) settings;
    AUTO(session) session = {0};
    if (!all_ranks_agree(ladder_settings(given, searched, load, given->suffix, &settings, error),
                         error) ||
        !session_plan(&session, &settings, NULL, error))
        return false;
    return all_ranks_preflight(&session.plan, ladder_top(&session), error);
}

/* Leaves the ladder's record in the search's own, for --json. */
static bool rehearse(const struct settings *given, const struct run_options *searched,
                     const struct record *record, struct error *error)
{
    AUTO(settings) settings;
    json_object *ladder = NULL;
    const bool good =
        ladder_settings(given, searched, (uint32_t)record->score.load, record->suffix, &settings,
                        error) &&
        run_ladder(&settings, given->json ? OUTCOME_SILENT : OUTCOME_PRINTED, &ladder, error);
    js_set(record->tree, "ladder", ladder);

    if (!good && error->status == STATUS_REFUSED)
        return fail(error, "the search is done, but the run that --ladder asks for was refused: %s",
                    error->message);
    return good;
}

static bool find_load(struct session *session, struct error *error)
{
    const struct settings *settings = session->settings;
    struct search_limits limits;
    if (!search_limits_fit(&limits, &session->plan, &session->settings->bounds, error))
        return false;
    if (settings->ladder && !ladder_fits(settings, &session->plan.options, 1, error))
        return fail_at(error, "--ladder: the run after the search would be refused at any load");
    if (!session_begin(session, KIND_SEARCH, limits.cap, &supervised_observer, error))
        return false;
    console_flush_notices(&session->plan.notices);
    console_say(
        "searching up to %s, with %s of files per job%s; this takes up to about %s%s",
        load_text(limits.cap, session->plan.workload.metric).text,
        format_size((double)layout_job_bytes(&session->plan.workload)).text,
        plan_io_name(&session->plan) ? label_of(" and %s I/O", plan_io_name(&session->plan)).text
                                     : "",
        format_duration(settings->bounds.time_limit_ns ? seconds_of(settings->bounds.time_limit_ns)
                                                       : limits.max_seconds)
            .text,
        settings->bounds.time_limit_ns ? "" : ", plus the time to write the data set");
    if (mounts_are_buckets(session->plan.mounts) && !settings->bounds.max_space_bytes)
        console_say(
            "a bucket does not say how much room it has, so the search writes the files of up "
            "to twice as many jobs as the server carries; --max-space sets a limit");
    bool good = search_run(session, &limits, error);
    struct error misfit;
    const uint32_t load = (uint32_t)session->record->score.load;
    if (good && load && !ladder_fits(settings, &session->plan.options, load, &misfit))
        record_caution(session->record, "ladder-does-not-fit",
                       "The suggested run does not fit on this system: %s.", misfit.message);
    good = session_finish(session, good, error);
    const bool prints_later =
        settings->json && settings->ladder && good && session->record->score.load;
    if (!outcome_show(session, good, prints_later ? OUTCOME_SILENT : OUTCOME_PRINTED, error))
        return false;
    return command_verdict(session->record->score.load > 0, error);
}

static bool search(const struct settings *settings, struct error *error)
{
    supervisor_start(STOP_PROMPTLY);
    supervisor_watch_clients(settings->client_timeout_ns);
    struct session session;
    bool good = session_plan(&session, settings, NULL, error) && find_load(&session, error);
    /* The ladder needs the data sets' locks, so the session ends first. */
    const struct run_options searched = session.plan.options;
    AUTO_RECORD struct record *record = session.record;
    session.record = NULL;
    session_free(&session);
    if (!good || !settings->ladder)
        return good;
    good = rehearse(settings, &searched, record, error);
    if (settings->json && !console_emit(js_format(record->tree), good ? error : IGNORED))
        return false;
    return good;
}

const struct command_spec search_command = {
    .name = "search",
    .id = COMMAND_SEARCH,
    .operands = "DIR...",
    .summary = "Find the highest load that the storage can carry, and what limits it",
    .details = "A load is a number of jobs or, in a training workload, of accelerators. aiload "
               "tries loads with short probes, then confirms the highest valid one with a longer "
               "measurement. The test files stay in DIR/aiload-data, until aiload clean.",
    .examples =
        "  # Get a first answer, in about five minutes\n"
        "  aiload search --quick /mnt/test\n"
        "  # Find how many H100 accelerators the storage can feed, while they write checkpoints\n"
        "  aiload search --workload RESNET50 --accelerator h100 --time-limit 10m --checkpoint 2G "
        "/mnt/test\n"
        "  # Search within limits of time and space\n"
        "  aiload search --time-limit 15m --max-space 150G /mnt/test\n"
        "  # Accept only loads with low latency, then measure a series of loads up to the answer\n"
        "  aiload search --max-latency 1 --max-p99 10 --ladder /mnt/test",
    .main_options = "quick time-limit max-space workload accelerator",
    .run = search,
};
