/* The factors of a sweep of two file systems by two mount options, with effects that are planted.
 */
#include "tests/unit/made_up_run.h"

#include "reports/compare/compare.h"
#include "reports/compare/factors.h"

#define SWEEPS 400
#define VARIANTS 4

static const char *const labels[VARIANTS] = {"xfs noatime", "xfs sync", "ext4 noatime",
                                             "ext4 sync"};

/* Each is a factor on the latency. */
struct planted {
    double ext4, sync, both;
    bool in_slices;
    double noise;
    bool last_fails; /* ext4 with sync does not hold the load */
};

static double latency_of(const struct planted *planted, size_t variant, uint64_t *random)
{
    return (variant >= 2 ? planted->ext4 : 1) * (variant % 2 ? planted->sync : 1) *
           (variant == 3 ? planted->both : 1) * exp(planted->noise * normal(random));
}

static void measure_runs(struct records *records, const struct planted *planted, uint64_t *random)
{
    for (size_t i = 0; i < 3 * VARIANTS; i++) {
        const size_t variant = (i + i / VARIANTS) % VARIANTS;
        struct points points = {0};
        add_point(&points, 1, latency_of(planted, variant, random), 435, true);
        add_point(&points, 2, points.items[0].latency_ms.mean, 870,
                  variant != 3 || !planted->last_fails);
        add_made_up_run(records, labels[variant], points, RECORD_COMPLETE, (time_t)i);
    }
}

static void measure_slices(struct records *records, struct rounds *rounds,
                           const struct planted *planted, uint64_t *random)
{
    EACH_IN_ARRAY(label, labels)
        record_relabel(*APPEND(*records) = record_new(KIND_RUN), *label);
    for (double level = 1; rounds->count < 24; level *= exp(0.1 * normal(random))) {
        struct round *round = APPEND(*rounds);
        *round = (struct round){1, .took_s = 5};
        for (size_t variant = 0; variant < VARIANTS; variant++) {
            const bool holds = variant != 3 || !planted->last_fails;
            *APPEND(round->slices) = (struct slice){
                variant, .achieved = holds ? 1 : 0.5, .flush = {0.001, 4096},
                .point = {.load = 1,
                          .valid = holds,
                          .ops_per_s = 435,
                          .latency_ms.mean = level * latency_of(planted, variant, random)}};
        }
    }
}

/* The label of the variant to use goes to `chosen`. */
static struct comparison sweep(struct planted planted, uint64_t *random, struct label *chosen)
{
    AUTO(records) records = {0};
    AUTO(rounds) rounds = {0};
    AUTO(groups) groups = {0};
    struct comparison comparison = {0};
    const struct question question = {.metric = FIGURE_RESPONSE_TIME,
                                      .until_percent = planted.in_slices ? 5 : 0};
    if (planted.in_slices) {
        measure_slices(&records, &rounds, &planted, random);
        assert_true(compare_rounds(&comparison, records, rounds, question, NAN, IGNORED));
    } else {
        measure_runs(&records, &planted, random);
        assert_true(compare_records(&comparison, records, question, IGNORED));
    }
    groups_make(&groups, records, IGNORED);
    if (planted.in_slices)
        groups_take_rounds(groups, rounds);
    struct tag choices[VARIANTS][2];
    struct variant_choices variants[VARIANTS];
    for (size_t i = 0; i < VARIANTS; i++) {
        choices[i][0] = (struct tag){"fs", i >= 2 ? "ext4" : "xfs"};
        choices[i][1] = (struct tag){"mount-options", i % 2 ? "sync" : "noatime"};
        variants[i] = (struct variant_choices){labels[i], {choices[i], 2}};
    }
    const struct design design = {variants, VARIANTS};
    factors_find(&comparison, groups, question, design);
    assert_int_equal(comparison.factors.count, 2);
    const struct compared_variant *variant = factors_choose_variant(&comparison, design);
    *chosen = label_of("%s", variant ? variant->label : "");
    return comparison;
}

struct outcomes {
    int any_differs, any_interacts, ext4_worse, covered, narrower;
};

static struct outcomes simulate(struct planted planted)
{
    uint64_t random = 26;
    struct outcomes sum = {0};
    for (int i = 0; i < trials_of(SWEEPS); i++) {
        AUTO(comparison) comparison = sweep(planted, &random, &(struct label){0});
        const struct factor *fs = &comparison.factors.items[0];
        const struct factor *options = &comparison.factors.items[1];
        const struct contrast *single = &comparison.variants.items[2].headline.contrast;
        const double truth = 100 * (planted.ext4 * sqrt(planted.both) - 1);
        sum.any_differs += verdict_differs(fs->verdict) || verdict_differs(options->verdict);
        sum.any_interacts += fs->interactions.count || options->interactions.count;
        sum.ext4_worse += fs->verdict == VERDICT_WORSE;
        sum.covered += fs->percent_low <= truth && truth <= fs->percent_high;
        sum.narrower +=
            fs->percent_high - fs->percent_low < single->percent_high - single->percent_low;
    }
    if (getenv("RATES"))
        printf("# differs %d, interacts %d, ext4 worse %d, covered %d, narrower %d\n",
               sum.any_differs, sum.any_interacts, sum.ext4_worse, sum.covered, sum.narrower);
    return sum;
}

TEST(no_effect_is_found_where_none_was_planted)
{
    for (int in_slices = 0; in_slices < 2; in_slices++) {
        const struct outcomes outcomes =
            simulate((struct planted){1, 1, 1, in_slices, .noise = 0.05});
        assert_trials_in_range(outcomes.any_differs, SWEEPS, 0, 24);
        assert_trials_in_range(outcomes.any_interacts, SWEEPS, 0, 24);
    }
}

TEST(a_planted_effect_is_found_with_a_narrower_interval_than_one_pair_gives)
{
    for (int in_slices = 0; in_slices < 2; in_slices++) {
        const struct outcomes outcomes =
            simulate((struct planted){1.2, 1.5, 1, in_slices, .noise = 0.05});
        assert_trials_in_range(outcomes.ext4_worse, SWEEPS, 340, SWEEPS);
        assert_trials_in_range(outcomes.covered, SWEEPS, 340, SWEEPS);
        assert_trials_in_range(outcomes.narrower, SWEEPS, 280, SWEEPS);
        assert_trials_in_range(outcomes.any_interacts, SWEEPS, 0, 24);
    }
}

TEST(effects_that_cancel_are_an_interaction_and_not_the_same)
{
    for (int in_slices = 0; in_slices < 2; in_slices++) {
        struct label chosen;
        AUTO(comparison) comparison =
            sweep((struct planted){0.5, 1, 4, in_slices, .noise = 0.005}, &(uint64_t){1}, &chosen);
        const struct factor *fs = &comparison.factors.items[0];
        assert_int_equal(fs->verdict, VERDICT_UNKNOWN);
        assert_int_equal(fs->interactions.count, 1);
        assert_near(fs->interactions.items[0].percent_against, -50, 1);
        assert_near(fs->interactions.items[0].percent, 100, 3);
        assert_string_equal(chosen.text, "ext4 noatime");
    }
}

TEST(a_value_with_which_a_load_fails_is_not_called_better)
{
    for (int in_slices = 0; in_slices < 2; in_slices++) {
        struct label chosen;
        AUTO(comparison) comparison =
            sweep((struct planted){0.5, 1, 1, in_slices, 0.005, .last_fails = true}, &(uint64_t){1},
                  &chosen);
        assert_int_equal(comparison.factors.items[0].verdict, VERDICT_UNKNOWN);
        assert_int_equal(comparison.factors.items[1].verdict, VERDICT_UNKNOWN);
        assert_string_equal(chosen.text, "ext4 noatime");
    }
}

TEST(the_settings_to_use_change_only_what_pays)
{
    struct label chosen;
    AUTO(comparison) comparison =
        sweep((struct planted){1, 0.7, 1, true, .noise = 0.01}, &(uint64_t){1}, &chosen);
    assert_int_equal(comparison.factors.items[0].verdict, VERDICT_SAME);
    assert_int_equal(comparison.factors.items[1].verdict, VERDICT_BETTER);
    assert_string_equal(chosen.text, "xfs sync");
}

RUN_TESTS(T(no_effect_is_found_where_none_was_planted),
          T(a_planted_effect_is_found_with_a_narrower_interval_than_one_pair_gives),
          T(effects_that_cancel_are_an_interaction_and_not_the_same),
          T(a_value_with_which_a_load_fails_is_not_called_better),
          T(the_settings_to_use_change_only_what_pays))
