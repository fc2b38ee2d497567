#include "tests/unit/unit.h"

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
    static const double first[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
    static const double second[] = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
    const struct interval interval =
        statistics_welch(statistics_sample(second, 10), statistics_sample(first, 10), 0.95);
    assert_near(interval.low, -3.3654832, 1e-6);
    assert_near(interval.high, 0.2054832, 1e-6);
    assert_true(isnan(
        statistics_welch(statistics_sample(first, 1), statistics_sample(second, 10), 0.95).low));
}

/* Three loads, at `ms` times the load, of which the first `valid` are valid. */
static void add_run(struct records *records, const char *label, double ms, uint64_t valid)
{
    struct record *record = *APPEND(*records) = record_new(KIND_RUN);
    AUTO_FREE struct points points = {0};
    js_set_text(record->tree, "label", label);
    for (uint64_t load = 1; load <= 3; load++)
        add_point(&points, load, ms * (double)load, 435.0 * (double)load, load <= valid);
    put_points(record, points, RECORD_COMPLETE);
}

static json_object *compare(struct records records)
{
    struct error error;
    json_object *comparison =
        compare_records(records, &(struct question){.metric = METRIC_RESPONSE_TIME}, &error);
    assert_non_null(comparison);
    return comparison;
}

static int trials_with_a_claim(int variants, double last_ms, const char *claim)
{
    int trials = 0;
    uint64_t random = 7;
    for (int trial = 0; trial < 1000; trial++) {
        AUTO(records) records = {0};
        for (int run = 0; run < 3 * variants; run++)
            add_run(&records, label_of("v%d", run / 3).text,
                    (run / 3 == variants - 1 ? last_ms : 1) * (1 + 0.03 * normal(&random)), 1);
        AUTO_JSON json_object *comparison = compare(records);
        bool claimed = false;
        JS_EACH(variant, js_get(comparison, "variants"))
            claimed = claimed || strstr(claim, js_text(variant, "verdict"));
        trials += claimed;
    }
    return trials;
}

TEST(identical_variants_seldom_differ)
{
    assert_in_range(trials_with_a_claim(2, 1, "better worse"), 15, 55);
    assert_in_range(trials_with_a_claim(4, 1, "better worse"), 10, 55);
}

TEST(a_fifth_is_found_with_three_repeats)
{
    assert_in_range(trials_with_a_claim(2, 1.2, "worse"), 980, 1000);
    assert_in_range(trials_with_a_claim(2, 0.8, "better"), 980, 1000);
}

TEST(failing_early_does_not_look_fast)
{
    AUTO(records) records = {0};
    add_run(&records, "steady", 1.0, 3);
    add_run(&records, "steady", 1.1, 3);
    add_run(&records, "early", 0.5, 2);
    add_run(&records, "early", 0.5, 2);
    add_run(&records, "never", 0.1, 0);
    AUTO_JSON json_object *comparison = compare(records);
    json_object *variants = js_get(comparison, "variants");
    assert_int_equal(js_length(js_get(comparison, "valid_loads")), 2);
    assert_near(js_number(js_at(variants, 0), "headline.mean"), 1.05 * 1.5, 1e-9);
    for (size_t i = 1; i <= 2; i++) {
        assert_string_equal(js_text(js_at(variants, i), "verdict"), "worse");
        assert_int_equal(js_count(js_at(variants, i), "rank"), i + 1);
    }
    struct error why;
    assert_false(gate_passes(comparison, 1000, false, &why));
}

TEST(a_longer_ladder_does_not_hide_a_regression)
{
    AUTO(records) records = {0};
    add_run(&records, "short", 1, 3);
    json_object_array_del_idx(js_get(records.items[0]->tree, "points"), 1, 2);
    record_update(records.items[0], RECORD_INTERRUPTED);
    add_run(&records, "slow", 20, 3);
    AUTO_JSON json_object *comparison = compare(records);
    struct error why;
    assert_string_equal(js_text(js_at(js_get(comparison, "variants"), 1), "verdict"),
                        "noise unknown");
    assert_int_equal(js_count(js_at(js_get(comparison, "variants"), 1), "rank"), 2);
    assert_false(gate_passes(comparison, 5, false, &why));
}

TEST(single_runs_leave_the_noise_unknown)
{
    AUTO(records) records = {0};
    add_run(&records, NULL, 1, 3);
    add_run(&records, NULL, 1.08, 3);
    AUTO_JSON json_object *comparison = compare(records);
    struct error why;
    assert_string_equal(js_text(js_at(js_get(comparison, "variants"), 1), "verdict"),
                        "noise unknown");
    assert_false(gate_passes(comparison, 7, false, &why));
    assert_true(gate_passes(comparison, 9, false, &why));
}

/* With two noisy runs each, an interval of the plain difference would reach far below that. */
TEST(no_interval_of_runs_goes_below_nothing)
{
    uint64_t random = 3;
    for (int trial = 0; trial < 200; trial++) {
        AUTO(records) records = {0};
        for (int run = 0; run < 4; run++)
            add_run(&records, run < 2 ? "a" : "b", exp(2 * normal(&random)), 3);
        AUTO_JSON json_object *comparison = compare(records);
        json_object *variant = js_at(js_get(comparison, "variants"), 1);
        assert_true(js_number(variant, "headline.percent_low") >= -100);
        assert_true(js_number(variant, "headline.percent_low") <=
                    js_number(variant, "headline.percent"));
        assert_true(js_number(variant, "headline.percent_high") >=
                    js_number(variant, "headline.percent"));
        JS_EACH(detail, js_get(variant, "details"))
            assert_false(js_number(detail, "percent_low") < -100);
    }
}

static enum exit_status gate(const double *ms, double percent, bool strict)
{
    AUTO(records) records = {0};
    for (int run = 0; run < 6; run++)
        add_run(&records, run < 3 ? "old" : "new", ms[run], 3);
    AUTO_JSON json_object *comparison = compare(records);
    struct error why;
    return gate_passes(comparison, percent, strict, &why) ? STATUS_OK : why.status;
}

TEST(strict_goes_by_the_whole_interval)
{
    static const double tight[] = {1, 1.01, 0.99, 1.10, 1.11, 1.09}; /* +7.6% to +12.4% */
    static const double noisy[] = {1, 1.4, 0.7, 1.2, 2.1, 1.5};
    assert_int_equal(gate(tight, 7, true), STATUS_INVALID);
    assert_int_equal(gate(tight, 9, true), STATUS_UNDECIDED);
    assert_int_equal(gate(tight, 11, true), STATUS_UNDECIDED);
    assert_int_equal(gate(tight, 13, true), STATUS_OK);
    assert_int_equal(gate(noisy, 5, true), STATUS_UNDECIDED);
    assert_int_equal(gate(tight, 9, false), STATUS_INVALID);
    assert_int_equal(gate(tight, 11, false), STATUS_OK);
    assert_int_equal(gate(noisy, 5, false), STATUS_OK);
}

RUN_TESTS(T(student_t_matches_the_tables), T(welch_matches_the_worked_example),
          T(identical_variants_seldom_differ), T(a_fifth_is_found_with_three_repeats),
          T(failing_early_does_not_look_fast), T(single_runs_leave_the_noise_unknown),
          T(a_longer_ladder_does_not_hide_a_regression), T(no_interval_of_runs_goes_below_nothing),
          T(strict_goes_by_the_whole_interval))
