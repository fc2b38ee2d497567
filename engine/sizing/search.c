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
/* Of the time limit, in order to confirm a rate after all. */
#define MAX_OVERRUN 1.5

struct search {
    struct session *session;
    const struct search_limits *limits;
    struct bisect bisect;
    struct search_facts facts;
    uint64_t started_ns;
    uint32_t populated_jobs;
    double written_bytes, writing_s;
    double overrun_s; /* by which the last attempt waited for a first batch, or for its work */
};

static double point_seconds(const struct plan *plan, uint32_t load, uint64_t warmup_ns,
                            uint64_t runtime_ns)
{
    return seconds_of(warmup_ns + plan_runtime_at(plan, load, warmup_ns, runtime_ns, true));
}

static bool time_is_short(const struct search *search)
{
    const struct run_options *options = &search->session->plan.options;
    const uint64_t limit_ns = search->limits->time_limit_ns;
    const struct plan *plan = &search->session->plan;
    const struct bisect *bisect = &search->bisect;
    const double new_bytes =
        fmax(0, (double)workload_jobs(&plan->workload, bisect->load) - search->populated_jobs) *
        (double)layout_job_bytes(&search->session->plan.workload);
    const double populating_s =
        search->written_bytes > 0 ? new_bytes * search->writing_s / search->written_bytes : 0;
    const double write_rate =
        search->written_bytes > 0 ? search->written_bytes / search->writing_s : ASSUMED_BYTES_PER_S;
    /* Twice the load waits twice as long. */
    const double extra_s =
        (1 + CONFIRMATIONS_KEPT) * 2 * search->overrun_s +
        CONFIRMATIONS_KEPT * plan_side_seconds(&search->session->plan, write_rate);
    const double needed_s = extra_s + populating_s +
                            point_seconds(plan, bisect->load, search->limits->probe_warmup_ns,
                                          search->limits->probe_runtime_ns) +
                            (bisect->passed ? CONFIRMATIONS_KEPT : 1) *
                                point_seconds(plan, bisect->passed ? bisect->passed : bisect->load,
                                              options->warmup_ns, options->runtime_ns);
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

/* Where no rate has passed, the lowest that there is still time to confirm gets its chance. */
static void run_out_of_time(struct search *search)
{
    struct bisect *bisect = &search->bisect;
    /* If the next load has failed, only its second try is lost, and the time did not end the
     * search. */
    search->facts.out_of_time = !bisect->passed || bisect->failed != bisect->passed + 1;
    record_put(search->session->record, "search", &search_facts_fields, &search->facts);
    if (bisect->passed) {
        bisect_stop_probing(bisect);
        return;
    }
    const struct plan *plan = &search->session->plan;
    const double left_s =
        seconds_of(search->limits->time_limit_ns) - seconds_of(clock_now_ns() - search->started_ns);
    while (bisect->load < bisect->failed &&
           point_seconds(plan, bisect->load, plan->options.warmup_ns, plan->options.runtime_ns) >
               left_s)
        bisect->load += 1 + bisect->load / 10;
    bisect->move = bisect->load < bisect->failed ? BISECT_CONFIRM : BISECT_DONE;
    bisect->load = bisect->move == BISECT_DONE ? 0 : bisect->load;
}

/* A lower rate takes longer to confirm, without bound. */
static bool confirming_would_overrun(const struct search *search)
{
    const struct plan *plan = &search->session->plan;
    const double limit_s = seconds_of(search->limits->time_limit_ns);
    return limit_s > 0 && search->bisect.is_of_rate && search->bisect.setbacks &&
           seconds_of(clock_now_ns() - search->started_ns) +
                   point_seconds(plan, search->bisect.load, plan->options.warmup_ns,
                                 plan->options.runtime_ns) >
               MAX_OVERRUN * limit_s;
}

static void learn(struct search *search, const struct point *point)
{
    search->populated_jobs =
        MAX(search->populated_jobs,
            workload_jobs(&search->session->plan.workload, search->bisect.load));
    search->overrun_s =
        fmax(0, point->warmup_seconds - seconds_of(search->limits->probe_warmup_ns));
    if (workload_demands(&search->session->plan.workload).min_job_read_bytes)
        search->overrun_s =
            fmax(0, point_wall_seconds(point) - seconds_of(search->limits->probe_runtime_ns));
    search->written_bytes += (double)point->populating.bytes;
    search->writing_s += point->populating.bytes ? point->populating.seconds : 0;
    bisect_learn(&search->bisect, point->valid, achieved(search, point));
    if (search->bisect.move == BISECT_PROBE &&
        (search->bisect.passed || search->bisect.is_of_rate) &&
        all_ranks_any(time_is_short(search)))
        run_out_of_time(search);
    if (search->bisect.move == BISECT_CONFIRM && confirming_would_overrun(search))
        search->bisect = (struct bisect){.move = BISECT_DONE};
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
        record_caution(
            record, "over-time-limit",
            "The search took %s, more than its limit of %s, in order to reach an answer.",
            format_duration(seconds_of(elapsed_ns)).text,
            format_duration(seconds_of(limit_ns)).text);
    AUTO_FREE char *command = suggest_ladder(search);
    search->facts.ladder_command = command;
    record_put(record, "search", &search_facts_fields, &search->facts);
}

static struct bisect start_bisecting(const struct plan *plan, const struct search_limits *limits)
{
    if (workload_demands(&plan->workload).load_is_a_rate)
        return bisect_new_of_rate(limits->cap, limits->first_load);
    return limits->first_load ? bisect_new_near(limits->cap, limits->first_load)
                              : bisect_new(limits->cap);
}

bool search_run(struct session *session, const struct search_limits *limits, struct error *error)
{
    struct search search = {.session = session,
                            .limits = limits,
                            .bisect = start_bisecting(&session->plan, limits),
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
