/* How a pool's threads serve many streams, in virtual time. */
#include "tests/unit/unit.h"

#include "engine/load/idle_list.h"
#include "tests/unit/simulation.h"

/* The most that an op may start late for the sake of sharing a wake-up. */
#define SLACK_MS (2.0 * WATCH_SPACING_NS / NS_PER_MS)

static bool is_within(uint64_t from_ms, uint64_t to_ms)
{
    const uint64_t ms = (simulation.now_ns - simulation.window.start_ns) / NS_PER_MS;
    return ms >= from_ms && ms < to_ms;
}

static uint64_t fifty_ms(const struct io_request *request)
{
    (void)request;
    return 50 * NS_PER_MS;
}

TEST(the_pool_grows_to_the_ops_in_flight_and_no_further)
{ /* 400 ops/s of 50 ms each are 20 in flight. */
    AUTO(point) point = simulate(
        &(struct scenario){workload_of(READERS("C", 40, 10)), 0, 10, .service_ns = fifty_ms});
    assert_true(point.valid);
    assert_in_range(point.generator.threads, 20, 24);
    assert_false(point.generator.out_of_threads);
    assert_near(point.latency_ms.max, 50, 1e-9);
    assert_near(point.from_schedule_ms.max, 50, SLACK_MS);
}

TEST(a_cap_on_threads_is_reported_and_not_blamed_on_the_storage)
{
    AUTO(point) point = simulate(
        &(struct scenario){workload_of(READERS("C", 40, 10)), 1, 10, fifty_ms, .max_threads = 5});
    assert_int_equal(point.generator.threads, 5);
    assert_true(point.generator.out_of_threads);
    assert_near(point.ops_per_s, 100, 1);
    assert_near(point.latency_ms.max, 50, 1e-9);
    assert_int_equal(point.limited_by, LIMIT_GENERATOR);
}

static uint64_t usual_ns;

static uint64_t stall_many(const struct io_request *request)
{
    return strstr(request->path, "STUCK") && is_within(2000, 2100) ? 3 * NS_PER_S : usual_ns;
}

/* Quick ops are served in a row by one thread, and slow ones are not, so both are tried. */
TEST(many_stalls_at_once_hold_up_no_other_stream)
{
    static const uint64_t usual[] = {2 * NS_PER_US, 200 * NS_PER_US};
    EACH_IN_ARRAY(item, usual) {
        usual_ns = *item;
        AUTO(point) point = simulate(
            &(struct scenario){workload_of(READERS("STUCK", 12, 100) READERS("FREE", 2, 500)), 1, 8,
                               .service_ns = stall_many});
        const struct op_figures *free_streams = &point.components.items[1].all;
        assert_near(point.components.items[0].all.latency_ms.max, 3000, 1e-9);
        assert_in_range(free_streams->count, 7999, 8001);
        assert_near(free_streams->latency_ms.max, (double)usual_ns / 1e6, 1e-9);
        /* At worst each of the twelve is taken for quick, and is found out one watch later. */
        assert_near(free_streams->from_schedule_ms.max, 0, SLACK_MS + 12 * SLACK_MS / 2);
    }
}

static uint64_t threads_seen[2];

static uint64_t stall_and_count(const struct io_request *request)
{
    (void)request;
    if (is_within(3000, 3100) || is_within(9000, 9100)) {
        uint64_t living = 0;
        for (size_t i = 0; i < simulation.actor_count; i++)
            living += !simulation.actors[i].has_ended;
        threads_seen[is_within(9000, 9100)] = living;
    }
    return is_within(1000, 1100) ? NS_PER_S : 100 * NS_PER_US;
}

TEST(the_threads_that_a_stall_needed_end_after_it)
{
    AUTO(point) point = simulate(&(struct scenario){workload_of(READERS("C", 60, 20)), 1, 10,
                                                    .service_ns = stall_and_count});
    assert_int_equal(point.generator.threads, 60);
    assert_int_equal(threads_seen[0], 60);
    assert_in_range(threads_seen[1], 3, 8);
    assert_int_equal(point.never_issued, 0);
}

static uint64_t two_us(const struct io_request *request)
{
    (void)request;
    return 2 * NS_PER_US;
}

TEST(quick_ops_need_few_threads)
{
    AUTO(point) point = simulate(
        &(struct scenario){workload_of(READERS("C", 200, 100)), 1, 2, .service_ns = two_us});
    assert_true(point.valid);
    assert_in_range(point.generator.threads, 3, 4);
    assert_near(point.from_schedule_ms.max, 0, SLACK_MS);
}

static uint64_t stall_when_busy(const struct io_request *request)
{
    return strstr(request->path, "STUCK") && is_within(500, 510) ? NS_PER_S : 9 * NS_PER_US;
}

/* The two streams of BUSY leave the thread no pause, so the watch comes seldom. */
TEST(a_stall_in_a_long_row_of_quick_ops_is_found_within_a_millisecond_or_so)
{
    struct scenario scenario = {
        workload_of(READERS("STUCK", 1, 100) READERS("FREE", 4, 1000) READERS("BUSY", 2, 1)), 0, 1,
        .service_ns = stall_when_busy};
    scenario.workload.components[2].ops_per_ks = 0;
    AUTO(point) point = simulate(&scenario);
    assert_near(point.components.items[0].all.latency_ms.max, 1000, 1e-9);
    assert_near(point.components.items[1].all.from_schedule_ms.max, 0, 1 + 2 * SLACK_MS);
}

static uint64_t ten_minutes(const struct io_request *request)
{
    (void)request;
    return 600 * NS_PER_S;
}

/* Op by op, it would take many minutes. */
TEST(a_vast_backlog_is_counted_without_a_step_for_each_op)
{
    struct scenario scenario = {workload_of(READERS("C", 100, 1000000)), 0, 1000,
                                .service_ns = ten_minutes};
    AUTO(point) point = simulate(&scenario);
    assert_int_equal(point.never_issued, UINT64_C(100000000000) - 200);
    assert_near(point.from_schedule_ms.mean, 500000, 1);
    assert_near(point.from_schedule_ms.p50, 500000, 10000);
}

static uint64_t two_ms(const struct io_request *request)
{
    (void)request;
    return 2 * NS_PER_MS;
}

TEST(a_slow_op_that_is_due_waits_for_one_watch_at_most)
{ /* Several fall due between two watches. */
    AUTO(point) point = simulate(
        &(struct scenario){workload_of(READERS("C", 400, 100)), 1, 1, .service_ns = two_ms});
    assert_near(point.from_schedule_ms.max, 2, SLACK_MS / 2);
}

TEST(a_closed_loop_goes_as_fast_as_the_storage)
{
    struct scenario scenario = {workload_of(READERS("C", 8, 1)), 1, 5, .service_ns = fifty_ms};
    scenario.workload.components[0].ops_per_ks = 0;
    AUTO(point) point = simulate(&scenario);
    assert_near(point.ops_per_s, 8 * 20, 0);
    assert_true(point.valid && isnan(point.requested_ops_per_s));
    assert_int_equal(point.never_issued, 0);
}

/* 20 us a call, and 1 GB/s. */
static uint64_t by_size(const struct io_request *request)
{
    return 20 * NS_PER_US + request->size_bytes;
}

TEST(the_quick_ladder_gets_the_published_rates_at_every_point)
{
    for (uint32_t load = 1; load <= 3; load++) {
        AUTO(point) point = simulate(&(struct scenario){ai_image(), 2, 8, by_size, .jobs = load});
        assert_true(point.valid);
        assert_near(point.ops_per_s / load, 435, 1);
        assert_near(point.bytes_per_s / load / 1024, 97792,
                    2000); /* the window cuts a deck short */

        assert_near(point_op(&point, "stat")->latency_ms.mean, 0.02, 1e-9);
        EACH(component, point.components)
            assert_near(component->all.ops_per_s, component->requested_ops_per_s, 0.2 * load);
    }
}

TEST(the_same_scenario_gives_the_same_point)
{
    const struct scenario scenario = {ai_image(), 1, 3, by_size, .jobs = 2};
    AUTO(point) first = simulate(&scenario);
    AUTO(point) second = simulate(&scenario);
    assert_true(fields_equal(&point_fields, &first, &second));
}

RUN_TESTS(T(the_pool_grows_to_the_ops_in_flight_and_no_further),
          T(a_cap_on_threads_is_reported_and_not_blamed_on_the_storage),
          T(many_stalls_at_once_hold_up_no_other_stream), T(quick_ops_need_few_threads),
          T(the_threads_that_a_stall_needed_end_after_it),
          T(a_stall_in_a_long_row_of_quick_ops_is_found_within_a_millisecond_or_so),
          T(a_vast_backlog_is_counted_without_a_step_for_each_op),
          T(a_slow_op_that_is_due_waits_for_one_watch_at_most),
          T(a_closed_loop_goes_as_fast_as_the_storage),
          T(the_quick_ladder_gets_the_published_rates_at_every_point),
          T(the_same_scenario_gives_the_same_point))
