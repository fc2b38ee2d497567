#include "tests/unit/unit.h"

#include "reports/formats/csv.h"
#include "reports/measure/drives.h"
#include "reports/measure/measurement.h"
#include "reports/measure/rules.h"
#include "reports/measure/score.h"
#include "reports/record/record.h"

static json_object *add_point(json_object *points, uint64_t load, double ms, double ops_per_s,
                              bool valid)
{
    json_object *point = js_append(points, js_new_object());
    js_set_count(point, "load", load);
    js_set_flag(point, "valid", valid);
    js_set_number(point, "ops_per_s", ops_per_s);
    js_set_number(js_set(point, "latency_ms", js_new_object()), "mean", ms);
    return point;
}

static double response_of(const double (*rows)[2], size_t count)
{
    AUTO_JSON json_object *points = js_new_array();
    for (size_t i = 0; i < count; i++)
        add_point(points, i + 1, rows[i][0], rows[i][1], true);
    return score_overall_response_ms(points, count);
}

/* Results that Supermicro, Qumulo and IBM published at spec.org. */
TEST(the_formula_gives_the_published_response_times)
{
    static const double supermicro[][2] = {
        {0.277, 2175},  {0.269, 4350},  {0.260, 6525},  {0.253, 8701},  {0.252, 10876},
        {0.240, 13051}, {0.245, 15227}, {0.236, 17402}, {0.240, 19577}, {0.243, 21752},
        {0.233, 23928}, {0.236, 26103}, {0.228, 28278}, {0.232, 30454}, {0.245, 32629}};
    static const double qumulo[][2] = {{0.794, 27843},  {0.772, 55687},  {0.789, 83530},
                                       {0.793, 111374}, {0.812, 139218}, {0.825, 167061},
                                       {0.840, 194905}, {0.861, 222748}, {0.899, 250592},
                                       {0.928, 278436}, {0.976, 306279}};
    static const double ibm[][2] = {
        {0.030, 12001}, {0.030, 24002}, {0.030, 36004}, {0.130, 48005},  {0.310, 60006},
        {0.500, 72007}, {0.770, 84008}, {1.550, 96008}, {6.570, 108004}, {10.390, 114660}};
    assert_near(response_of(supermicro, COUNT_OF(supermicro)), 0.24, 0.005);
    assert_near(response_of(qumulo, COUNT_OF(qumulo)), 0.84, 0.005);
    assert_near(response_of(ibm, COUNT_OF(ibm)), 1.32, 0.005);
    assert_near(response_of(ibm, 1), 0.03, 0);
}

TEST(the_score_ends_below_the_first_invalid_point)
{
    AUTO_JSON json_object *points = js_new_array();
    add_point(points, 1, 1, 100, true);
    add_point(points, 2, 3, 200, true);
    AUTO_JSON json_object *open_ended = score_of_ladder(points, "complete");
    assert_true(js_flag(open_ended, "at_least"));
    assert_string_equal(js_text(open_ended, "stopped_by"), "ladder-end");
    add_point(points, 3, 50, 210, false);
    add_point(points, 4, 9, 400, true);
    AUTO_JSON json_object *score = score_of_ladder(points, "complete");
    assert_int_equal(js_count(score, "load"), 2);
    assert_near(js_number(score, "overall_response_time_ms"), 2, 1e-9);
    assert_false(js_flag(score, "at_least"));
    js_set_flag(js_at(points, 0), "valid", false);
    assert_null(score_of_ladder(points, "complete"));
}

TEST(a_full_ladder_conforms_and_each_departure_is_listed)
{
    const struct workload workload = ai_image();
    AUTO_JSON json_object *record = record_new("run");
    js_set(record, "workload", workload_to_json(&workload));
    js_set_text(record, "io", "buffered");
    json_object *settings = js_set(record, "settings", js_new_object());
    js_set_number(settings, "warmup_s", 300);
    js_set_number(settings, "runtime_s", 300);
    for (uint64_t load = 5; load <= 50; load += 5)
        add_point(js_get(record, "points"), load, 1, 435.0 * (double)load, true);
    record_update(record, "complete");
    assert_true(js_flag(record, "conforming"));
    add_point(js_get(record, "points"), 56, 1, 435 * 56, true);
    js_set_number(settings, "warmup_s", 299);
    record_update(record, "interrupted");
    assert_false(js_flag(record, "conforming"));
    assert_int_equal(js_length(js_get(record, "deviations")), 3);
}

TEST(percentiles_are_within_one_percent)
{
    AUTO_FREE struct histogram *histogram = xcalloc(1, sizeof *histogram);
    for (uint64_t scale = 1; scale <= NS_PER_MS * 100; scale *= 7) {
        memset(histogram, 0, sizeof *histogram);
        for (uint64_t i = 1; i <= 10000; i++)
            histogram_record(histogram, i * scale);
        const double unit_ms = (double)scale / 1e6;
        assert_near(histogram_percentile_ms(histogram, 50) / unit_ms, 5000, 50);
        assert_near(histogram_percentile_ms(histogram, 99) / unit_ms, 9900, 99);
        assert_near(histogram_percentile_ms(histogram, 99.9) / unit_ms, 9990, 99);
        assert_near(histogram_percentile_ms(histogram, 100) / unit_ms, 10000, 1e-6);
        assert_near(histogram_mean_ms(histogram) / unit_ms, 5000.5, 1e-6);
    }
}

TEST(counters_hold_at_great_rates_and_latencies)
{
    const struct workload workload = ai_image();
    AUTO_FREE struct tally *tally = tally_new(4);
    AUTO_FREE struct tally *copy = tally_new(4);
    struct op_tally *reads = &tally->components[2].kinds[OP_READ];
    *reads = (struct op_tally){.completed = 1, .bytes = 2 * MIB};
    histogram_record(&reads->latency, 60 * NS_PER_S);
    for (int doubling = 0; doubling < 34; doubling++) {
        memcpy(copy, tally, tally_size(4));
        tally_merge(tally, copy);
    }
    const double window_s = 0x1p55 / 100e9;
    AUTO_FREE struct second_tally *seconds = xcalloc((size_t)window_s + 1, sizeof *seconds);
    AUTO_JSON json_object *point =
        point_from_measurement(&(struct measurement){.workload = &workload,
                                                     .tally = tally,
                                                     .seconds = seconds,
                                                     .load = 1000,
                                                     .window_s = window_s});
    assert_int_equal(js_count(point, "op_count"), UINT64_C(1) << 34);
    assert_int_equal(js_count(point, "read_bytes"), UINT64_C(1) << 55);
    assert_near(js_number(point, "bytes_per_s"), 100e9, 1);
    assert_near(js_number(point, "latency_ms.mean"), 60000, 1e-6);
    assert_near(js_number(point, "latency_ms.p999"), 60000, 600);
    assert_true(isnan(js_number(point, "ops.stat.latency_ms.mean")));
}

static char *failed_rules(const uint64_t credited_of_1000[4], double slowest, uint64_t errors)
{
    const struct workload workload = ai_image();
    AUTO_FREE struct tally *tally = tally_new(4);
    for (int c = 0; c < 4; c++)
        tally->components[c] =
            (struct component_tally){.due = 1000, .credited = credited_of_1000[c]};
    tally->slowest_fraction = slowest;
    tally->errors = errors;
    AUTO_JSON json_object *rules = rules_judge(tally, &workload);
    AUTO_STRINGS struct strings names = {0};
    JS_EACH(rule, rules)
        if (!js_flag(rule, "met"))
            strings_add(&names, js_text(rule, "rule"));
    return strings_join(&names, " ");
}

TEST(each_rule_fails_just_past_its_limit)
{
    static const struct {
        uint64_t credited[4];
        double slowest;
        uint64_t errors;
        const char *failed;
    } cases[] = {
        {{950, 950, 950, 950}, 0.75, 0, ""},
        {{950, 950, 950, 949}, 0.75, 0, "overall-rate"},
        {{1000, 1000, 1000, 950}, 0.749, 0, "stream-rate"},
        {{1000, 1000, 1000, 949}, 0.9, 0, "balance"},
        {{1000, 1000, 1000, 1000}, 1, 1, "errors"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *failed = failed_rules(cases[i].credited, cases[i].slowest, cases[i].errors);
        assert_string_equal(failed, cases[i].failed);
    }
}

TEST(csv_text_is_never_a_formula)
{
    AUTO_JSON json_object *rows = js_new_array();
    json_object *row = js_append(rows, js_new_object());
    js_set_text(row, "a", "=SUM(\"x\",1)");
    js_set_number(row, "b", -1.5);
    js_set_text(row, "d", "caf\xe9\n");
    AUTO_FREE char *csv = csv_of_rows(
        rows,
        (struct csv_column[]){{"a", NULL}, {"b", NULL}, {"c", NULL}, {"d", NULL}, {NULL, NULL}});
    assert_string_equal(csv, "a,b,c,d\n\"'=SUM(\"\"x\"\",1)\",-1.5,,caf\uFFFD \n");
}

static json_object *counters(const uint64_t op_ms[3], uint64_t ops)
{
    json_object *samples = js_new_array();
    for (int i = 0; i < 3; i++) {
        json_object *sample = js_append(samples, js_new_object());
        js_set_textf(sample, "name", "nvme%d", i);
        js_set_text(sample, "array", "md0");
        js_set_count(sample, "ops", ops);
        js_set_count(sample, "read_bytes", ops * MIB);
        js_set_count(sample, "op_ms", op_ms[i]);
    }
    return samples;
}

TEST(a_lagging_member_is_named)
{
    AUTO_JSON json_object *before = counters((uint64_t[]){UINT32_MAX - 99, 0, 0}, 0);
    AUTO_JSON json_object *after = counters((uint64_t[]){900, 4000, 1100}, 1000);
    AUTO_JSON json_object *record = record_new("run");
    json_object *drives = js_set(add_point(js_get(record, "points"), 1, 1, 1, true), "devices",
                                 drive_figures(before, after, 10));
    assert_near(js_number(js_at(drives, 0), "latency_ms"), 1, 1e-9);
    assert_near(js_number(js_at(drives, 0), "bytes_per_s"), 100 * MIB, 1e-3);
    record_update(record, "complete");
    assert_int_equal(js_length(js_get(record, "warnings")), 1);
    assert_contains(js_text(js_at(js_get(record, "warnings"), 0), ""),
                    "nvme1 lagged the other members of md0: 4.000 ms");
}

RUN_TESTS(T(a_lagging_member_is_named), T(the_formula_gives_the_published_response_times),
          T(the_score_ends_below_the_first_invalid_point),
          T(a_full_ladder_conforms_and_each_departure_is_listed),
          T(percentiles_are_within_one_percent), T(counters_hold_at_great_rates_and_latencies),
          T(each_rule_fails_just_past_its_limit), T(csv_text_is_never_a_formula))
