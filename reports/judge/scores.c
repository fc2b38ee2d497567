#include "reports/judge/scores.h"

#include "reports/measure/blame.h"

struct capacity {
    uint64_t held;   /* the highest valid load below `failed`; 0 if there is none */
    uint64_t failed; /* the lowest load that the storage failed; 0 if there is none */
};

/* What the runs of one side did at one load. Some may not have tried it. */
struct outcomes {
    size_t held, failed;
    uint64_t lowest_of_held, highest_of_failed; /* the loads that those runs carry */
};

/* How strongly the runs say that one side holds less than the other. */
enum strength {
    NO_SIGN,
    OTHER_NOT_TRIED, /* it failed a load that the other side may or may not hold */
    NOT_TRIED,       /* most of its runs never reached a load that the other side held */
    SOME_RUNS,
    MAX_RUNS,
    SHOWN
};

struct shortfall {
    enum strength strength;
    uint64_t load;
    struct outcomes own, other;
};

/* A pause, the generator or an I/O limit says nothing of the storage. */
static uint64_t lowest_failure(struct points points, uint64_t above, uint64_t lowest)
{
    EACH(point, points) {
        const bool failed = !point->valid && !limit_specs[blame_why_invalid(point)].at_least;
        if (failed && point->load > above && (lowest == 0 || point->load < lowest))
            lowest = point->load;
    }
    return lowest;
}

static struct capacity capacity_of(const struct record *run)
{
    struct capacity capacity = {.failed = lowest_failure(run->points, 0, 0)};
    capacity.failed = lowest_failure(run->probes, run->score.load, capacity.failed);
    EACH(point, run->points)
        if (point->valid && (capacity.failed == 0 || point->load < capacity.failed))
            capacity.held = MAX(capacity.held, point->load);
    return capacity;
}

static bool is_lower_bound(const struct record *run)
{
    const struct capacity capacity = capacity_of(run);
    if (run->published.score)
        return false;
    return run->score.at_least || capacity.failed == 0 || capacity.held > run->score.load;
}

struct score_range score_range_of(const struct group *group)
{
    struct score_range range = {.lowest_score = UINT64_MAX};
    EACH(run, group->runs) {
        range.lowest_score = MIN(range.lowest_score, (*run)->score.load);
        range.highest_score = MAX(range.highest_score, (*run)->score.load);
        range.at_least |= is_lower_bound(*run);
    }
    return range;
}

static struct label bounds_text(struct score_range range)
{
    if (range.highest_score == range.lowest_score)
        return label_of("%" PRIu64, range.lowest_score);
    return label_of("%" PRIu64 " to %" PRIu64, range.lowest_score, range.highest_score);
}

struct label score_range_text(struct score_range range)
{
    return label_of("%s%s", range.at_least ? "at least " : "", bounds_text(range).text);
}

struct label score_range_cell(struct score_range range)
{
    if (range.highest_score == 0)
        return label_of("none");
    return label_of("%s%s", bounds_text(range).text, range.at_least ? "+" : "");
}

static struct outcomes outcomes_at(const struct group *side, uint64_t load)
{
    struct outcomes outcomes = {.lowest_of_held = UINT64_MAX};
    EACH(run, side->runs) {
        const struct capacity capacity = capacity_of(*run);
        if (capacity.held >= load) {
            outcomes.held++;
            outcomes.lowest_of_held = MIN(outcomes.lowest_of_held, capacity.held);
        } else if (capacity.failed && capacity.failed <= load) {
            outcomes.failed++;
            outcomes.highest_of_failed = MAX(outcomes.highest_of_failed, capacity.held);
        }
    }
    return outcomes;
}

static double failed_share(struct outcomes outcomes)
{
    return (double)outcomes.failed / (double)(outcomes.failed + outcomes.held);
}

/* In percent of the other side's score. */
static double gap_of(const struct shortfall *shortfall)
{
    return 100 -
           100 * (double)shortfall->own.highest_of_failed / (double)shortfall->other.lowest_of_held;
}

static enum strength strength_of(const struct shortfall *shortfall, size_t runs, double confidence)
{
    const struct outcomes own = shortfall->own;
    const struct outcomes other = shortfall->other;
    if (other.held == 0)
        return own.failed > 0 && other.failed == 0 ? OTHER_NOT_TRIED : NO_SIGN;
    if (own.failed == 0 || failed_share(own) <= failed_share(other))
        return 2 * (own.held + own.failed) > runs ? NO_SIGN : NOT_TRIED;
    const bool is_clean_split = own.held == 0 && other.failed == 0;
    /* The margin keeps out three runs against three, whose chance is exactly one in twenty. */
    const bool is_beyond_chance = statistics_fisher_test(own.failed, own.held, other.failed,
                                                         other.held) < 1 - confidence - 1e-9;
    /* Repeats of a search end a step or two apart, so the gap must be wider than that. */
    if ((is_clean_split || is_beyond_chance) && gap_of(shortfall) >= SAME_WITHIN_PERCENT)
        return SHOWN;
    return failed_share(own) > 0.5 && failed_share(other) < 0.5 ? MAX_RUNS : SOME_RUNS;
}

static void weigh_load(struct shortfall *strongest, const struct group *side,
                       const struct group *other, uint64_t load, double confidence)
{
    if (load == 0)
        return;
    struct shortfall shortfall = {
        .load = load, .own = outcomes_at(side, load), .other = outcomes_at(other, load)};
    shortfall.strength = strength_of(&shortfall, side->runs.count, confidence);
    if (shortfall.strength > strongest->strength ||
        (shortfall.strength == strongest->strength && load < strongest->load))
        *strongest = shortfall;
}

/* The strongest sign that `side` holds less than `other`, at the lowest load that gives it. */
static struct shortfall shortfall_of(const struct group *side, const struct group *other,
                                     double confidence)
{
    struct shortfall strongest = {0};
    EACH(run, side->runs)
        weigh_load(&strongest, side, other, capacity_of(*run).failed, confidence);
    EACH(run, other->runs)
        weigh_load(&strongest, side, other, capacity_of(*run).held, confidence);
    return strongest;
}

bool scores_are_capped(const struct matchup *matchup)
{
    const double gain = figure_mean_at(matchup->variant, FIGURE_SCORE, 0) -
                        figure_mean_at(matchup->reference, FIGURE_SCORE, 0);
    return (gain <= 0 && score_range_of(matchup->variant).at_least) ||
           (gain >= 0 && score_range_of(matchup->reference).at_least);
}

static void state_scores(struct finding *finding, const struct matchup *matchup, const char *tail)
{
    const bool is_single = matchup->variant->runs.count == 1 || matchup->reference->runs.count == 1;
    finding_state(finding, "it carries %s %s, against %s%s%s",
                  score_range_text(score_range_of(matchup->variant)).text,
                  record_metric(matchup->reference->runs.items[0]),
                  score_range_text(score_range_of(matchup->reference)).text,
                  is_single && verdict_differs(finding->verdict) ? ", in a single run" : "", tail);
}

/* The runs of `side` that failed at or below the load. */
static char *names_of_failed(const struct group *side, uint64_t load)
{
    AUTO(strings) names = {0};
    EACH(run, side->runs) {
        const uint64_t failed = capacity_of(*run).failed;
        if (failed && failed <= load)
            strings_add(&names, group_run_name(side, *run));
    }
    return strings_join(&names, ", ");
}

static void state_shortfall(struct finding *finding, const struct matchup *matchup,
                            const struct group *side, struct shortfall shortfall)
{
    const struct group *other = side == matchup->variant ? matchup->reference : matchup->variant;
    const struct label load = label_of("%" PRIu64, shortfall.load);
    AUTO_FREE char *place = record_places(side->runs.items[0], load.text);
    if (shortfall.strength <= NOT_TRIED) {
        const bool is_own = shortfall.strength == NOT_TRIED;
        const struct group *untried = is_own ? side : other;
        const bool partly = shortfall.own.held + shortfall.own.failed > 0 && is_own;
        finding_state(finding, "%s %s %s, and %s was not measured at so high a load%s",
                      is_own ? other->label : side->label, is_own ? "held" : "failed to hold",
                      place, untried->label, partly ? " in enough of its runs" : "");
        if (group_is_of_searches(side))
            finding_advise(finding,
                           "Searches end at different loads, so compare them with --metric score.");
        else
            finding_advise(finding,
                           "Measure %s up to %s too, with nothing but the storage to limit it.",
                           untried->label, place);
        return;
    }
    AUTO_FREE char *names = names_of_failed(side, shortfall.load);
    finding_state(finding, "%s failed to hold %s in %zu of %zu runs, and %s in %zu of %zu",
                  side->label, place, shortfall.own.failed,
                  shortfall.own.failed + shortfall.own.held, other->label, shortfall.other.failed,
                  shortfall.other.failed + shortfall.other.held);
    finding_advise(finding,
                   "Look at why these failed: %s. If something other than the storage was the "
                   "cause, replace them with new runs.",
                   names);
}

/* For a comparison by another metric, where a lower score is past any limit. */
static struct finding finding_by_loads(const struct matchup *matchup, struct shortfall loss,
                                       struct shortfall gain)
{
    struct finding finding = finding_without_interval(FIGURE_SCORE);
    if ((loss.strength == SHOWN) != (gain.strength == SHOWN)) {
        finding.verdict = loss.strength == SHOWN ? VERDICT_WORSE : VERDICT_BETTER;
        finding.min_loss = finding.max_loss = loss.strength == SHOWN ? INFINITY : -INFINITY;
        state_scores(&finding, matchup, "");
        return finding;
    }
    finding.min_loss = gain.strength == NO_SIGN ? 0 : -INFINITY;
    finding.max_loss = loss.strength == NO_SIGN ? 0 : INFINITY;
    if ((loss.strength == MAX_RUNS) != (gain.strength == MAX_RUNS))
        finding.leaning = loss.strength == MAX_RUNS ? VERDICT_WORSE : VERDICT_BETTER;
    if (loss.strength != NO_SIGN) {
        state_shortfall(&finding, matchup, matchup->variant, loss);
    } else if (gain.strength != NO_SIGN) {
        state_shortfall(&finding, matchup, matchup->reference, gain);
    } else {
        finding.verdict = VERDICT_SAME;
        state_scores(&finding, matchup, "");
    }
    return finding;
}

/* For --metric score. The interval of the mean scores decides, and where that cannot, the loads. */
static struct finding finding_by_means(const struct matchup *matchup, struct contrast scores,
                                       struct shortfall loss, struct shortfall gain)
{
    const struct interval interval = {scores.percent_low, scores.percent_high};
    struct finding finding =
        finding_from_contrast(matchup, FIGURE_SCORE, scores, interval_is_narrow(interval));
    if (finding.is_drifting)
        return finding;
    if (score_range_of(matchup->variant).at_least)
        finding.min_loss = -INFINITY;
    if (score_range_of(matchup->reference).at_least)
        finding.max_loss = INFINITY;
    if (finding.max_loss == INFINITY || scores_are_capped(matchup))
        finding_advise(&finding, "Give the runs the time, space and load to end on the storage's "
                                 "own limit; for searches, see --time-limit and --max-load.");

    /* One run is often the lowest of a few, so against a history only the interval can tell. */
    const bool loads_decide = (loss.strength == SHOWN) != (gain.strength == SHOWN) &&
                              !(matchup->reference->is_history && !isnan(scores.percent_low));
    if (!verdict_differs(finding.verdict) && loads_decide) {
        contrast_drop_interval(&finding.contrast);
        finding.verdict = loss.strength == SHOWN ? VERDICT_WORSE : VERDICT_BETTER;
        if (loss.strength == SHOWN)
            finding.min_loss = gap_of(&loss);
        else
            finding.max_loss = 0;
    }
    if (scores_are_capped(matchup) && finding.verdict == VERDICT_UNKNOWN)
        state_scores(&finding, matchup, ", and the storage may do more");
    else if (finding.verdict != VERDICT_UNKNOWN)
        state_scores(&finding, matchup, "");
    return finding;
}

struct finding scores_finding(const struct matchup *matchup)
{
    const struct shortfall loss =
        shortfall_of(matchup->variant, matchup->reference, matchup->confidence);
    const struct shortfall gain =
        shortfall_of(matchup->reference, matchup->variant, matchup->confidence);
    struct contrast scores = matchup_contrast(matchup, FIGURE_SCORE);
    if (scores_are_capped(matchup))
        contrast_drop_interval(&scores);

    struct finding finding = finding_by_means(matchup, scores, loss, gain);
    const bool drift_explains_it =
        finding.is_drifting && (scores.before_drift.low > 0 || scores.before_drift.high < 0);
    if (matchup->question.metric != FIGURE_SCORE && !drift_explains_it) {
        finding_free(&finding);
        finding = finding_by_loads(matchup, loss, gain);
        finding.contrast = scores;
        contrast_drop_interval(&finding.contrast);
    }
    finding.is_of_capacity = true;
    return finding;
}
