#include "engine/sizing/search.h"

#include "config/options.h"
#include "engine/cli/commands.h"
#include "engine/cli/console.h"
#include "engine/cli/outcome.h"
#include "engine/cli/supervisor.h"

/* Leaves the ladder's record in the search's own, for --json. */
static bool rehearse(struct settings *searched, json_object *record, struct error *error)
{
    AUTO_STRINGS struct strings words = {0};
    search_ladder_words(searched, (uint32_t)js_count(record, "score.load"), &words);
    strings_addf(&words, "--results-dir=%s", searched->results_dir);
    strings_addf(&words, "--suffix=%s-ladder", js_text(record, "suffix"));
    struct settings settings;
    settings_init(&settings, COMMAND_RUN);
    json_object *ladder = NULL;
    const bool good =
        options_parse(&settings, (int)words.count - 1, words.items + 1, error) &&
        run_ladder(&settings, searched->json ? OUTCOME_SILENT : OUTCOME_PRINTED, &ladder, error);
    js_set(record, "ladder", ladder);
    settings_free(&settings);
    if (!good && error->status == STATUS_REFUSED)
        return fail(error, "the search is done, but its ladder was refused: %s", error->message);
    return good;
}

static bool find_load(struct session *session, struct error *error)
{
    struct settings *settings = session->plan.settings;
    struct scope scope;
    if (!scope_fit(&scope, &session->plan, error) ||
        !session_begin(session, "search", scope.cap, &supervised_observer, error))
        return false;
    console_flush_notices(settings);
    console_say("searching up to %u %s, with %s a job and %s I/O; about %s at most%s", scope.cap,
                session->plan.workload.metric,
                format_size((double)layout_job_bytes(&session->plan.workload)).text,
                io_mode_names[settings->io],
                format_duration(settings->time_limit_ns ? seconds_of(settings->time_limit_ns)
                                                        : scope.most_seconds)
                    .text,
                settings->time_limit_ns ? "" : ", plus populating");
    const bool good = session_finish(session, search_run(session, &scope, error), error);
    const bool prints_later =
        settings->json && settings->ladder && good && js_get(session->record, "score");
    return outcome_show(session, good, prints_later ? OUTCOME_SILENT : OUTCOME_PRINTED, error) &&
           command_verdict(js_get(session->record, "score") != NULL, error);
}

static bool search(struct settings *settings, struct error *error)
{
    supervisor_start(STOP_PROMPTLY);
    struct session session;
    bool good = session_plan(&session, settings, NULL, error) && find_load(&session, error);
    AUTO_JSON json_object *record = json_object_get(session.record);
    session_free(&session);
    if (!good || !settings->ladder)
        return good;
    good = rehearse(settings, record, error);
    struct error later;
    return (!settings->json || console_emit(js_format(record), good ? error : &later)) && good;
}

const struct command_spec search_command = {
    "search",
    COMMAND_SEARCH,
    "DIR...",
    0,
    SIZE_MAX,
    "Find the highest valid load, and say what limits it",
    "  aiload search --quick /mnt/test\n"
    "  aiload search --time-limit 15m --max-space 150G /mnt/test\n"
    "  aiload search --max-latency 1 --max-p99 10 --ladder /mnt/test",
    search,
};
