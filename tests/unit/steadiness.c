/* SNIA's test of a steady state, and the automatic warm-up that rests on it. */
#include "engine/run/settling.h"
#include "tests/unit/unit.h"

#define OF_ROUNDS(...)                                                                             \
    steadiness_of_rounds(                                                                          \
        (struct numbers){(double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__}))})

TEST(the_range_may_be_a_fifth_of_the_mean)
{
    const struct steadiness at_limit = OF_ROUNDS(100, 110, 90, 100, 100);
    assert_true(at_limit.reached);
    assert_near(at_limit.range_percent, 20, 1e-9);
    assert_near(at_limit.slope_percent, -4, 1e-9);
    assert_false(OF_ROUNDS(100, 111, 89, 100, 100).reached);
}

TEST(the_fitted_line_may_move_by_a_tenth_either_way)
{
    assert_true(OF_ROUNDS(96, 98, 100, 102, 104).reached);
    const struct steadiness rising = OF_ROUNDS(94, 97, 100, 103, 106);
    assert_false(rising.reached);
    assert_near(rising.range_percent, 12, 1e-9);
    assert_near(rising.slope_percent, 12, 1e-9);
    assert_false(OF_ROUNDS(106, 103, 100, 97, 94).reached);
}

TEST(only_the_last_five_rounds_count)
{
    assert_true(OF_ROUNDS(900, 300, 100, 100, 100, 100, 100).reached);
    assert_false(OF_ROUNDS(100, 100, 100, 100, 100, 300).reached);
    assert_false(steadiness_is_known(OF_ROUNDS(100, 100, 100, 100)));
    assert_false(steadiness_is_known(OF_ROUNDS(100, 100, NAN, 100, 100)));
    assert_false(OF_ROUNDS(0, 0, 0, 0, 0).reached);
}

TEST(a_stall_through_a_round_is_unsteady_and_an_idle_round_says_nothing)
{
    struct series timeline = {.step_s = 1,
                              .ops_per_s = {(double[]){100, 100, 100, 100, 0}, 5},
                              .mean_ms = {(double[]){1, 1, 1, 1, NAN}, 5}};
    const struct steadiness stalled = steadiness_of_window(&timeline, 1500);
    assert_true(steadiness_is_known(stalled));
    assert_false(stalled.reached);
    assert_false(steadiness_is_known(steadiness_of_window(&timeline, 2)));
}

TEST(seconds_of_a_checkpoint_are_left_out)
{
    struct series timeline = {.step_s = 1,
                              .ops_per_s = {(double[]){100, 100, 100, 100, 100, 100}, 6},
                              .mean_ms = {(double[]){1, 1, 9, 1, 1, 1}, 6}};
    assert_false(steadiness_of_window(&timeline, 9).reached);
    timeline.halted_percent = (struct numbers){(double[]){0, 0, 60, 0, 0, 0}, 6};
    assert_true(steadiness_of_window(&timeline, 9).reached);
}

static struct settling warm_up(uint64_t round_s, double (*latency_ms)(uint64_t second))
{
    struct settling settling = {.round_s = round_s};
    for (uint64_t second = 0; second < 1000; second++)
        settling_add_second(&settling, &(struct second_tally){
                                           .ops = 100, .sum_ns = 100 * 1e6 * latency_ms(second)});
    return settling;
}

static double slow_for_20_s(uint64_t second)
{
    return second < 20 ? 20 - (double)second / 2 : 1;
}

static double swinging(uint64_t second)
{
    return second / 4 % 2 ? 1 : 2;
}

TEST(a_warm_up_ends_five_rounds_after_the_latency_has_settled)
{
    const struct settling settling = warm_up(4, slow_for_20_s);
    assert_true(settling.is_over && settling.steadiness.reached);
    assert_int_equal(settling.seconds, 40);
}

TEST(a_warm_up_gives_up_after_25_rounds)
{
    const struct settling settling = warm_up(4, swinging);
    assert_true(settling.is_over);
    assert_false(settling.steadiness.reached);
    assert_int_equal(settling.seconds, 100);
}

RUN_TESTS(T(the_range_may_be_a_fifth_of_the_mean),
          T(the_fitted_line_may_move_by_a_tenth_either_way), T(only_the_last_five_rounds_count),
          T(a_stall_through_a_round_is_unsteady_and_an_idle_round_says_nothing),
          T(seconds_of_a_checkpoint_are_left_out),
          T(a_warm_up_ends_five_rounds_after_the_latency_has_settled),
          T(a_warm_up_gives_up_after_25_rounds))
