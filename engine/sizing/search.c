#include "engine/sizing/search.h"

#include "config/options.h"
#include "engine/cluster/cluster.h"
#include "engine/cluster/launch.h"
#include "engine/io/clock.h"
#include "engine/sizing/bisect.h"
#include "reports/record/record.h"

#define LADDER_POINTS 10
/* Time kept for confirming, in points: one, and half a chance at a second. */
#define CONFIRMATIONS_KEPT 1.5

struct search {
    struct session *session;
    const struct search_limits *limits;
    struct bisect bisect;
    uint64_t started_ns;
    uint32_t populated_load;
    double written_bytes, writing_s;
};

void search_ladder_words(struct settings *settings, uint32_t load, struct strings *words)
{
    static const enum setting_id carried[] = {
        SETTING_WORKLOAD, SETTING_WARMUP, SETTING_RUNTIME, SETTING_DATASET_PER_JOB, SETTING_IO,
        SETTING_ENGINE,   SETTING_NUMA,   SETTING_SEED,    SETTING_VERIFY,          SETTING_SUT};
    const uint32_t step = MAX(load / LADDER_POINTS, 1);
    AUTO_FREE char *ladder = xasprintf("aiload run --load %u --incr-load %u --num-runs %u", step,
                                       step, MIN(load, LADDER_POINTS));
    strings_split(words, ladder, " ");
    for (size_t i = 0; i < COUNT_OF(carried); i++) {
        const enum setting_id id = carried[i];
        /* A rehearsal is at full length and size, except as the user asked or space demands. */
        const bool bound_by_space = settings->max_space_bytes && settings->dataset_per_job_bytes &&
                                    (id == SETTING_DATASET_PER_JOB || id == SETTING_IO);
        const bool keeps_direct =
            id == SETTING_IO && settings_given(settings, SETTING_DATASET_PER_JOB);
        if (settings_given(settings, id) || bound_by_space || keeps_direct)
            option_spell(settings, id, words);
    }
    strings_extend(words, &settings->mounts);
}

static bool time_is_short(const struct search *search)
{
    const struct settings *settings = search->session->plan.settings;
    const double new_bytes = fmax(0, (double)search->bisect.load - search->populated_load) *
                             (double)layout_job_bytes(&search->session->plan.workload);
    const double populating_s =
        search->written_bytes > 0 ? new_bytes * search->writing_s / search->written_bytes : 0;
    const double needed_s =
        populating_s +
        seconds_of(search->limits->probe_warmup_ns + search->limits->probe_runtime_ns) +
        CONFIRMATIONS_KEPT * seconds_of(settings->warmup_ns + settings->runtime_ns);
    return settings->time_limit_ns && seconds_of(clock_now_ns() - search->started_ns) + needed_s >
                                          seconds_of(settings->time_limit_ns);
}

static json_object *attempt(struct search *search, struct error *error)
{
    struct session *session = search->session;
    const struct settings *settings = session->plan.settings;
    const bool probing = search->bisect.move == BISECT_PROBE;
    const struct label name =
        probing ? label_of("probe %zu", js_length(js_get(session->record, "probes")) + 1)
                : label_of("confirming");
    const struct label title =
        label_of("%s, %u %s", name.text, search->bisect.load, session->plan.workload.metric);
    const struct point_order order = {
        .workload = &session->plan.workload,
        .load = search->bisect.load,
        .warmup_ns = probing ? search->limits->probe_warmup_ns : settings->warmup_ns,
        .runtime_ns = probing ? search->limits->probe_runtime_ns : settings->runtime_ns,
        .may_end_early = probing,
        .title = title.text,
    };
    return session_measure(session, probing ? "probes" : "points", &order, error);
}

static void learn(struct search *search, json_object *point)
{
    search->populated_load = MAX(search->populated_load, search->bisect.load);
    search->written_bytes += js_number(point, "populating.bytes");
    search->writing_s +=
        js_count(point, "populating.bytes") ? js_number(point, "populating.seconds") : 0;
    bisect_learn(&search->bisect, js_flag(point, "valid"),
                 js_number(point, "ops_per_s") / js_number(point, "requested_ops_per_s"));
    if (search->bisect.move == BISECT_PROBE && search->bisect.passed &&
        all_ranks_any(time_is_short(search))) {
        js_set_flag(js_get(search->session->record, "search"), "out_of_time", true);
        bisect_stop_probing(&search->bisect);
    }
}

static void conclude(const struct search *search)
{
    json_object *record = search->session->record;
    struct settings *settings = search->session->plan.settings;
    const uint64_t elapsed_ns = clock_now_ns() - search->started_ns;
    js_set_number(js_get(record, "search"), "seconds", seconds_of(elapsed_ns));
    if (settings->time_limit_ns && elapsed_ns > settings->time_limit_ns)
        record_caution(record,
                       "The search took %s, more than its limit of %s, in order to confirm a load.",
                       format_duration(seconds_of(elapsed_ns)).text,
                       format_duration(seconds_of(settings->time_limit_ns)).text);
    AUTO_STRINGS struct strings words = {0};
    search_ladder_words(settings, search->bisect.load, &words);
    AUTO_FREE char *command = strings_as_command(&words);
    AUTO_STRINGS struct strings hosts = {0};
    JS_EACH(client, js_get(record, "clients"))
        strings_add(&hosts, js_text_or(client, "host.name", "localhost"));
    AUTO_FREE char *launch = launch_command(&hosts);
    AUTO_FREE char *launched = xasprintf("%s%s", launch, strchr(command, ' '));
    if (search->bisect.load)
        js_set_text(js_get(record, "search"), "ladder_command",
                    cluster_has_several() ? launched : command);
}

bool search_run(struct session *session, const struct search_limits *limits, struct error *error)
{
    struct search search = {.session = session,
                            .limits = limits,
                            .bisect = bisect_new(limits->cap),
                            .started_ns = clock_now_ns()};
    js_set(session->record, "search", search_limits_to_json(limits));
    while (search.bisect.move != BISECT_DONE) {
        json_object *point = attempt(&search, error);
        if (!point)
            return false;
        learn(&search, point);
    }
    conclude(&search);
    return true;
}
