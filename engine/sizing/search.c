#include "engine/sizing/search.h"

#include "config/base/words.h"
#include "config/settings.h"
#include "engine/cluster/cluster.h"
#include "engine/cluster/launch.h"
#include "engine/io/clock.h"
#include "engine/sizing/bisect.h"
#include "engine/sizing/ladder_plan.h"

/* Time kept for confirming, in points: one, and half a chance at a second. */
#define CONFIRMATIONS_KEPT 1.5

struct search {
    struct session *session;
    const struct search_limits *limits;
    struct bisect bisect;
    struct search_facts facts;
    uint64_t started_ns;
    uint32_t populated_load;
    double written_bytes, writing_s;
    double overrun_s; /* by which the last attempt's warm-up waited for a first batch */
};

static bool time_is_short(const struct search *search)
{
    const struct run_options *options = &search->session->plan.options;
    const uint64_t limit_ns = search->limits->time_limit_ns;
    const double new_bytes = fmax(0, (double)search->bisect.load - search->populated_load) *
                             (double)layout_job_bytes(&search->session->plan.workload);
    const double populating_s =
        search->written_bytes > 0 ? new_bytes * search->writing_s / search->written_bytes : 0;
    const double write_rate =
        search->written_bytes > 0 ? search->written_bytes / search->writing_s : ASSUMED_BYTES_PER_S;
    /* Twice the load waits twice as long. */
    const double extra_s =
        (1 + CONFIRMATIONS_KEPT) * 2 * search->overrun_s +
        CONFIRMATIONS_KEPT * plan_side_seconds(&search->session->plan, write_rate);
    const double needed_s =
        extra_s + populating_s +
        seconds_of(search->limits->probe_warmup_ns + search->limits->probe_runtime_ns) +
        CONFIRMATIONS_KEPT * seconds_of(options->warmup_ns + options->runtime_ns);
    return limit_ns &&
           seconds_of(clock_now_ns() - search->started_ns) + needed_s > seconds_of(limit_ns);
}

static bool attempt(struct search *search, struct point *point, struct error *error)
{
    struct session *session = search->session;
    const struct run_options *options = &session->plan.options;
    const bool probing = search->bisect.move == BISECT_PROBE;
    const struct label name =
        probing ? label_of("probe %zu", session->record->probes.count + 1) : label_of("confirming");
    const struct label title = label_of(
        "%s, %s", name.text, load_text(search->bisect.load, session->plan.workload.metric).text);
    const struct point_order order = {
        .workload = &session->plan.workload,
        .load = search->bisect.load,
        .warmup_ns = probing ? search->limits->probe_warmup_ns : options->warmup_ns,
        .runtime_ns = probing ? search->limits->probe_runtime_ns : options->runtime_ns,
        .is_probe = probing,
        .title = title.text};
    return session_measure(session, &order, point, error);
}

/* Of what the point had to achieve. */
static double achieved(const struct search *search, const struct point *point)
{
    double share = NAN;
    EACH_KIND(kind, NULL)
        if (kind->sufficiency)
            share = fmin(share, kind->sufficiency(point, &search->session->plan.workload.limits));
    return share;
}

static void learn(struct search *search, const struct point *point)
{
    search->populated_load = MAX(search->populated_load, search->bisect.load);
    search->overrun_s =
        fmax(0, point->warmup_seconds - seconds_of(search->limits->probe_warmup_ns));
    search->written_bytes += (double)point->populating.bytes;
    search->writing_s += point->populating.bytes ? point->populating.seconds : 0;
    bisect_learn(&search->bisect, point->valid, achieved(search, point));
    if (search->bisect.move == BISECT_PROBE && search->bisect.passed &&
        all_ranks_any(time_is_short(search))) {
        search->facts.out_of_time = true;
        record_put(search->session->record, "search", &search_facts_fields, &search->facts);
        bisect_stop_probing(&search->bisect);
    }
}

/* A store that does not say how much room it has can fill up, and the loads that had room then
 * decide. Returns false for any other failure. */
static bool make_do_with_room(struct search *search, const struct error *error)
{
    struct bisect *bisect = &search->bisect;
    if (!text_equal(error->code, STORE_FULL_CODE) || bisect->move != BISECT_PROBE ||
        !bisect->passed)
        return false;
    if (cluster_leads())
        observer_say(search->session->testbed.observer, "the search goes no higher: %s",
                     error->message);
    search->facts.cap = bisect->cap = bisect->passed;
    search->facts.capped_by = LIMIT_CAPACITY;
    record_put(search->session->record, "search", &search_facts_fields, &search->facts);
    bisect_stop_probing(bisect);
    return true;
}

/* NULL if the search found no load. */
static char *suggest_ladder(const struct search *search)
{
    if (!search->bisect.load)
        return NULL;
    AUTO(settings) ladder;
    if (!ladder_plan_settings(search->session->settings, &search->session->plan.options,
                              search->bisect.load, &ladder, IGNORED))
        return NULL;
    AUTO(strings) words = {0};
    ladder_plan_words(&ladder, &words);
    if (!cluster_has_several())
        return strings_as_command(&words);
    AUTO(strings) hosts = {0};
    EACH(client, search->session->record->clients)
        strings_add(&hosts, text_or(client->host.name, "localhost"));
    AUTO_FREE char *launch = launch_command(&hosts);
    AUTO_FREE char *command = strings_as_command(&words);
    return xasprintf("%s%s", launch, strchr(command, ' '));
}

static void conclude(struct search *search)
{
    struct record *record = search->session->record;
    const uint64_t limit_ns = search->limits->time_limit_ns;
    const uint64_t elapsed_ns = clock_now_ns() - search->started_ns;
    search->facts.seconds = seconds_of(elapsed_ns);
    if (limit_ns && elapsed_ns > limit_ns)
        record_caution(record, "over-time-limit",
                       "The search took %s, more than its limit of %s, in order to confirm a load.",
                       format_duration(seconds_of(elapsed_ns)).text,
                       format_duration(seconds_of(limit_ns)).text);
    AUTO_FREE char *command = suggest_ladder(search);
    search->facts.ladder_command = command;
    record_put(record, "search", &search_facts_fields, &search->facts);
}

bool search_run(struct session *session, const struct search_limits *limits, struct error *error)
{
    struct search search = {.session = session,
                            .limits = limits,
                            .bisect = bisect_new(limits->cap),
                            .facts = search_limits_facts(limits),
                            .started_ns = clock_now_ns()};
    record_put(session->record, "search", &search_facts_fields, &search.facts);
    while (search.bisect.move != BISECT_DONE) {
        AUTO(point) point = {0};
        if (attempt(&search, &point, error))
            learn(&search, &point);
        else if (!make_do_with_room(&search, error))
            return false;
    }
    conclude(&search);
    return true;
}
