#include "tests/unit/unit.h"

#include "config/limits.h"
#include "engine/sizing/ladder_plan.h"

TEST(a_ladder_has_the_fewest_points_that_come_nearest_to_the_load)
{
    static const struct {
        uint32_t load, step, points;
    } ladders[] = {
        {.load = 1, .step = 1, .points = 1},   {.load = 9, .step = 1, .points = 9},
        {.load = 19, .step = 1, .points = 19}, {.load = 20, .step = 2, .points = 10},
        {.load = 37, .step = 3, .points = 12}, {.load = 75, .step = 5, .points = 15},
    };
    EACH_IN_ARRAY(ladder, ladders) {
        const struct ladder_steps steps = ladder_plan_steps(ladder->load);
        assert_int_equal(steps.step, ladder->step);
        assert_int_equal(steps.points, ladder->points);
    }
}

TEST(every_ladder_conforms_and_ends_within_five_percent_below_its_load)
{
    for (uint32_t load = 10; load <= MAX_JOBS; load++) {
        const struct ladder_steps steps = ladder_plan_steps(load);
        assert_in_range(steps.points, 10, 19);
        assert_in_range(100 * steps.step * steps.points, 95 * load, 100 * load);
    }
}

RUN_TESTS(T(a_ladder_has_the_fewest_points_that_come_nearest_to_the_load),
          T(every_ladder_conforms_and_ends_within_five_percent_below_its_load))
