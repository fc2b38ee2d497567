#include "engine/sweep/slicer.h"

#include "engine/io/clock.h"
#include "engine/plan/preflight.h"
#include "engine/run/ladder.h"
#include "engine/run/measure.h"
#include "engine/sweep/bed.h"
#include "reports/compare/answer.h"
#include "reports/measure/verdict.h"
#include "reports/sections/reasons.h"
#include "workloads/random.h"

/* Beyond this, the slices of a pair would be too far apart to share their drift. */
#define MOST_SLICES_A_TURN 8
/* A machine that is paused in every round is measured as it is. */
#define MOST_RETAKES 3

struct slicer {
    struct sweep *sweep;
    struct rounds rounds;
    uint64_t stored_bytes;
    struct records descriptions;
    uint64_t slice_ns;
    size_t slices_a_turn;
    uint64_t turns; /* the seeds that have been used */
    double round_s; /* how long the next is likely to take */
    struct outlook outlook;
    struct footprints footprints[MOST_VARIANTS];
};

static void slicer_free(struct slicer *slicer)
{
    rounds_free(&slicer->rounds);
    records_free(&slicer->descriptions);
    EACH_IN_ARRAY(footprints, slicer->footprints)
        footprints_free(footprints);
}

/* An observer has no context, and a process runs one sweep. */
static struct {
    const struct observer *observer;
    struct label remark;
    uint64_t ends_ns; /* 0 while that is unknown */
} live;

/* A slice's own phases pass too quickly to be read. */
static void show_progress(const struct progress *progress)
{
    const uint64_t now_ns = clock_now_ns();
    live.observer->progress(
        text_equal(progress->phase, "populating")
            ? progress
            : &(struct progress){"slices", "measuring", NAN, NAN, NAN, NAN,
                                 live.ends_ns > now_ns ? seconds_of(live.ends_ns - now_ns) : NAN,
                                 live.remark.text});
}

static bool take_slice(struct slicer *slicer, struct session *session, struct slicing slicing,
                       struct round *round, struct error *error)
{
    const struct point_order order = {.workload = &session->plan.workload,
                                      .load = ladder_top(session),
                                      .warmup_ns = session->plan.spec.warmup_ns,
                                      .runtime_ns = (uint64_t)llround(round->slice_s * NS_PER_S),
                                      .slicing = &slicing,
                                      .title = session->plan.spec.label};
    AUTO(point) point = {0};
    if (!measure_point(&session->testbed, &order, &point, error))
        return false;
    if (verdict_storage_failed(&point)) { /* ops that fail can look fast */
        AUTO_FREE char *reasons = reasons_of(&point);
        return fail(error, "%s", reasons);
    }
    struct slice *slice = APPEND(round->slices);
    *slice = slice_of(&point, slicing.flush);
    slice->variant = slicing.variant;
    slice->build = slicer->sweep->bed.build;
    return true;
}

static bool take_slices(struct slicer *slicer, uint64_t number, struct round *round,
                        struct error *error)
{
    struct sweep *sweep = slicer->sweep;
    const struct variant *variant = &sweep->matrix.variants.items[number];
    const struct observer observer = {show_progress, sweep->observer->notice,
                                      sweep->observer->should_stop};
    const bool is_trial = !slicer->descriptions.count;
    struct cell cell = sweep_cell(sweep, variant, sweep->bed.folder);
    AUTO(session) session;
    if (!cell_plan(&cell, &session, error) ||
        (is_trial && !all_ranks_preflight(&session.plan, ladder_top(&session), error)) ||
        !testbed_open(&session.testbed, &session.plan, &observer, error))
        return false;
    /* A fresh mount needs the whole check, if only to warm its metadata as a long run would. */
    if (!matrix_remounts(&sweep->matrix, variant) && !matrix_rebuilds(&sweep->matrix))
        session.testbed.footprints = &slicer->footprints[number];
    if (is_trial) {
        session_describe(&session);
        cell_annotate(&cell, &session);
        sweep_state_describe(sweep, variant, session.record);
        EACH(notice, session.plan.spec.notices)
            observer_say(sweep->observer, "%s: %s", variant->label, *notice);
    }
    return ALL(for (size_t i = 0; i < slicer->slices_a_turn; i++),
               take_slice(slicer, &session, (struct slicing){slicer->turns + i, .variant = number},
                          round, error));
}

static bool take_turn(struct slicer *slicer, uint64_t number, struct round *round,
                      struct error *error)
{
    struct sweep *sweep = slicer->sweep;
    const struct variant *variant = &sweep->matrix.variants.items[number];
    struct error outcome = {0};
    if (!bed_make_way(sweep, variant, error))
        return false;
    const bool good =
        bed_enter(sweep, variant, &outcome) && take_slices(slicer, number, round, &outcome);
    if (!bed_leave(sweep, variant,
                   good ? &round->slices.items[round->slices.count - 1].flush : &(struct flush){0},
                   error))
        return false;
    if (good || outcome.status == STATUS_SIGNAL)
        return good || fail_interrupted(error);
    return fail(error, "%s: %s", variant->label, outcome.message);
}

static bool take_round(struct slicer *slicer, struct round *round, struct error *error)
{
    struct sweep *sweep = slicer->sweep;
    const uint64_t started_ns = clock_now_ns();
    AUTO(counts) order = matrix_shuffled(
        &sweep->matrix, random_mix(random_mix(sweep->settings->seed) + slicer->turns));
    const bool good = ALL(EACH(number, order), take_turn(slicer, *number, round, error)) &&
                      (!matrix_rebuilds(&sweep->matrix) || bed_make_way(sweep, NULL, error));
    slicer->turns += slicer->slices_a_turn;
    slicer->round_s = round->took_s = seconds_of(clock_now_ns() - started_ns);
    return good;
}

static double slicing_seconds(const struct slicer *slicer, uint64_t slice_ns)
{
    return (double)slicer->sweep->matrix.variants.count *
           seconds_of(slicer->sweep->settings->warmup_ns + slice_ns);
}

/* The first round populates, and meets caches as they will never be again, so it is not kept. Where
 * each round must build anew, a turn gets enough slices for half the time to go to them. */
static bool take_trial_round(struct slicer *slicer, struct error *error)
{
    const uint64_t slice_ns = MIN(slicer->slice_ns, NS_PER_S);
    AUTO(round) trial = {.slice_s = seconds_of(slice_ns)};
    live.remark = label_of("a trial round");
    if (!take_round(slicer, &trial, error))
        return false;
    const double building_s = matrix_rebuilds(&slicer->sweep->matrix)
                                  ? trial.took_s - slicing_seconds(slicer, slice_ns)
                                  : 0;
    const double slicing_s = slicing_seconds(slicer, slicer->slice_ns);
    slicer->slices_a_turn =
        (size_t)fmax(1, fmin(MOST_SLICES_A_TURN, round(building_s / slicing_s)));
    slicer->round_s = building_s + (double)slicer->slices_a_turn * slicing_s;
    stored_sweep_descriptions(slicer->sweep->state, &slicer->descriptions);
    return sweep_state_save(slicer->sweep, "running", error);
}

static bool add_round(struct slicer *slicer, struct error *error)
{
    for (unsigned retakes = 0;; retakes++) {
        AUTO(round) round = {.slice_s = seconds_of(slicer->slice_ns)};
        if (!take_round(slicer, &round, error))
            return false;
        if (retakes == MOST_RETAKES ||
            !ANY(EACH(slice, round.slices), slice->point.limited_by == LIMIT_PAUSED)) {
            fields_copy(&round_fields, APPEND(slicer->rounds),
                        &round); /* as the comparison will read it */
            return round_store(slicer->sweep->store.folder, &round, &slicer->stored_bytes, error);
        }
        slicer->sweep->observer->notice("the process was paused, so the round is taken again");
    }
}

static bool is_lengthening(const struct slicer *slicer)
{
    return rounds_to_judge(slicer->rounds).items[0].slice_s < seconds_of(slicer->slice_ns) - 1e-3;
}

static void update_live_line(const struct slicer *slicer)
{
    const struct outlook *outlook = &slicer->outlook;
    const double reach = contrast_reach(&outlook->contrast);
    const double needed_s = is_lengthening(slicer) ? NAN : outlook->seconds_needed;
    const double left_s = fmin(needed_s, sweep_seconds_left(slicer->sweep));
    live.ends_ns = left_s > 0 && left_s < 1e9 ? clock_now_ns() + (uint64_t)(left_s * NS_PER_S) : 0;
    live.remark = isnan(reach)
                      ? label_of("round %zu", slicer->rounds.count)
                      : label_of("round %zu, %.24s %+.1f%% +/-%s", slicer->rounds.count,
                                 slicer->sweep->matrix.variants.items[outlook->widest].label,
                                 outlook->contrast.percent, answer_percent(reach).text);
}

static bool judge(struct slicer *slicer, struct error *error)
{
    const struct question question = stored_sweep_question(slicer->sweep->state);
    AUTO(groups) groups = {0};
    if (!groups_make(&groups, slicer->descriptions, error))
        return false;
    if (groups.count != slicer->sweep->matrix.variants.count)
        return fail(error, "%s/" SWEEP_FILE " is damaged: its variants do not match its settings",
                    slicer->sweep->store.folder);
    groups_pair(groups, slicer->rounds);
    slicer->outlook = outlook_of(groups, &question);
    update_live_line(slicer);
    return true;
}

/* Variants that look the same may yet differ in what they put off. */
static void consider_lengthening(struct slicer *slicer)
{
    const struct outlook *outlook = &slicer->outlook;
    const double needed_s =
        rounds_long_seconds(outlook->long_slice_s, slicer->sweep->matrix.variants.count);
    if (!outlook->withheld || outlook->long_slice_s <= seconds_of(slicer->slice_ns) ||
        !slicer->sweep->may_lengthen || needed_s > sweep_seconds_left(slicer->sweep))
        return;
    observer_say(slicer->sweep->observer,
                 "short slices show no difference, but may miss the cost of write-back; going on "
                 "with slices of %g s, for at least %s",
                 outlook->long_slice_s, format_duration(ceil(needed_s)).text);
    slicer->slice_ns = (uint64_t)outlook->long_slice_s * NS_PER_S;
    slicer->slices_a_turn = 1;
    update_live_line(slicer);
}

static bool is_done(const struct slicer *slicer)
{
    return slicer->rounds.count && slicer->outlook.settled && !is_lengthening(slicer);
}

/* Without an interval it could not even say how long the rest would take. */
static bool may_go_on(const struct slicer *slicer)
{
    return slicer->rounds.count < LEAST_SERIES ||
           (slicer->round_s <= sweep_seconds_left(slicer->sweep) &&
            rounds_slices(slicer->rounds) < MOST_SLICES);
}

static bool take_stock(struct slicer *slicer, struct error *error)
{
    if (!judge(slicer, error))
        return false;
    consider_lengthening(slicer);
    return true;
}

static bool take_up(struct slicer *slicer, struct error *error)
{
    struct sweep *sweep = slicer->sweep;
    if (!rounds_load(sweep->store.folder, sweep->matrix.variants.count, &slicer->rounds,
                     &slicer->stored_bytes, error))
        return false;
    EACH(round, slicer->rounds) {
        slicer->slice_ns = (uint64_t)llround(round->slice_s * NS_PER_S);
        EACH(slice, round->slices)
            sweep->bed.build = MAX(sweep->bed.build, slice->build);
    }
    slicer->turns = rounds_slices(slicer->rounds);
    if (!slicer->rounds.count)
        return true;
    stored_sweep_descriptions(sweep->state, &slicer->descriptions);
    const bool good = take_stock(slicer, error);
    records_free(&slicer->descriptions);
    slicer->descriptions = (struct records){0};
    return good;
}

bool slicer_run(struct sweep *sweep, bool *settled, struct error *error)
{
    AUTO(slicer) slicer = {sweep, .slice_ns = sweep->settings->runtime_ns, .slices_a_turn = 1};
    live.observer = sweep->observer;
    if (!take_up(&slicer, error) || (!is_done(&slicer) && !take_trial_round(&slicer, error)))
        return false;
    while (!is_done(&slicer) && may_go_on(&slicer)) {
        if (!add_round(&slicer, error) || !take_stock(&slicer, error))
            return false;
        /* A log gets a line each time the rounds have doubled. */
        const size_t count = slicer.rounds.count;
        if (count > LEAST_SERIES && (count & (count - 1)) == 0)
            sweep->observer->notice(live.remark.text);
    }
    *settled = is_done(&slicer);
    if (!*settled && rounds_slices(slicer.rounds) >= MOST_SLICES)
        observer_say(sweep->observer,
                     "a sweep holds at most %d slices; start another with a longer --runtime",
                     MOST_SLICES);
    return true;
}
