/* Properties of a verdict, on seeded random comparisons of runs and of slices. */
#include "tests/unit/made_up_run.h"

#include "reports/compare/compare.h"
#include "reports/compare/gate.h"
#include "reports/compare/tables.h"
#include "reports/formats/document.h"
#include "reports/formats/text.h"

#define TRIALS 600
#define MAX_RUNS 5
#define MAX_LOADS 4
#define MAX_ROUNDS 30

/* What was measured on one side. Its records and slices are made from this. */
struct side {
    size_t runs;
    uint64_t loads[MAX_RUNS]; /* how many each run measured */
    uint64_t held[MAX_RUNS];  /* the storage failed those above */
    double ms[MAX_ROUNDS], save_s[MAX_ROUNDS], achieved[MAX_ROUNDS];
    double flush_bytes;
    time_t started[MAX_RUNS];
    bool is_direct, has_errors;
};

struct trial {
    struct side sides[2];
    enum figure_kind metric;
    bool has_checkpoints;
    size_t rounds; /* 0 for runs */
};

static bool one_in(uint64_t *random, uint64_t count)
{
    return random_next(random) % count == 0;
}

static double one_of(uint64_t *random, const double *values, size_t count)
{
    return values[random_next(random) % count];
}

static struct side random_side(uint64_t *random, uint64_t usual_held, double drift, time_t start)
{
    static const double levels[] = {1, 1, 1, 1.02, 1.1, 2, 12};
    static const double noises[] = {0.002, 0.002, 0.02, 0.3};
    const double ms = one_of(random, levels, COUNT_OF(levels));
    const double save_s = one_of(random, levels, COUNT_OF(levels));
    const double noise = one_of(random, noises, COUNT_OF(noises));
    const uint64_t held = one_in(random, 5) ? random_next(random) % (MAX_LOADS + 1) : usual_held;
    const uint64_t misses_in = one_in(random, 4) ? 1 + random_next(random) % 3 : UINT64_MAX;
    const uint64_t stalls_in = one_in(random, 6) ? 8 : UINT64_MAX;
    struct side side = {.runs = 1 + random_next(random) % MAX_RUNS,
                        .flush_bytes = one_in(random, 8) ? MIB : 4096,
                        .is_direct = one_in(random, 30),
                        .has_errors = one_in(random, 10)};
    for (size_t i = 0; i < MAX_RUNS; i++) {
        side.loads[i] = one_in(random, 15) ? 1 + random_next(random) % MAX_LOADS : MAX_LOADS;
        side.held[i] = one_in(random, 12) ? random_next(random) % MAX_LOADS : held;
        side.started[i] = start + (time_t)i;
    }
    for (size_t i = 0; i < MAX_ROUNDS; i++) {
        const double trend = pow(drift, (double)start + (double)i);
        side.ms[i] =
            ms * trend * exp(noise * normal(random)) * (one_in(random, stalls_in) ? 50 : 1);
        side.save_s[i] = save_s * exp(noise * normal(random));
        side.achieved[i] = one_in(random, misses_in) ? 0.5 + 0.4 * uniform(random) : 1;
    }
    return side;
}

static struct trial random_trial(uint64_t *random)
{
    struct trial trial = {.metric = FIGURE_RESPONSE_TIME, .has_checkpoints = one_in(random, 3)};
    if (one_in(random, 3))
        trial.rounds = 2 + random_next(random) % (MAX_ROUNDS - 1);
    else if (one_in(random, 5))
        trial.metric = FIGURE_SCORE;
    const uint64_t held = 2 + random_next(random) % (MAX_LOADS - 1);
    const double drift = !trial.rounds && one_in(random, 5) ? 1.03 : 1;
    trial.sides[0] = random_side(random, held, drift, 0);
    trial.sides[1] = random_side(random, held, drift, MAX_RUNS);
    return trial;
}

static struct point point_of(const struct trial *trial, const struct side *side, size_t sample,
                             uint64_t load)
{
    struct point point = {.load = load,
                          .valid = trial->rounds ? side->achieved[sample] == 1
                                                 : load <= side->held[sample],
                          .ops_per_s = 435.0 * (double)load,
                          .latency_ms.mean = side->ms[sample] * (double)load};
    point.errors = !trial->rounds && !point.valid && side->has_errors;
    if (trial->has_checkpoints)
        point.parts.checkpoint = (struct checkpoint_figures){
            .count = 1, .seconds = side->save_s[sample], .restore_seconds = 1};
    return point;
}

static void add_records(struct records *records, const struct trial *trial, size_t number)
{
    const struct side *side = &trial->sides[number];
    for (size_t run = 0; run < (trial->rounds ? 1 : side->runs); run++) {
        struct points points = {0};
        for (uint64_t load = 1; !trial->rounds && load <= side->loads[run]; load++)
            *APPEND(points) = point_of(trial, side, run, load);
        const bool is_whole = side->loads[run] == MAX_LOADS;
        struct record *record =
            add_made_up_run(records, number ? "new" : "old", points,
                            is_whole ? RECORD_COMPLETE : RECORD_INTERRUPTED, side->started[run]);
        record->io = xstrdup(side->is_direct ? "direct" : "buffered");
        js_set_text(record->tree, "io", record->io); /* slices load the record anew */
    }
}

static struct comparison compare(const struct trial *trial)
{
    AUTO(records) records = {0};
    add_records(&records, trial, 0);
    add_records(&records, trial, 1);
    AUTO(rounds) rounds = {0};
    for (size_t i = 0; i < trial->rounds; i++) {
        struct round *round = APPEND(rounds);
        *round = (struct round){.slice_s = 1, .took_s = 10};
        for (uint64_t number = 0; number < 2; number++) {
            const struct side *side = &trial->sides[number];
            *APPEND(round->slices) = (struct slice){.variant = number,
                                                    .achieved = side->achieved[i],
                                                    .flush = {0.001, side->flush_bytes},
                                                    .point = point_of(trial, side, i, 1)};
        }
    }
    const struct question question = {.metric = trial->metric,
                                      .until_percent = trial->rounds ? 3 : 0};
    struct comparison comparison = {0};
    if (trial->rounds)
        assert_true(compare_rounds(&comparison, records, rounds, question, NAN, IGNORED));
    else
        assert_true(compare_records(&comparison, records, question, IGNORED));
    return comparison;
}

struct outcome {
    enum verdict verdict;
    enum exit_status status; /* of a gate at 5% */
    char sentence[400];
};

static enum exit_status status_of(const struct comparison *comparison, double limit_percent)
{
    struct error why;
    return gate_passes(comparison, limit_percent, &why) ? STATUS_OK : why.status;
}

static struct outcome outcome_of(const struct trial *trial)
{
    AUTO(comparison) comparison = compare(trial);
    const struct compared_variant *variant = &comparison.variants.items[1];
    struct outcome outcome = {variant->judgement.verdict, .status = status_of(&comparison, 5)};
    text_copy(outcome.sentence, sizeof outcome.sentence, variant->sentence);
    return outcome;
}

static struct trial swapped(struct trial trial)
{
    const struct side first = trial.sides[0];
    trial.sides[0] = trial.sides[1];
    trial.sides[1] = first;
    return trial;
}

static void require(bool holds, int trial, struct outcome a, struct outcome b)
{
    if (!holds)
        print_error("trial %d:\n%d: %s\n%d: %s\n", trial, a.status, a.sentence, b.status,
                    b.sentence);
    assert_true(holds);
}

TEST(swapping_the_sides_mirrors_the_verdict)
{
    uint64_t random = 1;
    int seen[VERDICT_REFERENCE] = {0};
    for (int i = 0; i < trials_of(TRIALS); i++) {
        const struct trial trial = random_trial(&random);
        const struct trial other_way = swapped(trial);
        const struct outcome forth = outcome_of(&trial);
        const struct outcome back = outcome_of(&other_way);
        require(back.verdict == verdict_mirrored(forth.verdict), i, forth, back);
        seen[forth.verdict]++;
    }
    EACH_IN_ARRAY(count, seen)
        assert_trials_in_range(*count, TRIALS, TRIALS / 200, TRIALS);
}

TEST(a_result_is_never_worse_than_itself_or_its_own_first_points)
{
    uint64_t random = 2;
    for (int i = 0; i < trials_of(TRIALS); i++) {
        struct trial trial = random_trial(&random);
        trial.sides[1] = trial.sides[0];
        const uint64_t kept = 1 + random_next(&random) % MAX_LOADS;
        EACH_IN_ARRAY(loads, trial.sides[1].loads)
            *loads = MIN(*loads, kept);
        const struct trial other_way = swapped(trial);
        const struct outcome forth = outcome_of(&trial);
        const struct outcome back = outcome_of(&other_way);
        require(!verdict_differs(forth.verdict) && !verdict_differs(back.verdict), i, forth, back);
        require(forth.status != STATUS_INVALID && back.status != STATUS_INVALID, i, forth, back);
    }
}

/* In every run or slice of the side. A change to only some of them also changes their scatter,
 * which can make a small difference unknown; comparing.c tests the bound that keeps a large one
 * known. */
static void worsen_a_figure(struct side *side, uint64_t *random)
{
    static const double factors[] = {1.01, 1.04, 1.2, 3, 20};
    const double factor = one_of(random, factors, COUNT_OF(factors));
    const uint64_t which = random_next(random) % 5;
    const uint64_t cap = random_next(random) % MAX_LOADS;
    for (size_t i = 0; i < MAX_ROUNDS; i++) {
        if (which == 0)
            side->ms[i] *= factor;
        if (which == 1)
            side->save_s[i] *= factor;
        if (which == 2)
            side->achieved[i] /= factor;
        if (which == 3 && i < MAX_RUNS)
            side->held[i] = MIN(side->held[i], cap);
    }
    if (which == 4)
        side->flush_bytes *= factor;
}

static int merit_of(struct outcome outcome)
{
    if (!verdict_differs(outcome.verdict))
        return 0;
    return outcome.verdict == VERDICT_BETTER ? 1 : -1;
}

TEST(a_worse_figure_never_improves_the_verdict)
{
    uint64_t random = 3;
    int worsened = 0;
    for (int i = 0; i < trials_of(3 * TRIALS); i++) {
        struct trial trial = random_trial(&random);
        const struct outcome before = outcome_of(&trial);
        worsen_a_figure(&trial.sides[1], &random);
        const struct outcome after = outcome_of(&trial);
        require(merit_of(after) <= merit_of(before), i, before, after);
        require(after.status != STATUS_OK || before.status == STATUS_OK, i, before, after);
        worsened += merit_of(after) < merit_of(before);
    }
    assert_trials_in_range(worsened, 3 * TRIALS, TRIALS / 10, 3 * TRIALS);
}

/* The variant's row in the table of ranks. The caller frees it. */
static char *ranking_row(const struct comparison *comparison)
{
    AUTO_TREE xmlNode *root = document_new("comparison", "Ranks");
    tables_add_ranking(document_section(root, "ranks", NULL), comparison);
    AUTO_FREE char *text = document_to_text(root);
    const char *row = strstr(text, "  new ");
    return xstrndup(row, strcspn(row, "\n"));
}

static void check_words(const struct comparison *comparison)
{
    const struct compared_variant *reference = &comparison->variants.items[0];
    const struct compared_variant *variant = &comparison->variants.items[1];
    const enum verdict verdict = variant->judgement.verdict;
    /* The golden files have the words for each verdict. */
    if (verdict != VERDICT_SAME)
        assert_contains(variant->sentence, variant->judgement.deciding->statement);
    assert_int_equal(variant->advice != NULL, verdict == VERDICT_UNKNOWN);
    assert_int_equal(variant->rank < reference->rank, verdict == VERDICT_BETTER);
    assert_int_equal(variant->rank > reference->rank, verdict == VERDICT_WORSE);
    AUTO_FREE char *row = ranking_row(comparison);
    for (enum verdict other = 0; other < VERDICT_REFERENCE; other++)
        assert_int_equal(strstr(row, verdict_names[other]) != NULL, other == verdict);

    /* Where the metric decides, the interval in that row is on the verdict's side of 0. */
    const struct contrast *headline = &variant->headline.contrast;
    if (verdict_differs(verdict) && variant->judgement.deciding->figure == comparison->metric &&
        !isnan(headline->low))
        assert_int_equal(headline->verdict, verdict == VERDICT_WORSE ? READS_WORSE : READS_BETTER);
}

static void check_status(const struct comparison *comparison, bool is_like_for_like)
{
    static const double limits[] = {0, 5, 50, 1e4};
    const struct compared_variant *variant = &comparison->variants.items[1];
    const enum verdict verdict = variant->judgement.verdict;
    enum exit_status stricter = STATUS_INVALID;
    EACH_IN_ARRAY(limit, limits) {
        const enum exit_status status = status_of(comparison, *limit);
        assert_int_equal(status == STATUS_REFUSED, !is_like_for_like);
        assert_true(status != STATUS_INVALID || verdict == VERDICT_WORSE);
        assert_true(status != STATUS_INVALID || stricter == STATUS_INVALID);
        assert_true(status == STATUS_OK || stricter != STATUS_OK);
        if (verdict == VERDICT_WORSE && *limit == 0)
            assert_int_equal(status, STATUS_INVALID);
        if (verdict == VERDICT_SAME && *limit >= (comparison->until.rounds ? 7 : 5))
            assert_int_equal(status, STATUS_OK);
        if (status == STATUS_OK && comparison->metric != FIGURE_SCORE &&
            judgement_finding(&variant->judgement, comparison->metric))
            assert_true(variant->headline.contrast.percent_high <= *limit);
        stricter = status;
    }
}

TEST(the_sentence_the_table_and_the_status_agree)
{
    uint64_t random = 4;
    for (int i = 0; i < trials_of(TRIALS); i++) {
        const struct trial trial = random_trial(&random);
        AUTO(comparison) comparison = compare(&trial);
        check_words(&comparison);
        check_status(&comparison, trial.sides[0].is_direct == trial.sides[1].is_direct);
    }
}

static double plain_mean(const double *values, size_t count)
{
    return statistics_sample((struct numbers){(double *)values, count}).mean;
}

TEST(no_pass_hides_errors_or_a_far_worse_plain_mean)
{
    uint64_t random = 5;
    int passed = 0;
    for (int i = 0; i < trials_of(3 * TRIALS); i++) {
        const struct trial trial = random_trial(&random);
        const struct side *old = &trial.sides[0];
        const struct side *new = &trial.sides[1];
        AUTO(comparison) comparison = compare(&trial);
        if (status_of(&comparison, 5) != STATUS_OK)
            continue;
        passed++;
        for (size_t run = 0; !trial.rounds && run < new->runs; run++)
            assert_false(new->has_errors &&new->held[run] < new->loads[run]);
        if (!trial.rounds || comparison.variants.items[0].keeps_missing)
            continue;
        assert_true(plain_mean(new->ms, trial.rounds) < 1.6 * plain_mean(old->ms, trial.rounds));
        assert_true(plain_mean(new->achieved, trial.rounds) >
                    0.95 * plain_mean(old->achieved, trial.rounds));
    }
    assert_trials_in_range(passed, 3 * TRIALS, TRIALS / 10, 3 * TRIALS);
}

RUN_TESTS(T(no_pass_hides_errors_or_a_far_worse_plain_mean),
          T(swapping_the_sides_mirrors_the_verdict),
          T(a_result_is_never_worse_than_itself_or_its_own_first_points),
          T(a_worse_figure_never_improves_the_verdict),
          T(the_sentence_the_table_and_the_status_agree))
