#include "tests/unit/unit.h"

#include "engine/sweep/matrix.h"
#include "reports/compare/compare.h"
#include "workloads/random.h"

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

static double normal(uint64_t *random)
{
    const double uniform = ((double)(random_next(random) >> 11) + 1) / 0x1p53;
    return sqrt(-2 * log(uniform)) * cos(2 * M_PI * (double)(random_next(random) >> 11) / 0x1p53);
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
    json_object *comparison = compare_records(records, METRIC_RESPONSE_TIME, &error);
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
    assert_true(compare_finds_worse(comparison, 1000, &why));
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
    assert_true(compare_finds_worse(comparison, 5, &why));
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
    assert_true(compare_finds_worse(comparison, 7, &why));
    assert_false(compare_finds_worse(comparison, 9, &why));
}

TEST(each_variant_takes_each_place_in_turn)
{
    static struct matrix matrix = {.count = 3, .repeats = 3};
    size_t places[3] = {0};
    for (size_t cell = 0; cell < matrix_cells(&matrix); cell++)
        places[matrix_variant_of(&matrix, cell) - matrix.variants] += cell;
    assert_true(places[0] == 12 && places[1] == 12 && places[2] == 12);
}

RUN_TESTS(T(student_t_matches_the_tables), T(welch_matches_the_worked_example),
          T(identical_variants_seldom_differ), T(a_fifth_is_found_with_three_repeats),
          T(failing_early_does_not_look_fast), T(single_runs_leave_the_noise_unknown),
          T(a_longer_ladder_does_not_hide_a_regression), T(each_variant_takes_each_place_in_turn))
