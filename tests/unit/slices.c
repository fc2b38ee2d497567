#include "tests/unit/unit.h"

#include "reports/compare/compare.h"
#include "reports/compare/gate.h"
#include "reports/judge/forecast.h"

#define SWEEPS 1000
/* As a time limit of five minutes would. */
#define MOST_ROUNDS 120

static const struct question until_3 = {.metric = FIGURE_RESPONSE_TIME, .until_percent = 3};

static struct records describe(const char *const *mount_options, size_t count)
{
    struct records records = {0};
    for (size_t i = 0; i < count; i++) {
        struct record *record = *APPEND(records) = record_new(KIND_RUN);
        js_set_textf(record->tree, "label", "%c", 'a' + (int)i);
        json_object *host = js_set(record->tree, "host", js_new_object());
        js_set_text(js_append(js_list(host, "mounts"), js_new_object()), "options",
                    mount_options ? mount_options[i] : "rw");
        record_reload(record);
    }
    return records;
}

static struct round *add_round(struct rounds *rounds, double slice_s)
{
    struct round *round = APPEND(*rounds);
    *round = (struct round){slice_s, .took_s = 2.5 * slice_s};
    return round;
}

static struct slice *add_slice(struct round *round, uint64_t variant, double ms)
{
    struct slice *slice = APPEND(round->slices);
    *slice = (struct slice){
        variant, .achieved = 1, .flush = {0.001, 4096},
        .point = {.load = 1, .valid = true, .ops_per_s = 435, .latency_ms.mean = ms}};
    return slice;
}

/* All are spreads of a latency's logarithm. */
struct weather {
    const char *name;
    double noise; /* of each slice */
    bool heavy;   /* that noise has Student's tails, for three degrees of freedom */
    double drift; /* each slice's step in a random walk, on a steady slope of a tenth of that */
    double mood;  /* of the machine, which keeps 0.8 of it from slice to slice */
    double own_correlation; /* of a variant's noise with its own in the last round */
    double burst_chance;    /* that ten slices or so begin, of which half stall */
};

static const struct weather weathers[] = {{"calm", .noise = 0.04},
                                          {"drifting", 0.04, .drift = 0.04},
                                          {"heavy tails", 0.04, .heavy = true},
                                          {"moody", 0.03, .mood = 0.1},
                                          {"correlated", 0.03, .own_correlation = 0.5},
                                          {"bursts", 0.04, .burst_chance = 0.02},
                                          {"all at once", 0.03, true, 0.03, 0.05, 0.5, 0.02}};

struct storage {
    const struct weather *weather;
    uint64_t *random;
    double level, mood, own[4];
    bool in_burst;
};

static double keep(double last, double share, double fresh)
{
    return share * last + sqrt(1 - share * share) * fresh;
}

static double next_latency(struct storage *storage, uint64_t variant)
{
    const struct weather *weather = storage->weather;
    uint64_t *random = storage->random;
    double squares = 0;
    for (int i = 0; i < 3; i++)
        squares += pow(normal(random), 2);
    const double fresh = normal(random) / (weather->heavy ? sqrt(squares / 3) : 1);
    storage->own[variant] = keep(storage->own[variant], weather->own_correlation, fresh);
    storage->mood = keep(storage->mood, 0.8, normal(random));
    storage->level += weather->drift * (0.1 + normal(random));
    storage->in_burst = uniform(random) < (storage->in_burst ? 0.9 : weather->burst_chance);
    const double stall = storage->in_burst && uniform(random) < 0.5 ? 2 * uniform(random) : 0;
    return exp(storage->level + weather->mood * storage->mood +
               weather->noise * storage->own[variant] + stall);
}

struct score_sheet {
    int false_verdicts, covered, found, settled;
};

/* Stops as a sweep does. The last variant is slower by `percent`. */
static void simulate(struct storage storage, struct groups groups, double percent,
                     struct score_sheet *sheet)
{
    AUTO(rounds) rounds = {0};
    bool settled = false;
    EACH_IN_ARRAY(own, storage.own)
        *own = normal(storage.random);
    while (!settled && rounds.count < MOST_ROUNDS) {
        struct round *round = add_round(&rounds, 1);
        const uint64_t key = random_next(storage.random);
        for (uint32_t place = 0; place < groups.count; place++) {
            const uint32_t variant = random_shuffled(key, (uint32_t)groups.count, place);
            add_slice(round, variant,
                      next_latency(&storage, variant) *
                          (variant == groups.count - 1 ? 1 + percent / 100 : 1));
        }
        groups_take_rounds(groups, rounds);
        settled = rounds.count >= MIN_ROUNDS && forecast_of(groups, until_3).settled;
    }
    bool any_differs = false;
    struct contrast last = {0};
    for (size_t i = 1; i < groups.count; i++) {
        const struct matchup matchup = matchup_of(groups, i, until_3);
        AUTO(judgement) judgement = judge(&matchup);
        last = judgement_finding(&judgement, FIGURE_RESPONSE_TIME)->contrast;
        any_differs = any_differs || verdict_differs(judgement.verdict);
    }
    sheet->false_verdicts += any_differs;
    sheet->covered += last.percent_low <= percent && percent <= last.percent_high;
    sheet->found += last.verdict == READS_WORSE;
    sheet->settled += settled;
}

static struct score_sheet play(const struct weather *weather, size_t variants, double percent,
                               int full_sweeps)
{
    AUTO(records) records = describe(NULL, variants);
    AUTO(groups) groups = {0};
    struct score_sheet sheet = {0};
    uint64_t random = 11 + (uint64_t)percent;
    const int sweeps = trials_of(full_sweeps);
    assert_true(groups_make(&groups, records, IGNORED));
    for (int sweep = 0; sweep < sweeps; sweep++)
        simulate((struct storage){weather, .random = &random}, groups, percent, &sheet);
    print_message(
        "%s, %zu variants, %+g%%: of %d sweeps, %d found a difference, %d covered, %d settled\n",
        weather->name, variants, percent, sweeps, sheet.false_verdicts, sheet.covered,
        sheet.settled);
    return sheet;
}

TEST(equal_variants_get_a_false_verdict_one_time_in_twenty_at_most)
{
    EACH_IN_ARRAY(weather, weathers)
        assert_trials_in_range(play(weather, 2, 0, SWEEPS).false_verdicts, SWEEPS, 1, SWEEPS / 20);
    assert_trials_in_range(play(&weathers[COUNT_OF(weathers) - 1], 4, 0, 200).false_verdicts, 200,
                           0, 10);
}

TEST(the_interval_covers_a_known_difference)
{
    EACH_IN_ARRAY(weather, weathers) {
        const int sweeps = SWEEPS / 2;
        const struct score_sheet sheet = play(weather, 2, 10, sweeps);
        assert_trials_in_range(sheet.covered, sweeps, sweeps * 95 / 100, sweeps - 1);
        assert_trials_in_range(sheet.found, sweeps, sweeps * 85 / 100, sweeps);
        assert_trials_in_range(sheet.settled, sweeps, sweeps / 4, sweeps);
    }
}

/* Rounds in which b takes `ratio` times as long, give or take 1%. */
static struct rounds steady_rounds(size_t count, double ratio)
{
    struct rounds rounds = {0};
    for (size_t i = 0; i < count; i++) {
        struct round *round = add_round(&rounds, 1);
        add_slice(round, 0, 1);
        add_slice(round, 1, ratio * (1 + 0.01 * (double)((int)(i % 3) - 1)));
    }
    return rounds;
}

static struct comparison compare(struct rounds rounds, const char *const *mount_options)
{
    AUTO(records) records = describe(mount_options, 2);
    struct comparison comparison = {0};
    assert_true(compare_rounds(&comparison, records, rounds, until_3, NAN, IGNORED));
    return comparison;
}

struct answer {
    enum verdict verdict;
    const char *ground;
    enum exit_status status; /* of a gate at 5% */
    const char *values;      /* that its sentence names, or NULL */
};

#define assert_answer(rounds, mount_options, ...)                                                  \
    check_answer(rounds, mount_options, (struct answer){.verdict = __VA_ARGS__}, __LINE__)

static void check_answer(struct rounds rounds, const char *const *mount_options,
                         struct answer expected, int line)
{
    AUTO(comparison) comparison = compare(rounds, mount_options);
    struct error why;
    const struct compared_variant *variant = &comparison.variants.items[1];
    const enum exit_status status = gate_passes(&comparison, 5, &why) ? STATUS_OK : why.status;
    _assert_string_equal(verdict_names[variant->judgement.verdict], verdict_names[expected.verdict],
                         __FILE__, line);
    _assert_string_equal(variant->decided_by, expected.ground, __FILE__, line);
    _assert_int_equal(status, expected.status, __FILE__, line);
    check_mentions(variant->sentence, text_or(expected.values, ""), __FILE__, line);
}

TEST(a_verdict_is_one_sentence)
{
    AUTO(rounds) slower = steady_rounds(21, 1.2);
    AUTO(rounds) faster = steady_rounds(21, 0.8);
    AUTO(rounds) same = steady_rounds(21, 1);
    assert_answer(slower, NULL, VERDICT_WORSE, "response-time", STATUS_INVALID, "20.0%");
    assert_answer(faster, NULL, VERDICT_BETTER, "response-time", STATUS_OK, "20.0%");
    assert_answer(same, NULL, VERDICT_SAME, "response-time", STATUS_OK);
    const struct rounds first_two = {same.items, 2};
    assert_answer(first_two, NULL, VERDICT_UNKNOWN, "response-time", STATUS_UNDECIDED);
}

TEST(a_narrow_interval_is_not_trusted_after_a_few_rounds)
{
    AUTO(rounds) rounds = steady_rounds(MIN_ROUNDS, 1);
    AUTO(comparison) early = compare((struct rounds){rounds.items, MIN_ROUNDS - 4}, NULL);
    AUTO(comparison) late = compare(rounds, NULL);
    assert_false(early.until.settled);
    assert_near(early.until.seconds_needed, 4 * 2.5, 1e-9);
    assert_true(late.variants.items[1].headline.settled);
}

TEST(the_same_is_withheld_until_slices_outlast_the_write_back)
{
    static const char *const options[] = {"rw,commit=5", "rw,commit=60"};
    AUTO(rounds) rounds = steady_rounds(21, 1);
    assert_answer(rounds, options, VERDICT_UNKNOWN, "write-back", STATUS_UNDECIDED, "commit");
    AUTO(comparison) comparison = compare(rounds, options);
    assert_near(comparison.until.long_slice_s, 66, 0);
    for (int i = 0; i < MIN_LONG_ROUNDS; i++) {
        AUTO(comparison) so_far = compare(rounds, options);
        assert_int_equal(so_far.variants.items[1].judgement.verdict, VERDICT_UNKNOWN);
        struct error why;
        assert_false(gate_passes(&so_far, 5, &why));
        assert_int_equal(why.status, STATUS_UNDECIDED);
        struct round *round = add_round(&rounds, 66);
        add_slice(round, 0, 2);
        add_slice(round, 1, 2 + 0.002 * (i % 3 - 1));
    }
    assert_answer(rounds, options, VERDICT_SAME, "response-time", STATUS_OK);
}

TEST(a_larger_flush_is_not_hidden)
{
    AUTO(rounds) same = steady_rounds(21, 1);
    AUTO(rounds) faster = steady_rounds(21, 0.8);
    for (size_t i = 0; i < same.count; i++)
        same.items[i].slices.items[1].flush.bytes = faster.items[i].slices.items[1].flush.bytes =
            MIB;
    assert_answer(same, NULL, VERDICT_UNKNOWN, "write-back", STATUS_UNDECIDED);
    assert_answer(faster, NULL, VERDICT_BETTER, "response-time", STATUS_UNDECIDED);
    AUTO(comparison) comparison = compare(faster, NULL);
    const struct compared_variant *variant = &comparison.variants.items[1];
    assert_int_equal(variant->flush.against_reference, VERDICT_WORSE);
    assert_contains(variant->sentence,
                    judgement_finding(&variant->judgement, FIGURE_WRITE_BACK)->statement);
}

/* A gate that one variant cannot pass must not be passed by one that is plainly worse. */
TEST(being_a_little_slower_does_not_hide_a_later_cost_from_the_gate)
{
    static const char *const options[] = {"rw,noatime", "rw"};
    AUTO(rounds) rounds = steady_rounds(42, 1.02);
    assert_answer(rounds, NULL, VERDICT_WORSE, "response-time", STATUS_OK);
    assert_answer(rounds, options, VERDICT_WORSE, "response-time", STATUS_UNDECIDED);
    AUTO(records) records = describe(options, 2);
    AUTO(groups) groups = {0};
    assert_true(groups_make(&groups, records, IGNORED));
    groups_take_rounds(groups, rounds);
    assert_true(isnan(forecast_long_slice_s(groups, until_3, NAN)));
    assert_near(forecast_long_slice_s(groups, until_3, 5), 36, 0);
    for (size_t i = 0; i < rounds.count; i += 6)
        rounds.items[i].slices.items[1].point.latency_ms.mean *= 50;
    assert_answer(rounds, NULL, VERDICT_WORSE, "response-time", STATUS_UNDECIDED);
}

TEST(a_great_difference_settles_in_either_order)
{
    static const double ratios[] = {60, 1.0 / 60};
    EACH_IN_ARRAY(ratio, ratios) {
        AUTO(rounds) rounds = steady_rounds(21, *ratio);
        AUTO(comparison) comparison = compare(rounds, NULL);
        assert_true(comparison.until.settled);
    }
}

TEST(variants_that_miss_their_rate_are_never_the_same)
{
    AUTO(rounds) both = steady_rounds(21, 3);
    AUTO(rounds) often = steady_rounds(40, 1);
    EACH(round, both)
        EACH(slice, round->slices) {
            slice->achieved = 0.9;
            slice->point.valid = false;
        }
    assert_answer(both, NULL, VERDICT_UNKNOWN, "rate", STATUS_UNDECIDED, "90.0%");
    for (size_t i = 0; i < often.count; i++) {
        often.items[i].slices.items[1].achieved = i % 5 < 2 ? 0.5 : 1;
        often.items[i].slices.items[1].point.valid = i % 5 >= 2;
    }
    assert_answer(often, NULL, VERDICT_UNKNOWN, "rate", STATUS_UNDECIDED, "75.8%|100.0%");
}

TEST(stalls_on_one_side_are_not_trimmed_away)
{
    AUTO(rounds) rounds = steady_rounds(42, 1);
    rounds.items[0].slices.items[1].point.latency_ms.mean *= 9;
    assert_answer(rounds, NULL, VERDICT_SAME, "response-time", STATUS_OK);
    AUTO(comparison) with_one = compare(rounds, NULL);
    assert_true(with_one.variants.items[1].stalls.matter);
    for (size_t i = 7; i < rounds.count; i += 7)
        rounds.items[i].slices.items[1].point.latency_ms.mean *= 9;
    assert_answer(rounds, NULL, VERDICT_UNKNOWN, "stalls", STATUS_UNDECIDED);
    AUTO(comparison) comparison = compare(rounds, NULL);
    assert_int_equal(comparison.variants.items[1].stalls.beyond_chance, VERDICT_WORSE);
    assert_mentions(comparison.variants.items[1].why.items[0], "6|42|0");
    assert_near(statistics_sign_test(6, 0), 2.0 / 64, 1e-12);
    assert_near(statistics_sign_test(2, 8), 112.0 / 1024, 1e-12);
}

TEST(a_variant_that_keeps_missing_its_rate_is_judged_on_that)
{
    AUTO(rounds) rounds = steady_rounds(21, 0.5);
    EACH(round, rounds) {
        round->slices.items[1].achieved = 0.6;
        round->slices.items[1].point.valid = false;
    }
    assert_answer(rounds, NULL, VERDICT_WORSE, "rate", STATUS_INVALID, "60.0%|100.0%");
    AUTO(comparison) comparison = compare(rounds, NULL);
    assert_int_equal(comparison.variants.items[1].rank, 2);
}

TEST(a_reference_that_misses_now_and_then_does_not_hide_a_regression)
{
    AUTO(rounds) rounds = steady_rounds(40, 10);
    for (size_t i = 0; i < rounds.count; i += 4) {
        rounds.items[i].slices.items[0].achieved = 0.93;
        rounds.items[i].slices.items[0].point.valid = false;
    }
    assert_answer(rounds, NULL, VERDICT_WORSE, "response-time", STATUS_INVALID, "900%");
}

TEST(a_slow_checkpoint_decides_and_must_settle_too)
{
    AUTO(rounds) rounds = steady_rounds(21, 1);
    EACH(round, rounds)
        EACH(slice, round->slices)
            slice->point.parts.checkpoint = (struct checkpoint_figures){
                .count = 1, .seconds = slice->variant ? 2.1 : 0.21, .restore_seconds = 0.1};
    assert_answer(rounds, NULL, VERDICT_WORSE, "checkpoint-save", STATUS_INVALID, "900%");
    AUTO(comparison) calm = compare(rounds, NULL);
    assert_true(calm.until.settled);
    for (size_t i = 0; i < rounds.count; i += 2)
        rounds.items[i].slices.items[1].point.parts.checkpoint.restore_seconds *= 2;
    AUTO(comparison) noisy = compare(rounds, NULL);
    assert_false(noisy.until.settled);
}

TEST(a_few_long_stalls_or_deep_misses_keep_the_sweep_going)
{
    AUTO(rounds) stalling = steady_rounds(20, 1);
    AUTO(rounds) missing = steady_rounds(20, 1);
    for (size_t i = 0; i < 20; i += 7) {
        stalling.items[i].slices.items[1].point.latency_ms.mean *= 100;
        missing.items[i].slices.items[1].achieved = 0.3;
        missing.items[i].slices.items[1].point.valid = false;
    }
    assert_answer(stalling, NULL, VERDICT_UNKNOWN, "stalls", STATUS_UNDECIDED);
    assert_answer(missing, NULL, VERDICT_UNKNOWN, "rate", STATUS_UNDECIDED, "83.5%");
    AUTO(comparison) of_stalling = compare(stalling, NULL);
    AUTO(comparison) of_missing = compare(missing, NULL);
    assert_int_equal(of_stalling.variants.items[1].stalls.beyond_chance, VERDICT_UNKNOWN);
    assert_false(of_stalling.until.settled);
    assert_false(of_missing.until.settled);
}

RUN_TESTS(T(a_few_long_stalls_or_deep_misses_keep_the_sweep_going),
          T(a_reference_that_misses_now_and_then_does_not_hide_a_regression),
          T(a_slow_checkpoint_decides_and_must_settle_too),
          T(equal_variants_get_a_false_verdict_one_time_in_twenty_at_most),
          T(the_interval_covers_a_known_difference), T(a_verdict_is_one_sentence),
          T(a_narrow_interval_is_not_trusted_after_a_few_rounds),
          T(the_same_is_withheld_until_slices_outlast_the_write_back),
          T(a_larger_flush_is_not_hidden),
          T(being_a_little_slower_does_not_hide_a_later_cost_from_the_gate),
          T(a_great_difference_settles_in_either_order),
          T(variants_that_miss_their_rate_are_never_the_same),
          T(stalls_on_one_side_are_not_trimmed_away),
          T(a_variant_that_keeps_missing_its_rate_is_judged_on_that))
