#include "engine/sweep/slicer.h"

#include "engine/io/clock.h"
#include "engine/plan/preflight.h"
#include "engine/run/ladder.h"
#include "engine/run/measure.h"
#include "engine/sweep/cell.h"
#include "engine/sweep/variant_mount.h"
#include "reports/judge/forecast.h"
#include "reports/measure/blame.h"
#include "reports/sections/reasons.h"
#include "workloads/random.h"

/* Beyond this, the slices of a pair would be too far apart to share their drift. */
#define MAX_SLICES_A_TURN 8
/* A machine that is paused in every round is measured as it is. */
#define MAX_RETRIES 3

struct slicer {
    struct sweep *sweep;
    struct rounds rounds;
    uint64_t stored_bytes;
    struct stored_sweep stored; /* sweep.json, as the comparison will read it */
    size_t in_play;             /* the variants that are not left out */
    bool is_trial;              /* the round that is being taken */
    uint64_t slice_ns;
    size_t slices_a_turn;
    uint64_t turns; /* the seeds that have been used */
    double round_s; /* how long the next is likely to take */
    struct groups groups;
    struct forecast forecast;
    struct footprints footprints[MAX_VARIANTS];
};

static void slicer_free(struct slicer *slicer)
{
    rounds_free(&slicer->rounds);
    groups_free(&slicer->groups);
    stored_sweep_free(&slicer->stored);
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
    if (text_equal(progress->phase, "populating")) {
        live.observer->progress(progress);
        return;
    }
    const uint64_t now_ns = clock_now_ns();
    const double left_s = live.ends_ns > now_ns ? seconds_of(live.ends_ns - now_ns) : NAN;
    live.observer->progress(
        &(struct progress){"slices", "measuring", NAN, NAN, NAN, NAN, left_s, live.remark.text});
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
    if (point_met_errors(&point)) { /* Ops that fail can look fast. */
        AUTO_FREE char *reasons = reasons_of(&point);
        return fail(error, "%s", reasons);
    }
    struct slice *slice = APPEND(round->slices);
    *slice = slice_of(&point, slicing.flush);
    slice->variant = slicing.variant;
    slice->build = slicer->sweep->mount.build;
    return true;
}

static bool take_slices(struct slicer *slicer, uint64_t number, struct round *round,
                        struct error *error)
{
    struct sweep *sweep = slicer->sweep;
    const struct variant *variant = &sweep->matrix.variants.items[number];
    if (!variant_begin_turn(sweep, variant, error))
        return false;
    struct observer observer = *sweep->observer;
    observer.progress = show_progress;
    AUTO(cell) cell;
    struct session *session = &cell.session;
    if (!cell_plan(&cell, sweep, variant, NULL, error))
        return false;
    if (slicer->is_trial && !all_ranks_preflight(&session->plan, ladder_top(session), error))
        return false;
    if (!testbed_open(&session->testbed, &session->plan, &observer, error))
        return false;
    /* A fresh mount needs the whole check, if only to warm its metadata as a long run would. */
    if (!variant->remounts && !sweep->matrix.rebuilds)
        session->testbed.footprints = &slicer->footprints[number];
    if (slicer->is_trial) {
        session_describe(session);
        cell_annotate(sweep, session->record);
        sweep_state_describe(sweep, number, session->record);
        EACH(notice, session->plan.notices)
            observer_say(sweep->observer, "%s: %s", variant->label, *notice);
    }
    for (size_t i = 0; i < slicer->slices_a_turn; i++)
        if (!take_slice(slicer, session, (struct slicing){slicer->turns + i, .variant = number},
                        round, error))
            return false;
    return true;
}

static bool take_turn(struct slicer *slicer, uint64_t number, struct round *round,
                      struct error *error)
{
    struct sweep *sweep = slicer->sweep;
    const struct variant *variant = &sweep->matrix.variants.items[number];
    if (variant->family != sweep->mount.family && !variant_destroy_file_system(sweep, error))
        return false;
    struct error failure = {0};
    if (take_slices(slicer, number, round, &failure))
        return variant_end_turn(sweep, variant, &round->slices.items[round->slices.count - 1].flush,
                                error);
    if (!variant_end_turn(sweep, variant, &(struct flush){0}, error))
        return false;
    if (failure.status == STATUS_SIGNAL)
        return fail_interrupted(error);
    /* A mistake in one variant, such as a mistyped mount option, shows before any round is kept.
     * Later on, leaving one out would spoil the rounds that it is in. */
    if (!slicer->is_trial || slicer->rounds.count || slicer->in_play <= 2)
        return fail(error, "%s: %s", variant->label, failure.message);

    observer_say(sweep->observer, "%s failed, and the sweep goes on without it: %s", variant->label,
                 failure.message);
    sweep->state.variants.items[number].error = xstrdup(failure.message);
    slicer->in_play--;
    /* Whatever failed may have left the file system unfit for the next variant. */
    EACH_IN_ARRAY(footprints, slicer->footprints)
        footprints_free(footprints);
    return variant_destroy_file_system(sweep, error);
}

static bool take_round(struct slicer *slicer, struct round *round, struct error *error)
{
    struct sweep *sweep = slicer->sweep;
    const uint64_t started_ns = clock_now_ns();
    AUTO(counts) order =
        matrix_shuffled(&sweep->matrix, random_mix(random_mix(sweep->run.seed) + slicer->turns));
    EACH(number, order)
        if (!sweep->state.variants.items[*number].error &&
            !take_turn(slicer, *number, round, error))
            return false;
    if (sweep->matrix.rebuilds && !variant_destroy_file_system(sweep, error))
        return false;
    slicer->turns += slicer->slices_a_turn;
    slicer->round_s = round->took_s = seconds_of(clock_now_ns() - started_ns);
    return true;
}

static double slicing_seconds(const struct slicer *slicer, uint64_t slice_ns)
{
    return (double)slicer->in_play * seconds_of(slicer->sweep->run.warmup_ns + slice_ns);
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
    size_t began_with;
    do {
        began_with = slicer->in_play;
        if (!take_round(slicer, &trial, error))
            return false;
    } while (slicer->in_play != began_with);
    slicer->is_trial = false;
    const double building_s =
        slicer->sweep->matrix.rebuilds ? trial.took_s - slicing_seconds(slicer, slice_ns) : 0;
    const double slicing_s = slicing_seconds(slicer, slicer->slice_ns);
    slicer->slices_a_turn = (size_t)fmax(1, fmin(MAX_SLICES_A_TURN, round(building_s / slicing_s)));
    slicer->round_s = building_s + (double)slicer->slices_a_turn * slicing_s;
    return sweep_state_save(slicer->sweep, error);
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
            "the process was paused, so this round of slices is measured again [round-repeated]");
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
        live.remark = label_of("round %zu, %.24s %+.1f%% to %+.1f%%", slicer->rounds.count,
                               forecast->widest_variant->label, forecast->headline.percent_low,
                               forecast->headline.percent_high);
}

static bool fail_damaged(const struct sweep *sweep, struct error *error)
{
    return fail(error, "%s/" SWEEP_FILE " is damaged: its variants do not match its settings",
                sweep->output.path);
}

/* Variants that look the same may yet differ in what they put off. */
static void consider_lengthening(struct slicer *slicer)
{
    if (!slicer->forecast.settled || !slicer->sweep->state.may_lengthen)
        return;
    const double long_slice_s =
        forecast_long_slice_s(slicer->groups, stored_sweep_question(&slicer->stored),
                              slicer->stored.settings.fail_if_worse_percent);
    const double needed_s = rounds_long_seconds(long_slice_s, slicer->in_play);
    if (isnan(long_slice_s) || long_slice_s <= seconds_of(slicer->slice_ns) ||
        needed_s > sweep_seconds_left(slicer->sweep))
        return;
    observer_say(slicer->sweep->observer,
                 "short slices show no difference, but may end before delayed writes are flushed; "
                 "continuing with slices of %g s, for at least %s [longer-slices]",
                 long_slice_s, format_duration(ceil(needed_s)).text);
    slicer->slice_ns = (uint64_t)long_slice_s * NS_PER_S;
    slicer->slices_a_turn = 1;
}

static bool is_done(const struct slicer *slicer)
{
    return slicer->rounds.count && slicer->forecast.settled && !is_lengthening(slicer);
}

/* Without an interval, the sweep could not even say how long the rest would take. */
static bool may_go_on(const struct slicer *slicer)
{
    return slicer->rounds.count < MIN_SERIES ||
           (slicer->round_s <= sweep_seconds_left(slicer->sweep) &&
            rounds_slices(slicer->rounds) < MAX_SLICES);
}

/* Once there is a round, the variants and their descriptions no longer change. */
static bool update_forecast(struct slicer *slicer, struct error *error)
{
    if (!slicer->groups.count) {
        if (!stored_sweep_load(&slicer->stored, slicer->sweep->output.path, error) ||
            !groups_make(&slicer->groups, slicer->stored.descriptions, error))
            return false;
        if (slicer->groups.count != slicer->in_play || slicer->in_play < 2)
            return fail_damaged(slicer->sweep, error);
    }
    groups_take_rounds(slicer->groups, slicer->rounds);
    slicer->forecast = forecast_of(slicer->groups, stored_sweep_question(&slicer->stored));
    consider_lengthening(slicer);
    update_live_line(slicer);
    return true;
}

static bool load_rounds(struct slicer *slicer, struct error *error)
{
    struct sweep *sweep = slicer->sweep;
    const struct variant_states variants = sweep->state.variants;
    if (variants.count != sweep->matrix.variants.count)
        return fail_damaged(sweep, error);
    AUTO(counts) in_play = {0};
    for (size_t i = 0; i < variants.count; i++)
        if (!variants.items[i].error)
            *APPEND(in_play) = i;
    if (!rounds_load(sweep->output.path, in_play, &slicer->rounds, &slicer->stored_bytes, error))
        return false;
    if (!slicer->rounds.count) {
        /* No round depends on which variants were left out, so each gets another chance. */
        EACH(variant, variants) {
            free(variant->error);
            variant->error = NULL;
        }
        slicer->in_play = variants.count;
        return true;
    }
    EACH(round, slicer->rounds) {
        slicer->slice_ns = (uint64_t)llround(round->slice_s * NS_PER_S);
        EACH(slice, round->slices)
            sweep->mount.build = MAX(sweep->mount.build, slice->build);
    }
    slicer->turns = rounds_slices(slicer->rounds);
    slicer->in_play = in_play.count;
    return update_forecast(slicer, error);
}

bool slicer_run(struct sweep *sweep, struct error *error)
{
    AUTO(slicer) slicer = {.sweep = sweep, .slice_ns = sweep->run.runtime_ns, .slices_a_turn = 1};
    live.observer = sweep->observer;
    if (!load_rounds(&slicer, error))
        return false;
    if (!is_done(&slicer) && !take_trial_round(&slicer, error))
        return false;
    while (!is_done(&slicer) && may_go_on(&slicer)) {
        if (!add_round(&slicer, error) || !update_forecast(&slicer, error))
            return false;
        /* A log gets a line each time the rounds have doubled. */
        const size_t count = slicer.rounds.count;
        if (count > MIN_SERIES && (count & (count - 1)) == 0)
            sweep->observer->notice(live.remark.text);
    }
    sweep->state.status = is_done(&slicer) ? SWEEP_COMPLETE : SWEEP_OUT_OF_TIME;
    if (!is_done(&slicer) && rounds_slices(slicer.rounds) >= MAX_SLICES)
        observer_say(sweep->observer,
                     "a sweep holds at most %d slices; start another with a longer --runtime",
                     MAX_SLICES);
    return true;
}
