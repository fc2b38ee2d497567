#include "tests/unit/unit.h"

#include "reports/formats/csv.h"
#include "reports/measure/measurement.h"
#include "workloads/stored.h"

static double response_of(const double (*rows)[2], size_t count)
{
    AUTO_FREE struct points points = {0};
    for (size_t i = 0; i < count; i++)
        add_point(&points, i + 1, rows[i][0], rows[i][1], true);
    return score_overall_response_ms(points);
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
    AUTO_FREE struct points points = {0};
    add_point(&points, 1, 1, 100, true);
    add_point(&points, 2, 3, 200, true);
    const struct score open_ended = score_of_ladder(points, LIMIT_LADDER_END);
    assert_true(open_ended.at_least);
    assert_int_equal(open_ended.stopped_by, LIMIT_LADDER_END);
    add_point(&points, 3, 50, 210, false);
    add_point(&points, 4, 9, 400, true);
    const struct score score = score_of_ladder(points, LIMIT_LADDER_END);
    assert_int_equal(score.load, 2);
    assert_near(score.overall_response_time_ms, 2, 1e-9);
    assert_false(score.at_least);
    points.items[0].valid = false;
    assert_int_equal(score_of_ladder(points, LIMIT_LADDER_END).load, 0);
}

TEST(a_full_ladder_conforms_and_each_departure_is_listed)
{
    const struct workload workload = ai_image();
    AUTO_RECORD struct record *record = record_new(KIND_RUN);
    AUTO_FREE struct points points = {0};
    js_set(record->tree, "workload", workload_to_json(&workload));
    js_set_text(record->tree, "io", "buffered");
    json_object *settings = js_set(record->tree, "settings", js_new_object());
    js_set_number(settings, "warmup_s", 300);
    js_set_number(settings, "runtime_s", 300);
    for (uint64_t load = 5; load <= 50; load += 5)
        add_point(&points, load, 1, 435.0 * (double)load, true);
    put_points(record, points, RECORD_COMPLETE);
    assert_true(js_flag(record->tree, "conforming"));
    add_point(&points, 56, 1, 435 * 56, true);
    js_set_number(settings, "warmup_s", 299);
    put_points(record, points, RECORD_INTERRUPTED);
    assert_false(js_flag(record->tree, "conforming"));
    assert_int_equal(js_length(js_get(record->tree, "deviations")), 3);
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
        assert_near(histogram_summary(histogram).mean / unit_ms, 5000.5, 1e-6);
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
    AUTO(point) point = point_from_measurement(&(struct measurement){.workload = &workload,
                                                                     .tally = tally,
                                                                     .seconds = seconds,
                                                                     .load = 1000,
                                                                     .window_s = window_s});
    assert_int_equal(point.op_count, UINT64_C(1) << 34);
    assert_int_equal(point.read_bytes, UINT64_C(1) << 55);
    assert_near(point.bytes_per_s, 100e9, 1);
    assert_near(point.latency_ms.mean, 60000, 1e-6);
    assert_near(point.latency_ms.p999, 60000, 600);
    assert_true(isnan(point_op(&point, "stat")->latency_ms.mean));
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
    AUTO(point) point = {0};
    rules_judge(&(struct measurement){.workload = &workload, .tally = tally}, &point.rules);
    AUTO(strings) names = {0};
    EACH(rule, point.rules)
        if (!rule->met)
            strings_add(&names, rule->rule);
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
    EACH_IN_ARRAY(row, cases) {
        AUTO_FREE char *failed = failed_rules(row->credited, row->slowest, row->errors);
        assert_string_equal(failed, row->failed);
    }
}

TEST(csv_text_is_never_a_formula)
{
    AUTO_JSON json_object *rows = js_new_array();
    json_object *row = js_append(rows, js_new_object());
    js_set_text(row, "a", "=SUM(\"x\",1)");
    js_set_number(row, "b", -1.5);
    js_set_text(row, "d", "caf\xe9\n");
    AUTO_FREE char *csv = csv_of_rows(rows, "a b c d");
    assert_string_equal(csv, "a,b,c,d\n\"'=SUM(\"\"x\"\",1)\",-1.5,,caf\uFFFD \n");
}

static struct drive_samples counters(const uint64_t op_ms[3], uint64_t ops)
{
    static const char *const names[] = {"nvme0", "nvme1", "nvme2"};
    struct drive_samples samples = {0};
    for (int i = 0; i < 3; i++)
        *APPEND(samples) = (struct drive_sample){names[i], "md0", .reads = ops,
                                                 .read_bytes = ops * MIB, .op_ms = op_ms[i]};
    return samples;
}

TEST(a_lagging_member_is_named)
{
    AUTO_FREE struct drive_samples before = counters((uint64_t[]){UINT32_MAX - 99, 0, 0}, 0);
    AUTO_FREE struct drive_samples after = counters((uint64_t[]){900, 4000, 1100}, 1000);
    AUTO_RECORD struct record *record = record_new(KIND_RUN);
    AUTO_FREE struct points points = {0};
    AUTO(drives) drives = add_point(&points, 1, 1, 1, true)->devices =
        drives_between(before, after, 10);
    assert_near(drives.items[0].latency_ms, 1, 1e-9);
    assert_near(drives.items[0].bytes_per_s, 100 * MIB, 1e-3);
    put_points(record, points, RECORD_COMPLETE);
    assert_int_equal(record->warnings.sentences.count, 1);
    assert_mentions(warning_with(&record->warnings, "lagging-drive"), "nvme1|md0|4.000 ms");
}

TEST(arrays_of_one_name_on_two_hosts_are_not_one_array)
{
    const struct drive first = {.client = "a", .name = "sda", .array = "md0"};
    const struct drive second = {.client = "a", .name = "sdb", .array = "md0"};
    const struct drive elsewhere = {.client = "b", .name = "sdb", .array = "md0"};
    assert_true(drives_are_peers(&first, &second));
    assert_false(drives_are_peers(&first, &elsewhere));
}

RUN_TESTS(T(a_lagging_member_is_named), T(arrays_of_one_name_on_two_hosts_are_not_one_array),
          T(the_formula_gives_the_published_response_times),
          T(the_score_ends_below_the_first_invalid_point),
          T(a_full_ladder_conforms_and_each_departure_is_listed),
          T(percentiles_are_within_one_percent), T(counters_hold_at_great_rates_and_latencies),
          T(each_rule_fails_just_past_its_limit), T(csv_text_is_never_a_formula))
