#include "tests/unit/unit.h"

#include "config/limits.h"
#include "engine/sizing/bisect.h"
#include "workloads/random.h"

struct storage {
    double probe_limit, sustained_limit;
    double noise;
    uint64_t random;
};

struct trace {
    uint32_t answer, probes, confirmations, last_confirmed;
};

static struct trace search_from(struct storage storage, struct bisect bisect)
{
    struct trace trace = {0};
    while (bisect.move != BISECT_DONE) {
        assert_in_range(bisect.load, 1, bisect.cap);
        const bool probing = bisect.move == BISECT_PROBE;
        const double luck =
            1 + storage.noise * ((double)random_below(&storage.random, 2001) / 1000 - 1);
        const double limit = luck * (probing ? storage.probe_limit : storage.sustained_limit);
        trace.probes += probing;
        trace.confirmations += !probing;
        if (!probing && bisect.load <= limit)
            trace.last_confirmed = bisect.load;
        bisect_learn(&bisect, bisect.load <= limit, fmin(1, limit / bisect.load));
    }
    trace.answer = bisect.load;
    assert_int_equal(trace.answer, trace.last_confirmed);
    return trace;
}

static struct trace search(struct storage storage, uint32_t cap)
{
    return search_from(storage, bisect_new(cap));
}

static double budget(double limit)
{
    return 2 * log2(limit + 1) + 4;
}

TEST(every_limit_is_found_within_the_budget)
{
    for (uint32_t limit = 0; limit <= 5000; limit++) {
        const struct trace trace = search((struct storage){limit, limit, 0, 0}, MAX_JOBS);
        assert_int_equal(trace.answer, limit);
        assert_true(trace.probes + trace.confirmations <= budget(limit));
    }
}

TEST(no_guess_changes_the_answer_and_a_good_one_saves_probes)
{
    static const double errors[] = {0.01, 0.3, 0.85, 1, 1.2, 3, 100};
    for (uint32_t limit = 0; limit <= 600; limit++) {
        const struct storage storage = {limit, limit, 0, 0};
        EACH_IN_ARRAY(error, errors) {
            const uint32_t guess = (uint32_t)fmax(1, *error * MAX(limit, 1u));
            const struct trace trace = search_from(storage, bisect_new_near(MAX_JOBS, guess));
            assert_int_equal(trace.answer, limit);
            if (*error == 0.85 && limit >= 8)
                assert_true(trace.probes < search(storage, MAX_JOBS).probes);
        }
    }
}

TEST(noisy_storage_gets_an_answer_that_was_valid)
{
    static const double limits[] = {37, 64, 5000};
    for (uint64_t seed = 0; seed < 3000; seed++) {
        const double limit = limits[seed % 3];
        const struct trace trace = search((struct storage){limit, limit, 0.1, seed}, MAX_JOBS);
        assert_true(trace.probes <= budget(limit) && trace.confirmations <= 5);
        assert_near(trace.answer, limit, 0.35 * limit);
    }
}

TEST(a_load_that_only_short_probes_sustain_is_stepped_down)
{
    const struct trace trace = search((struct storage){100, 60, 0, 0}, MAX_JOBS);
    assert_in_range(trace.answer, 55, 60);
    assert_in_range(trace.confirmations, 2, 3);
    assert_int_equal(search((struct storage){9, 0, 0, 0}, MAX_JOBS).answer, 0);
}

TEST(one_hiccup_does_not_decide_the_answer)
{
    for (uint32_t hiccup = 0; hiccup < 12; hiccup++) {
        struct bisect bisect = bisect_new(MAX_JOBS);
        for (uint32_t probe = 0; bisect.move == BISECT_PROBE; probe++)
            bisect_learn(&bisect, bisect.load <= 37 && probe != hiccup, 0.5);
        assert_in_range(bisect.load, 32, 37);
    }
}

TEST(the_cap_is_tried_and_never_passed)
{
    for (uint32_t cap = 1; cap < 70; cap++)
        assert_int_equal(search((struct storage){5000, 5000, 0, 0}, cap).answer, cap);
}

RUN_TESTS(T(every_limit_is_found_within_the_budget),
          T(no_guess_changes_the_answer_and_a_good_one_saves_probes),
          T(noisy_storage_gets_an_answer_that_was_valid),
          T(a_load_that_only_short_probes_sustain_is_stepped_down),
          T(one_hiccup_does_not_decide_the_answer), T(the_cap_is_tried_and_never_passed))
