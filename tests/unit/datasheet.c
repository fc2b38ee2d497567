/* How a datasheet shares its time and sizes its parts, without any clock or storage. */
#include "tests/unit/unit.h"

#include "engine/datasheet/ending.h"

/* Plays a sheet in which each part takes `use` times its plan, or is stopped. */
static double play(double limit_s, double use, size_t *started)
{
    bool is_due[PART_COUNT];
    double left_s = limit_s;
    *started = 0;
    EACH_IN_ARRAY(due, is_due)
        *due = true;
    EACH_IN_ARRAY(turn, part_turns) {
        const struct allowance allowance = part_allowance(*turn, is_due, left_s);
        assert_true(allowance.seconds <= allowance.max_seconds);
        left_s -= fmin(use * allowance.seconds, allowance.max_seconds);
        *started += allowance.seconds > 0;
        is_due[*turn] = false;
    }
    return limit_s - left_s;
}

TEST(the_parts_keep_to_the_limit_however_they_overrun)
{
    static const double uses[] = {0.1, 1, 1.3, 1000};
    size_t started = 0;
    for (int limit_s = 30; limit_s <= 7200; limit_s += 7)
        EACH_IN_ARRAY(use, uses)
            assert_true(play(limit_s, *use, &started) <= limit_s + 1e-9);
}

TEST(the_usual_limit_is_used_and_holds_every_part)
{
    size_t started = 0;
    assert_true(play(900, 1, &started) > 850);
    assert_int_equal(started, PART_COUNT);
    play(900, 1.3, &started);
    assert_int_equal(started, PART_COUNT);
    play(30, 1, &started);
    assert_in_range(started, 3, 4);
}

static bool narrow(struct part_order *order, enum part_id id, double bytes_per_s, double seconds,
                   uint64_t space_bytes, struct error *error)
{
    *order = (struct part_order){.id = id,
                                 .workload = parts[id].workload,
                                 .time = {seconds, 1.5 * seconds},
                                 .space_bytes = space_bytes};
    const struct speeds speeds = {bytes_per_s, bytes_per_s, bytes_per_s, bytes_per_s, true};
    return part_narrow(order, speeds, &(struct mount){0}, error);
}

/* An AI_Job moves 100 MB/s, an accelerator of RETINANET 163 MB/s, and one of UNET3D 3.18 GB/s. */
TEST(a_search_starts_just_below_what_the_raw_limits_allow)
{
    struct part_order order;
    assert_true(narrow(&order, PART_AI_JOBS, 10e9, 140, 0, IGNORED));
    assert_in_range(order.first_load, 80, 90);
    assert_true(narrow(&order, PART_SMALL_FILES, 10e9, 140, 0, IGNORED));
    assert_in_range(order.first_load, 49, 55);
    assert_near(order.raw_load, 61.3, 0.5);
    assert_true(narrow(&order, PART_LARGE_FILES, 1e9, 140, 0, IGNORED));
    assert_int_equal(order.first_load, 1);
    assert_near(order.raw_load, 0.315, 0.005);
}

TEST(no_part_plans_more_than_its_space_or_than_it_can_write_in_its_time)
{
    static const double speeds[] = {2e6, 30e6, 400e6, 5e9, 100e9};
    static const uint64_t spaces[] = {20 * MIB, 300 * MIB, 3 * GIB, 100 * TIB};
    size_t fitted = 0;
    for (enum part_id id = 0; id < PART_COUNT; id++) {
        EACH_IN_ARRAY(speed, speeds) {
            EACH_IN_ARRAY(space, spaces) {
                struct part_order order;
                struct error error;
                if (!narrow(&order, id, *speed, 100, *space, &error)) {
                    assert_string_equal(error.code, "does-not-fit");
                    assert_true(*speed < 400e6 || *space < 3 * GIB ||
                                (id == PART_KV_CACHE && *speed < 5e9));
                    continue;
                }
                const double jobs = id == PART_KV_CACHE ? 1 : MAX(order.first_load, 1u);
                assert_true(order.dataset_bytes <= *space);
                assert_true(jobs * (double)order.dataset_bytes / *speed < 100);
                fitted++;
            }
        }
    }
    assert_true(fitted > 70);
}

/* A search that was stopped after these two probes. A negative load is one that failed. */
static bool answers(int first, int second, bool is_of_rate, double raw_load)
{
    struct point probes[] = {{.load = (uint64_t)abs(first), .valid = first > 0},
                             {.load = (uint64_t)abs(second), .valid = second > 0}};
    const struct record record = {.kind = KIND_SEARCH,
                                  .status = RECORD_INTERRUPTED,
                                  .lead = &(struct kind_report){.has_own_mix = is_of_rate},
                                  .probes = {probes, COUNT_OF(probes)}};
    return ending_has_answer(&record, &(struct part_order){.raw_load = raw_load});
}

TEST(a_guess_that_failed_is_no_answer)
{
    assert_false(answers(-40, -20, false, 50));
    assert_false(answers(-40, 20, false, 50));
    assert_false(answers(-1, 1, false, 50));
    assert_true(answers(-2, -1, false, 50));
    assert_false(answers(-300, -233, true, 223));
    assert_false(answers(-30, -5, true, NAN));
    assert_true(answers(-8, -5, true, 11));
}

RUN_TESTS(T(a_guess_that_failed_is_no_answer), T(the_parts_keep_to_the_limit_however_they_overrun),
          T(the_usual_limit_is_used_and_holds_every_part),
          T(a_search_starts_just_below_what_the_raw_limits_allow),
          T(no_part_plans_more_than_its_space_or_than_it_can_write_in_its_time))
