/* The gate of a history, on simulated nights. With RATES=1, it prints the table in docs/history.md.
 */
#include "tests/unit/made_up_run.h"

#include "reports/history/trend.h"

#define SERIES 1000

struct site {
    int earlier;       /* nights */
    double scatter;    /* of the logarithm of the response time */
    double regression; /* in percent, on the last night */
    double bad_chance; /* that an earlier night is three times as slow */
};

struct tally_of_gates {
    int passed, failed, undecided;
};

static void add_night(struct records *series, double ms, uint64_t highest_held)
{
    struct points points = {0};
    for (uint64_t load = 1; load <= 3; load++)
        add_point(&points, load, ms, 435 * (double)load, load <= highest_held);
    add_made_up_run(series, "nightly", points, RECORD_COMPLETE, (time_t)series->count * 86400);
}

static enum exit_status gate(struct records series, double limit_percent)
{
    AUTO(trend) trend = trend_of(series, (struct question){.metric = FIGURE_RESPONSE_TIME});
    struct error why = {0};
    return trends_pass_gate((struct trends){&trend, 1}, limit_percent, &why) ? STATUS_OK
                                                                             : why.status;
}

static struct tally_of_gates simulate(struct site site, double limit_percent)
{
    uint64_t random = 26;
    struct tally_of_gates tally = {0};
    for (int i = 0; i < trials_of(SERIES); i++) {
        AUTO(records) series = {0};
        for (int night = 0; night < site.earlier; night++) {
            const double factor = uniform(&random) < site.bad_chance ? 3 : 1;
            add_night(&series, factor * exp(site.scatter * normal(&random)), 3);
        }
        add_night(&series, (1 + site.regression / 100) * exp(site.scatter * normal(&random)), 3);
        const enum exit_status status = gate(series, limit_percent);
        tally.passed += status == STATUS_OK;
        tally.failed += status == STATUS_INVALID;
        tally.undecided += status == STATUS_UNDECIDED;
    }
    if (getenv("RATES"))
        printf("# %2d nights, scatter %2.0f%%, bad %2.0f%%, %+3.0f%%, limit %2.0f%%: %4d passed, "
               "%4d undecided, %4d failed\n",
               site.earlier, 100 * site.scatter, 100 * site.bad_chance, site.regression,
               limit_percent, tally.passed, tally.undecided, tally.failed);
    return tally;
}

/* A limit of 0 is the hardest case, where 2.5% are due to chance. */
TEST(an_unchanged_night_is_seldom_failed)
{
    static const int nights[] = {3, 5, 10, 20};
    EACH_IN_ARRAY(earlier, nights) {
        assert_trials_in_range(simulate((struct site){*earlier, 0.05, 0, 0}, 0).failed, SERIES, 0,
                               50);
        assert_trials_in_range(simulate((struct site){*earlier, 0.05, 0, 0.1}, 10).failed, SERIES,
                               0, 6);
    }
    assert_trials_in_range(simulate((struct site){10, 0.02, 0, 0.1}, 10).passed, SERIES, 950,
                           SERIES);
}

TEST(a_planted_regression_is_failed_whatever_bad_nights_came_before)
{
    assert_trials_in_range(simulate((struct site){10, 0.02, 20, 0}, 10).failed, SERIES, 920,
                           SERIES);
    assert_trials_in_range(simulate((struct site){10, 0.02, 20, 0.1}, 10).failed, SERIES, 900,
                           SERIES);
    assert_trials_in_range(simulate((struct site){10, 0.05, 40, 0.1}, 10).failed, SERIES, 900,
                           SERIES);
}

TEST(a_regression_past_the_limit_seldom_passes)
{
    static const double scatters[] = {0.02, 0.05};
    static const double regressions[] = {0, 10, 20, 30, 40};
    EACH_IN_ARRAY(scatter, scatters) {
        EACH_IN_ARRAY(regression, regressions) {
            const struct tally_of_gates tally =
                simulate((struct site){10, *scatter, *regression, 0.1}, 10);
            if (*regression >= 10)
                assert_trials_in_range(tally.passed, SERIES, 0, 50);
        }
    }
}

/* Each letter is a night: n is normal, s slow, f fast, and l has a low score. */
static enum exit_status gate_after(const char *nights)
{
    AUTO(records) series = {0};
    for (const char *night = nights; *night; night++) {
        const double ms = 1 + 0.004 * (double)(series.count % 3);
        add_night(&series, ms * (*night == 's' ? 2 : 1) / (*night == 'f' ? 2 : 1),
                  *night == 'l' ? 2 : 3);
    }
    return gate(series, 10);
}

TEST(odd_nights_neither_hide_a_regression_nor_fail_a_sound_night)
{
    assert_int_equal(gate_after("nnn"), STATUS_UNDECIDED);
    assert_int_equal(gate_after("nnnn"), STATUS_OK);
    assert_int_equal(gate_after("nsnns"), STATUS_INVALID);
    assert_int_equal(gate_after("nnnfn"), STATUS_OK);
    assert_int_equal(gate_after("nlnnl"), STATUS_INVALID);
    assert_int_equal(gate_after("nnnln"), STATUS_OK);
}

TEST(a_regression_stays_failed_until_it_is_half_of_the_nights_and_a_gain_counts_after_three)
{
    assert_int_equal(gate_after("nnnnnnssssss"), STATUS_INVALID);
    assert_int_equal(gate_after("nnnnnnllllll"), STATUS_INVALID);
    assert_int_equal(gate_after("nnnssssss"), STATUS_OK);
    assert_int_equal(gate_after("nnnnnnnnffn"), STATUS_OK);
    assert_int_equal(gate_after("nnnnnnnnfffn"), STATUS_INVALID);
}

RUN_TESTS(T(an_unchanged_night_is_seldom_failed),
          T(a_planted_regression_is_failed_whatever_bad_nights_came_before),
          T(a_regression_past_the_limit_seldom_passes),
          T(odd_nights_neither_hide_a_regression_nor_fail_a_sound_night),
          T(a_regression_stays_failed_until_it_is_half_of_the_nights_and_a_gain_counts_after_three))
