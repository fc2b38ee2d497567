#include "tests/unit/made_up_run.h"

#include "reports/compare/compare.h"
#include "reports/compare/gate.h"

TEST(student_t_matches_the_tables)
{
    static const double table[][3] = {{0.95, 1, 12.706}, {0.95, 2, 4.303},  {0.95, 4, 2.776},
                                      {0.95, 10, 2.228}, {0.95, 30, 2.042}, {0.95, 1000, 1.962},
                                      {0.99, 1, 63.657}, {0.99, 5, 4.032},  {0.999, 2, 31.599}};
    EACH_IN_ARRAY(item, table)
        assert_near(statistics_student_t((*item)[0], (*item)[1]), (*item)[2], 0.001);
}

/* Student's sleep data (Cushny and Peebles), whose Welch interval is -3.3654832 to 0.2054832. */
TEST(welch_matches_the_worked_example)
{
    static double first[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
    static double second[] = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
    const struct interval interval =
        statistics_welch(statistics_sample((struct numbers){second, 10}),
                         statistics_sample((struct numbers){first, 10}), 0.95);
    assert_near(interval.low, -3.3654832, 1e-6);
    assert_near(interval.high, 0.2054832, 1e-6);
    assert_true(isnan(statistics_welch(statistics_sample((struct numbers){first, 1}),
                                       statistics_sample((struct numbers){second, 10}), 0.95)
                          .low));
}

TEST(fisher_matches_the_tea_tasting)
{
    assert_near(statistics_fisher_test(4, 0, 0, 4), 1.0 / 70, 1e-12);
    assert_near(statistics_fisher_test(3, 1, 1, 3), 17.0 / 70, 1e-12);
}

/* So many loads, at `ms` times the load, of which the first `valid` are valid. */
static struct points ladder_of(uint64_t loads, double ms, uint64_t valid)
{
    struct points points = {0};
    for (uint64_t load = 1; load <= loads; load++)
        add_point(&points, load, ms * (double)load, 435.0 * (double)load, load <= valid);
    return points;
}

/* It starts after those that are there. */
static void add_run(struct records *records, const char *label, double ms, uint64_t valid)
{
    add_made_up_run(records, label, ladder_of(3, ms, valid), RECORD_COMPLETE,
                    (time_t)records->count);
}

static struct comparison compare_by(struct records records, enum figure_kind metric)
{
    struct comparison comparison = {0};
    assert_true(
        compare_records(&comparison, records, (struct question){.metric = metric}, IGNORED));
    return comparison;
}

static struct comparison compare(struct records records)
{
    return compare_by(records, FIGURE_RESPONSE_TIME);
}

static enum verdict verdict_of(const struct comparison *comparison, size_t variant)
{
    return comparison->variants.items[variant].judgement.verdict;
}

static enum exit_status status_of(const struct comparison *comparison, double limit_percent)
{
    struct error why;
    return gate_passes(comparison, limit_percent, &why) ? STATUS_OK : why.status;
}

/* Each variant's three runs follow each other, so that a chance trend can pass for a drift. */
static int trials_with_a_claim(int variants, double last_ms, enum verdict claim,
                               enum verdict or_claim)
{
    int trials = 0;
    uint64_t random = 7;
    for (int trial = 0; trial < trials_of(1000); trial++) {
        AUTO(records) records = {0};
        for (int run = 0; run < 3 * variants; run++) {
            const double ms =
                (run / 3 == variants - 1 ? last_ms : 1) * (1 + 0.03 * normal(&random));
            add_run(&records, label_of("v%d", run / 3).text, ms, 1);
        }
        AUTO(comparison) comparison = compare(records);
        bool claimed = false;
        EACH(variant, comparison.variants)
            claimed |=
                variant->judgement.verdict == claim || variant->judgement.verdict == or_claim;
        trials += claimed;
    }
    print_message("%d variants, the last at %g: %d of %d\n", variants, last_ms, trials,
                  trials_of(1000));
    return trials;
}

TEST(identical_variants_seldom_differ)
{
    assert_trials_in_range(trials_with_a_claim(2, 1, VERDICT_BETTER, VERDICT_WORSE), 1000, 15, 50);
    assert_trials_in_range(trials_with_a_claim(4, 1, VERDICT_BETTER, VERDICT_WORSE), 1000, 10, 50);
}

TEST(a_fifth_is_found_with_three_repeats)
{
    assert_trials_in_range(trials_with_a_claim(2, 1.2, VERDICT_WORSE, VERDICT_WORSE), 1000, 930,
                           1000);
    assert_trials_in_range(trials_with_a_claim(2, 0.8, VERDICT_BETTER, VERDICT_BETTER), 1000, 930,
                           1000);
}

/* Four runs of old and then four of new, on a machine that slows by 2% a run. */
static int drifting_trials_with(enum verdict verdict, bool alternates, double new_factor)
{
    int trials = 0;
    uint64_t random = 5;
    for (int trial = 0; trial < trials_of(500); trial++) {
        AUTO(records) records = {0};
        for (int run = 0; run < 8; run++) {
            const bool is_new = alternates ? run % 2 : run >= 4;
            const double ms =
                pow(1.02, run) * (is_new ? new_factor : 1) * (1 + 0.01 * normal(&random));
            add_run(&records, is_new ? "new" : "old", ms, 3);
        }
        AUTO(comparison) comparison = compare(records);
        trials += verdict_of(&comparison, 1) == verdict;
    }
    return trials;
}

TEST(a_drift_is_seldom_taken_for_a_difference_and_hides_no_large_one)
{
    assert_trials_in_range(drifting_trials_with(VERDICT_WORSE, false, 1), 500, 0, 25);
    assert_trials_in_range(drifting_trials_with(VERDICT_WORSE, true, 1), 500, 0, 25);
    assert_trials_in_range(drifting_trials_with(VERDICT_WORSE, false, 1.3), 500, 495, 500);
    assert_trials_in_range(drifting_trials_with(VERDICT_WORSE, true, 1.3), 500, 495, 500);
}

TEST(failing_early_does_not_look_fast)
{
    AUTO(records) records = {0};
    add_run(&records, "steady", 1.0, 3);
    add_run(&records, "steady", 1.1, 3);
    add_run(&records, "early", 0.5, 2);
    add_run(&records, "early", 0.5, 2);
    add_run(&records, "never", 0.1, 0);
    AUTO(comparison) comparison = compare(records);
    assert_int_equal(comparison.valid_loads.count, 2);
    assert_near(comparison.variants.items[0].headline.contrast.mean, 1.05 * 1.5, 1e-9);
    for (size_t i = 1; i <= 2; i++) {
        assert_int_equal(verdict_of(&comparison, i), VERDICT_WORSE);
        assert_string_equal(comparison.variants.items[i].decided_by, "score");
        assert_int_equal(comparison.variants.items[i].rank, i + 1);
    }
    assert_int_equal(status_of(&comparison, 1000), STATUS_INVALID);
}

TEST(a_side_that_mostly_fails_is_not_called_the_faster)
{
    AUTO(records) records = {0};
    for (int run = 0; run < 3; run++) {
        add_run(&records, "old", 1 + 0.01 * run, 3);
        add_run(&records, "new", 0.5 + 0.01 * run, run ? 1 : 3);
    }
    AUTO(comparison) comparison = compare(records);
    assert_int_equal(verdict_of(&comparison, 1), VERDICT_UNKNOWN);
    assert_string_equal(comparison.variants.items[1].decided_by, "score");
    assert_int_equal(status_of(&comparison, 1000), STATUS_UNDECIDED);
}

TEST(a_longer_ladder_does_not_hide_a_regression)
{
    AUTO(records) records = {0};
    for (int run = 0; run < 3; run++) {
        add_made_up_run(&records, "short", ladder_of(1, 1 + 0.01 * run, 1), RECORD_INTERRUPTED, 0);
        add_run(&records, "slow", 20 + 0.1 * run, 3);
    }
    AUTO(comparison) comparison = compare(records);
    assert_int_equal(verdict_of(&comparison, 1), VERDICT_WORSE);
    assert_int_equal(status_of(&comparison, 5), STATUS_INVALID);
}

TEST(one_wild_run_does_not_hide_a_regression)
{
    static const double ms[] = {1, 1.01, 0.99, 2, 2.02, 200};
    AUTO(records) records = {0};
    for (int run = 0; run < 6; run++)
        add_run(&records, run < 3 ? "old" : "new", ms[run], 3);
    AUTO(comparison) comparison = compare(records);
    assert_int_equal(status_of(&comparison, 5), STATUS_INVALID);
    assert_near(comparison.variants.items[1].headline.contrast.percent_low,
                100 * (2 / 1.01 / 1.5 - 1), 1e-6);
}

TEST(single_runs_leave_the_noise_unknown)
{
    AUTO(records) records = {0};
    add_run(&records, NULL, 1, 3);
    add_run(&records, NULL, 1.08, 3);
    AUTO(comparison) comparison = compare(records);
    assert_int_equal(verdict_of(&comparison, 1), VERDICT_UNKNOWN);
    assert_int_equal(status_of(&comparison, 7), STATUS_UNDECIDED);
    assert_int_equal(status_of(&comparison, 9), STATUS_UNDECIDED);
}

TEST(a_score_is_judged_by_its_interval_where_it_is_the_metric)
{
    AUTO(records) same = {0};
    AUTO(records) lower = {0};
    AUTO(records) capped = {0};
    for (int run = 0; run < 6; run++) {
        add_run(&same, run < 3 ? "old" : "new", 1, 2);
        add_run(&lower, run < 3 ? "old" : "new", 1, run < 3 ? 2 : 1);
        add_run(&capped, run < 3 ? "old" : "new", 1, 3);
    }
    AUTO(comparison) of_same = compare_by(same, FIGURE_SCORE);
    AUTO(comparison) of_lower = compare_by(lower, FIGURE_SCORE);
    AUTO(comparison) of_capped = compare_by(capped, FIGURE_SCORE);
    assert_int_equal(verdict_of(&of_same, 1), VERDICT_SAME);
    assert_int_equal(status_of(&of_same, 5), STATUS_OK);
    assert_int_equal(status_of(&of_lower, 49), STATUS_INVALID);
    assert_int_equal(status_of(&of_lower, 51), STATUS_OK);
    assert_int_equal(verdict_of(&of_capped, 1), VERDICT_UNKNOWN);
    assert_int_equal(status_of(&of_capped, 99), STATUS_UNDECIDED);
}

/* With two noisy runs each, an interval of the plain difference would reach far below that. */
TEST(no_interval_of_runs_goes_below_nothing)
{
    uint64_t random = 3;
    for (int trial = 0; trial < 200; trial++) {
        AUTO(records) records = {0};
        for (int run = 0; run < 4; run++)
            add_run(&records, run < 2 ? "a" : "b", exp(2 * normal(&random)), 3);
        AUTO(comparison) comparison = compare(records);
        const struct compared_variant *variant = &comparison.variants.items[1];
        const struct contrast *headline = &variant->headline.contrast;
        assert_true(headline->percent_low >= -100);
        assert_true(headline->percent_low <= headline->percent);
        assert_true(headline->percent_high >= headline->percent);
        EACH(detail, variant->details)
            assert_false(detail->contrast.percent_low < -100);
    }
}

static enum exit_status gate(const double *ms, double percent)
{
    AUTO(records) records = {0};
    for (int run = 0; run < 6; run++)
        add_run(&records, run < 3 ? "old" : "new", ms[run], 3);
    AUTO(comparison) comparison = compare(records);
    return status_of(&comparison, percent);
}

TEST(the_gate_goes_by_the_whole_interval)
{
    static const double tight[] = {1, 1.01, 0.99, 1.10, 1.11, 1.09}; /* +7.6% to +12.4% */
    static const double noisy[] = {1, 1.4, 0.7, 1.2, 2.1, 1.5};
    assert_int_equal(gate(tight, 7), STATUS_INVALID);
    assert_int_equal(gate(tight, 9), STATUS_UNDECIDED);
    assert_int_equal(gate(tight, 11), STATUS_UNDECIDED);
    assert_int_equal(gate(tight, 13), STATUS_OK);
    assert_int_equal(gate(noisy, 5), STATUS_UNDECIDED);
}

RUN_TESTS(T(student_t_matches_the_tables), T(welch_matches_the_worked_example),
          T(fisher_matches_the_tea_tasting), T(identical_variants_seldom_differ),
          T(a_fifth_is_found_with_three_repeats),
          T(a_drift_is_seldom_taken_for_a_difference_and_hides_no_large_one),
          T(failing_early_does_not_look_fast), T(a_side_that_mostly_fails_is_not_called_the_faster),
          T(single_runs_leave_the_noise_unknown), T(a_longer_ladder_does_not_hide_a_regression),
          T(one_wild_run_does_not_hide_a_regression),
          T(a_score_is_judged_by_its_interval_where_it_is_the_metric),
          T(no_interval_of_runs_goes_below_nothing), T(the_gate_goes_by_the_whole_interval))
