#include "engine/sweep/slicer.h"

#include "engine/io/clock.h"
#include "engine/plan/preflight.h"
#include "engine/run/ladder.h"
#include "engine/run/measure.h"
#include "engine/sweep/bed.h"
#include "reports/judge/finding.h"
#include "reports/judge/forecast.h"
#include "reports/measure/verdict.h"
#include "reports/sections/reasons.h"
#include "workloads/random.h"

/* Beyond this, the slices of a pair would be too far apart to share their drift. */
#define MOST_SLICES_A_TURN 8
/* A machine that is paused in every round is measured as it is. */
#define MAX_RETRIES 3

struct slicer {
    struct sweep *sweep;
    struct rounds rounds;
    uint64_t stored_bytes;
    struct stored_sweep stored; /* its state, as the comparison will read it */
    bool is_trial;              /* the round that is being taken */
    uint64_t slice_ns;
    size_t slices_a_turn;
    uint64_t turns; /* the seeds that have been used */
    double round_s; /* how long the next is likely to take */
    struct groups groups;
    struct forecast forecast;
    struct footprints footprints[MOST_VARIANTS];
};

static void slicer_free(struct slicer *slicer)
{
    rounds_free(&slicer->rounds);
    groups_free(&slicer->groups);
    stored_sweep_free(&slicer->stored);
    EACH_IN_ARRAY(footprints, slicer->footprints)
        footprints_free(footprints);
}

/* The groups and the forecast point into the old state, so they go with it. */
static void read_state(struct slicer *slicer)
{
    groups_free(&slicer->groups);
    slicer->groups = (struct groups){0};
    slicer->forecast.widest_variant = NULL;
    stored_sweep_free(&slicer->stored);
    stored_sweep_adopt(&slicer->stored, slicer->sweep->state);
}

static bool is_left_out(const struct slicer *slicer, uint64_t number)
{
    return slicer->stored.variants.items[number].error != NULL;
}

static size_t variants_in_play(const struct slicer *slicer)
{
    AUTO(counts) numbers = stored_sweep_sliced_variants(&slicer->stored);
    return numbers.count;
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
                                      .warmup_ns = session->plan.options.warmup_ns,
                                      .runtime_ns = (uint64_t)llround(round->slice_s * NS_PER_S),
                                      .slicing = &slicing,
                                      .title = session->settings->label};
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
    const bool is_trial = slicer->is_trial;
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
        EACH(notice, session.plan.notices)
            observer_say(sweep->observer, "%s: %s", variant->label, *notice);
    }
    return ALL(for (size_t i = 0; i < slicer->slices_a_turn; i++),
               take_slice(slicer, &session, (struct slicing){slicer->turns + i, .variant = number},
                          round, error));
}

/* A mistake in one variant, such as a mistyped mount option, shows before any round is kept. Later
 * on, leaving one out would spoil the rounds that it is in. */
static bool may_leave_out(const struct slicer *slicer)
{
    return slicer->is_trial && slicer->rounds.count == 0 && variants_in_play(slicer) > 2;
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
    if (good)
        return true;
    if (outcome.status == STATUS_SIGNAL)
        return fail_interrupted(error);
    if (!may_leave_out(slicer))
        return fail(error, "%s: %s", variant->label, outcome.message);

    observer_say(sweep->observer, "%s failed, and the sweep goes on without it: %s", variant->label,
                 outcome.message);
    sweep_state_leave_out(sweep, variant, outcome.message);
    read_state(slicer);
    /* Whatever failed may have left the file system unfit for the next. */
    EACH_IN_ARRAY(footprints, slicer->footprints) {
        footprints_free(footprints);
        *footprints = (struct footprints){0};
    }
    return bed_make_way(sweep, NULL, error);
}

static bool take_round(struct slicer *slicer, struct round *round, struct error *error)
{
    struct sweep *sweep = slicer->sweep;
    const uint64_t started_ns = clock_now_ns();
    AUTO(counts) order = matrix_shuffled(
        &sweep->matrix, random_mix(random_mix(sweep->settings->run.seed) + slicer->turns));
    EACH(number, order)
        if (!is_left_out(slicer, *number) && !take_turn(slicer, *number, round, error))
            return false;
    if (matrix_rebuilds(&sweep->matrix) && !bed_make_way(sweep, NULL, error))
        return false;
    slicer->turns += slicer->slices_a_turn;
    slicer->round_s = round->took_s = seconds_of(clock_now_ns() - started_ns);
    return true;
}

static double slicing_seconds(const struct slicer *slicer, uint64_t slice_ns)
{
    return (double)variants_in_play(slicer) *
           seconds_of(slicer->sweep->settings->run.warmup_ns + slice_ns);
}

/* The first round populates, and meets caches as they will never be again, so it is not kept. Where
 * each round must build anew, a turn gets enough slices for half the time to go to them. A variant
 * that fails takes the file system with it, so the trial is then taken again. */
static bool take_trial_round(struct slicer *slicer, struct error *error)
{
    const uint64_t slice_ns = MIN(slicer->slice_ns, NS_PER_S);
    AUTO(round) trial = {.slice_s = seconds_of(slice_ns)};
    live.remark = label_of("a trial round");
    slicer->is_trial = true;
    for (size_t in_play = 0; in_play != variants_in_play(slicer);) {
        in_play = variants_in_play(slicer);
        if (!take_round(slicer, &trial, error))
            return false;
    }
    slicer->is_trial = false;
    const double building_s = matrix_rebuilds(&slicer->sweep->matrix)
                                  ? trial.took_s - slicing_seconds(slicer, slice_ns)
                                  : 0;
    const double slicing_s = slicing_seconds(slicer, slicer->slice_ns);
    slicer->slices_a_turn =
        (size_t)fmax(1, fmin(MOST_SLICES_A_TURN, round(building_s / slicing_s)));
    slicer->round_s = building_s + (double)slicer->slices_a_turn * slicing_s;
    read_state(slicer);
    return sweep_state_save(slicer->sweep, "running", error);
}

/* A pause lengthens the ops in flight, whether or not the slice still reached its rate. */
static bool was_paused(const struct round *round)
{
    EACH(slice, round->slices)
        if (slice->point.paused_seconds > 0 || slice->point.paused_after_seconds > 0)
            return true;
    return false;
}

static bool add_round(struct slicer *slicer, struct error *error)
{
    for (unsigned retries = 0;; retries++) {
        AUTO(round) round = {.slice_s = seconds_of(slicer->slice_ns)};
        if (!take_round(slicer, &round, error))
            return false;
        if (retries == MAX_RETRIES || !was_paused(&round)) {
            /* The copy is rounded, as the comparison will read it. */
            fields_copy(&round_fields, APPEND(slicer->rounds), &round);
            return round_store(slicer->sweep->output.path, &round, &slicer->stored_bytes, error);
        }
        slicer->sweep->observer->notice(
            "the process was paused, so the round is taken again [round-repeated]");
    }
}

static bool is_lengthening(const struct slicer *slicer)
{
    return rounds_to_judge(slicer->rounds).items[0].slice_s < seconds_of(slicer->slice_ns) - 1e-3;
}

static void update_live_line(const struct slicer *slicer)
{
    const struct forecast *forecast = &slicer->forecast;
    const double half_width = contrast_half_width(&forecast->headline);
    const double needed_s = is_lengthening(slicer) ? NAN : forecast->seconds_needed;
    const double left_s = fmin(needed_s, sweep_seconds_left(slicer->sweep));
    live.ends_ns = left_s > 0 && left_s < 1e9 ? clock_now_ns() + (uint64_t)(left_s * NS_PER_S) : 0;
    if (isnan(half_width))
        live.remark = label_of("round %zu", slicer->rounds.count);
    else
        live.remark = label_of("round %zu, %.24s %+.1f%% +/-%s", slicer->rounds.count,
                               forecast->widest_variant->label, forecast->headline.percent,
                               percent_size(half_width).text);
}

static bool update_forecast(struct slicer *slicer, struct error *error)
{
    if (!slicer->groups.count && !groups_make(&slicer->groups, slicer->stored.descriptions, error))
        return false;
    if (slicer->groups.count != variants_in_play(slicer) || slicer->groups.count < 2)
        return fail(error, "%s/" SWEEP_FILE " is damaged: its variants do not match its settings",
                    slicer->sweep->output.path);
    groups_take_rounds(slicer->groups, slicer->rounds);
    slicer->forecast = forecast_of(slicer->groups, stored_sweep_question(&slicer->stored));
    update_live_line(slicer);
    return true;
}

/* Variants that look the same may yet differ in what they put off. */
static void consider_lengthening(struct slicer *slicer)
{
    if (!slicer->forecast.settled || !slicer->sweep->may_lengthen)
        return;
    const double long_slice_s =
        forecast_long_slice_s(slicer->groups, stored_sweep_question(&slicer->stored),
                              slicer->stored.settings.fail_if_worse_percent);
    const double needed_s = rounds_long_seconds(long_slice_s, variants_in_play(slicer));
    if (isnan(long_slice_s) || long_slice_s <= seconds_of(slicer->slice_ns) ||
        needed_s > sweep_seconds_left(slicer->sweep))
        return;
    observer_say(slicer->sweep->observer,
                 "short slices show no difference, but may miss the cost of write-back; going on "
                 "with slices of %g s, for at least %s [longer-slices]",
                 long_slice_s, format_duration(ceil(needed_s)).text);
    slicer->slice_ns = (uint64_t)long_slice_s * NS_PER_S;
    slicer->slices_a_turn = 1;
    update_live_line(slicer);
}

static bool is_done(const struct slicer *slicer)
{
    return slicer->rounds.count && slicer->forecast.settled && !is_lengthening(slicer);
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
    if (!update_forecast(slicer, error))
        return false;
    consider_lengthening(slicer);
    return true;
}

static bool load_rounds(struct slicer *slicer, struct error *error)
{
    struct sweep *sweep = slicer->sweep;
    read_state(slicer);
    if (slicer->stored.variants.count != sweep->matrix.variants.count)
        return fail(error, "%s/" SWEEP_FILE " is damaged: its variants do not match its settings",
                    sweep->output.path);
    AUTO(counts) numbers = stored_sweep_sliced_variants(&slicer->stored);
    if (!rounds_load(sweep->output.path, numbers, &slicer->rounds, &slicer->stored_bytes, error))
        return false;
    EACH(round, slicer->rounds) {
        slicer->slice_ns = (uint64_t)llround(round->slice_s * NS_PER_S);
        EACH(slice, round->slices)
            sweep->bed.build = MAX(sweep->bed.build, slice->build);
    }
    slicer->turns = rounds_slices(slicer->rounds);
    if (slicer->rounds.count)
        return take_stock(slicer, error);
    /* No round depends on who was left out, so each gets another chance. */
    EACH(variant, sweep->matrix.variants)
        sweep_state_leave_out(sweep, variant, NULL);
    read_state(slicer);
    return true;
}

bool slicer_run(struct sweep *sweep, bool *settled, struct error *error)
{
    AUTO(slicer) slicer = {sweep, .slice_ns = sweep->settings->run.runtime_ns, .slices_a_turn = 1};
    live.observer = sweep->observer;
    if (!load_rounds(&slicer, error) || (!is_done(&slicer) && !take_trial_round(&slicer, error)))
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
