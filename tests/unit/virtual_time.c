/* How one stream's ops are timed and counted, in virtual time. */
#include "tests/unit/unit.h"

#include "tests/unit/simulation.h"

static uint64_t (*service_at)(uint64_t now_ns);

static uint64_t serve(const struct io_request *request)
{
    (void)request;
    return service_at(simulation.now_ns);
}

static struct point one_stream(const char *component, uint64_t warmup_s, uint64_t runtime_s,
                               uint64_t (*service)(uint64_t))
{
    service_at = service;
    return simulate(
        &(struct scenario){workload_of(component), warmup_s, runtime_s, .service_ns = serve});
}

static uint64_t slower_than(struct buckets buckets, uint64_t ns)
{
    uint64_t count = 0;
    for (size_t i = 0; i < buckets.counts.count; i++)
        count += buckets.lower_ns.items[i] > ns ? buckets.counts.items[i] : 0;
    return count;
}

static uint64_t brisk(uint64_t now_ns)
{
    (void)now_ns;
    return 100 * NS_PER_US;
}

static uint64_t stall_once(uint64_t now_ns, uint64_t at_ns, uint64_t for_ns)
{
    return now_ns >= at_ns && now_ns < at_ns + 10 * NS_PER_MS ? for_ns : brisk(now_ns);
}

TEST(no_drift_over_a_day)
{
    /* A third of a second is no whole number of nanoseconds. */
    AUTO(point) point = one_stream(READERS("C", 1, 3), 0, 86400, brisk);
    assert_int_equal(point.op_count, 3 * 86400);
    assert_near(point.from_schedule_ms.max, 0.1, 1e-9);
    const struct pacer pacer = {ORIGIN_NS, 3000};
    assert_int_equal(pacer_due_ns(&pacer, UINT64_C(3) * 86400 * 365),
                     ORIGIN_NS + NS_PER_S * 86400 * 365);
}

static uint64_t stall_in_the_middle(uint64_t now_ns)
{
    return stall_once(now_ns, simulation.window.start_ns + 4 * NS_PER_S, NS_PER_S);
}

TEST(a_stall_is_one_slow_latency_and_a_hundred_from_schedule)
{
    AUTO(point) point = one_stream(READERS("C", 1, 100), 2, 10, stall_in_the_middle);
    assert_int_equal(slower_than(point.histograms.latency, 5 * NS_PER_MS), 1);
    assert_in_range(slower_than(point.histograms.from_schedule, 5 * NS_PER_MS), 99, 102);
    assert_int_equal(point.op_count, 1000);
    assert_near(point.latency_ms.max, 1000, 1e-9);
    assert_true(point.valid);
    assert_true(point_is_unsteady(&point));
}

static uint64_t twenty_ms(uint64_t now_ns)
{
    (void)now_ns;
    return 20 * NS_PER_MS;
}

TEST(slow_service_halves_the_rate_and_blames_the_storage)
{
    AUTO(point) point = one_stream(READERS("C", 1, 100), 2, 10, twenty_ms);
    assert_near(point.ops_per_s, 50, 0);
    assert_near(point.latency_ms.mean, 20, 1e-9);
    assert_false(point.valid);
    assert_int_equal(point.failed_rules.count, 2);
    assert_string_equal(point.failed_rules.items[0].rule, "overall-rate");
    assert_near(point.failed_rules.items[0].observed, 50.1, 1e-9);
    assert_string_equal(point.failed_rules.items[1].rule, "stream-rate");
    assert_int_equal(point.limited_by, LIMIT_STORAGE);
    assert_int_equal(point.never_issued, 500);
}

TEST(a_slow_generator_is_blamed)
{
    service_at = brisk;
    AUTO(point) point = simulate(&(struct scenario){workload_of(READERS("C", 1, 100)), 0, 10, serve,
                                                    .clock_cost_ns = 10 * NS_PER_MS});
    assert_false(point.valid);
    assert_int_equal(point.limited_by, LIMIT_GENERATOR);
}

static uint64_t end_on_the_next_second(uint64_t now_ns)
{
    return NS_PER_S - now_ns % NS_PER_S;
}

TEST(an_op_on_the_edge_counts_once)
{
    /* Ops complete exactly on the start, which is inside, and exactly on the end, which is not. */
    AUTO(point) point = one_stream(READERS("C", 1, 1), 1, 3, end_on_the_next_second);
    assert_int_equal(simulation.performed, 4);
    assert_int_equal(point.op_count, 3);
    assert_int_equal(slower_than(point.histograms.latency, 0), 3);
    assert_true(point.valid);
}

TEST(one_op_a_second_does_not_fail_by_rounding)
{
    AUTO(point) point = one_stream(READERS("C", 1, 1), 0, 3, end_on_the_next_second);
    assert_int_equal(point.op_count, 2);
    assert_true(point.valid);
}

static uint64_t four_seconds(uint64_t now_ns)
{
    (void)now_ns;
    return 4 * NS_PER_S;
}

TEST(a_window_in_which_nothing_completes_is_not_valid)
{
    AUTO(point) point = one_stream(READERS("C", 1, 0.3), 0, 3, four_seconds);
    assert_int_equal(point.op_count, 0);
    assert_false(point.valid);
}

static uint64_t stall_near_the_end(uint64_t now_ns)
{
    return stall_once(now_ns, simulation.window.end_ns - 2 * NS_PER_S, 60 * NS_PER_S);
}

TEST(a_stall_in_the_last_seconds_shows)
{
    AUTO(point) point = one_stream(READERS("C", 1, 100), 2, 300, stall_near_the_end);
    assert_near(point.latency_ms.max, 60000, 1e-6);
    assert_int_equal(point.never_issued, 199);
    assert_in_range(slower_than(point.histograms.from_schedule, 5 * NS_PER_MS), 199, 200);
    assert_near(point.latency_ms.mean, (29800 * 0.1 + 60000) / 29801, 1e-6);
}

static uint64_t slow_warm_up(uint64_t now_ns)
{
    return now_ns < simulation.window.start_ns
               ? MIN(500 * NS_PER_MS, simulation.window.start_ns - now_ns - 1) +
                     (now_ns + 1 == simulation.window.start_ns)
               : brisk(now_ns);
}

TEST(a_slow_warm_up_leaves_no_trace)
{
    AUTO(point) point = one_stream(READERS("C", 1, 100), 5, 10, slow_warm_up);
    assert_in_range(point.op_count, 1000, 1001);
    assert_int_equal(slower_than(point.histograms.latency, 0), 1000);
    assert_near(point.latency_ms.max, 0.1, 1e-9);
    assert_near(point.from_schedule_ms.max, 0.1, 1e-9);
}

static uint64_t ever_slower(uint64_t now_ns)
{
    return NS_PER_MS + (now_ns - simulation.window.warmup_ns) / 20000;
}

/* The latency runs from 1 to 4 ms, so the five parts have 1.3, 1.9, 2.5, 3.1 and 3.7 ms. */
TEST(a_point_says_whether_it_was_steady)
{
    AUTO(point) slowing = one_stream(READERS("C", 1, 100), 0, 60, ever_slower);
    assert_true(point_is_unsteady(&slowing));
    assert_near(slowing.steady.range_percent, 96, 0.5);
    assert_near(slowing.steady.slope_percent, 96, 0.5);

    AUTO(point) steady = one_stream(READERS("C", 1, 100), 0, 60, brisk);
    assert_true(steady.steady.reached);
    assert_near(steady.steady.range_percent, 0, 1e-6);

    AUTO(point) too_short = one_stream(READERS("C", 1, 100), 0, 4, ever_slower);
    AUTO(point) too_few_ops = one_stream(READERS("C", 1, 1), 0, 40, ever_slower);
    assert_false(steadiness_is_known(too_short.steady));
    assert_false(steadiness_is_known(too_few_ops.steady));
}

RUN_TESTS(T(no_drift_over_a_day), T(a_stall_is_one_slow_latency_and_a_hundred_from_schedule),
          T(slow_service_halves_the_rate_and_blames_the_storage), T(a_slow_generator_is_blamed),
          T(an_op_on_the_edge_counts_once), T(one_op_a_second_does_not_fail_by_rounding),
          T(a_stall_in_the_last_seconds_shows), T(a_window_in_which_nothing_completes_is_not_valid),
          T(a_slow_warm_up_leaves_no_trace), T(a_point_says_whether_it_was_steady))
