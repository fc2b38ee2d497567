#include "engine/datasheet/part_run.h"

#include "config/base/words.h"
#include "config/options.h"
#include "engine/run/ladder.h"
#include "engine/sizing/baseline.h"
#include "engine/sizing/search.h"

static void start_words(struct strings *words, const struct part *part, const char *workload,
                        const struct settings *given)
{
    strings_add(words, part->command_name);
    if (workload && !text_equal(workload, SETTING(run.workload)->initial))
        WORDS_ADD(words, "--workload", workload);
    option_spell(given, SETTING(run.store.endpoints), words);
    option_spell(given, SETTING(run.store.ca_file), words);
    option_spell(given, SETTING(run.store.sse), words);
}

char *part_full_command(const struct part *part, const char *workload, const struct settings *given)
{
    AUTO(strings) words = {0};
    strings_add(&words, "aiload");
    start_words(&words, part, workload, given);
    strings_extend(&words, &given->run.mounts);
    return strings_as_command(&words);
}

static void spell_order(struct strings *words, const struct part_order *order)
{
    const bool is_baseline = !order->workload;
    if (order->dataset_bytes)
        WORDS_ADD(words, is_baseline ? "--size" : "--dataset-per-job",
                  format_size_option(order->dataset_bytes).text);
    if (order->space_bytes && !is_baseline)
        WORDS_ADD(words, "--max-space", format_size_option(order->space_bytes).text);
    if (order->warmup_s > 0)
        WORDS_ADD(words, "--warmup", label_of("%.0fms", 1000 * order->warmup_s).text);
    if (order->runtime_s > 0)
        WORDS_ADD(words, "--runtime", label_of("%.0fms", 1000 * order->runtime_s).text);
    if (order->reads_each_drive)
        strings_add(words, "--members");
    if (order->is_buffered)
        WORDS_ADD(words, "--io", "buffered");
}

static bool run_baseline(struct session *session, struct settings *settings,
                         const struct observer *observer, struct error *error)
{
    struct workload workload;
    AUTO(strings) notices = {0}; /* on options that the user did not give */
    settings->run = settings_run_options(settings);
    if (!baseline_prepare(&settings->run, &settings->baseline, &notices, &workload, error))
        return false;
    workload.has_temporary_set = true;
    return session_plan(session, settings, &workload, error) &&
           session_begin(session, KIND_BASELINE, 1, observer, error) &&
           session_finish(session, baseline_run(session, &settings->baseline, error), error);
}

static bool run_workload(struct session *session, const struct settings *settings,
                         const struct observer *observer, struct error *error)
{
    struct search_limits limits;
    if (!session_plan(session, settings, NULL, error))
        return false;
    session->plan.workload.has_temporary_set = true;
    if (settings->command == COMMAND_RUN)
        return session_begin(session, KIND_RUN, ladder_top(session), observer, error) &&
               session_finish(session, ladder_climb(session, error), error);
    return search_limits_fit(&limits, &session->plan, &settings->bounds, error) &&
           session_begin(session, KIND_SEARCH, limits.cap, observer, error) &&
           session_finish(session, search_run(session, &limits, error), error);
}

bool part_run(const struct part_order *order, const struct settings *given, struct part_place place,
              const struct observer *observer, struct record **record, struct error *error)
{
    const struct part *part = &parts[order->id];
    AUTO(strings) words = {0};
    start_words(&words, part, order->workload, given);
    spell_order(&words, order);
    option_spell(given, SETTING(label), &words);
    option_spell(given, SETTING(tags), &words);
    WORDS_ADD(&words, "--results-dir", place.results_dir, "--suffix", place.suffix, "--");
    strings_extend(&words, &given->run.mounts);
    AUTO(settings) settings;
    settings_init(&settings, part->command);
    if (!options_parse(&settings, (int)words.count, words.items, error))
        return false;
    /* Not as an option, which has a minimum that a short datasheet's parts are below. */
    if (order->workload && (part->command == COMMAND_SEARCH || !(order->runtime_s > 0)))
        settings.bounds.time_limit_ns = (uint64_t)order->time.seconds * NS_PER_S;
    settings.bounds.first_load = order->first_load;
    struct settings own = settings; /* A baseline puts values in that it does not own. */
    AUTO(session) session = {0};
    const bool good = order->workload ? run_workload(&session, &settings, observer, error)
                                      : run_baseline(&session, &own, observer, error);
    *record = session.record;
    session.record = NULL;
    return good;
}
