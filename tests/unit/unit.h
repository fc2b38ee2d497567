/* Shared by the unit tests, which run from the top of the source tree. */
#pragma once

#include <ctype.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* config/base/error.h has its own */

#include "config/base/json.h"
#include "reports/record/derive.h"
#include "workloads/loader.h"
#include "workloads/random.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);                           \
    }
#define T cmocka_unit_test

#define assert_near(value, expected, tolerance)                                                    \
    check_near(value, expected, tolerance, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
/* Messages get reworded, so a test names only their values, such as "w.xml:4|size|512". */
#define assert_mentions(text, values) check_mentions(text, values, __FILE__, __LINE__)
#define assert_refusal(error, code, values) check_refusal(error, code, values, __FILE__, __LINE__)
/* `count` is of trials_of(full) trials, and its bounds are those for the full number. */
#define assert_trials_in_range(count, full, min, max)                                              \
    check_trials(count, full, min, max, __FILE__, __LINE__)

static inline void check_near(double value, double expected, double tolerance, const char *file,
                              int line)
{
    if (!(fabs(value - expected) <= tolerance))
        _assert_true(0, label_of("%.9g is not within %g of %.9g", value, tolerance, expected).text,
                     file, line);
}

static inline void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (!text || !strstr(text, part))
        _assert_string_equal(text_or(text, "(null)"), part, file, line);
}

/* Whether a word or a number goes on across the start of `at`, as in "12" and "1.2". */
static inline bool is_inside_a_word(const char *text, const char *at)
{
    if (at == text)
        return false;
    if (isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[0]))
        return true;
    if (at[0] == '.')
        return isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]);
    return at[-1] == '.' && isdigit((unsigned char)at[0]);
}

static inline bool has_whole_value(const char *text, const char *value)
{
    for (const char *at = strstr(text, value); at; at = strstr(at + 1, value))
        if (!is_inside_a_word(text, at) && !is_inside_a_word(text, at + strlen(value)))
            return true;
    return false;
}

static inline void check_mentions(const char *text, const char *values, const char *file, int line)
{
    AUTO(strings) list = strings_of(values, "|");
    EACH(value, list)
        if (!text || !has_whole_value(text, *value))
            _assert_string_equal(text_or(text, "(null)"), *value, file, line);
}

static inline void check_refusal(const struct error *error, const char *code, const char *values,
                                 const char *file, int line)
{
    _assert_true(error->status == STATUS_REFUSED, error->message, file, line);
    _assert_string_equal(error->code, code, file, line);
    check_mentions(error->message, values, file, line);
}

/* The sentence of the warning with that code, or NULL. */
static inline const char *warning_with(const struct warning_list *warnings, const char *code)
{
    for (size_t i = 0; i < warnings->sentences.count; i++)
        if (text_equal(warning_code(warnings, i), code))
            return warnings->sentences.items[i];
    return NULL;
}

/* Sanitizers and other compilers look for other faults than a wrong rate, and need few trials. */
static inline int trials_of(int full)
{
    return getenv("FEW_TRIALS") ? full / 10 : full;
}

/* With few trials, a bound moves outwards by three standard deviations of a count at that bound. */
static inline double bound_for_trials(int full, int bound, double outwards)
{
    const int trials = trials_of(full);
    if (trials == full)
        return bound;
    const double share = (double)bound / full;
    return trials * share + outwards * 3 * sqrt(trials * share * (1 - share));
}

static inline void check_trials(int count, int full, int min, int max, const char *file, int line)
{
    const double low = floor(bound_for_trials(full, min, -1));
    const double high = ceil(bound_for_trials(full, max, 1));
    _assert_true(count >= low && count <= high,
                 label_of("%d is not within %g to %g", count, low, high).text, file, line);
}

/* Above 0, and at most 1. */
static inline double uniform(uint64_t *random)
{
    return ((double)(random_next(random) >> 11) + 1) / 0x1p53;
}

static inline double normal(uint64_t *random)
{
    const double radius = sqrt(-2 * log(uniform(random)));
    return radius * cos(2 * M_PI * uniform(random));
}

/* Without its source text, so that there is nothing to free. */
static inline struct workload ai_image(void)
{
    struct workload workload;
    struct error error;
    assert_true(workload_load(&workload, "AI_IMAGE", &error));
    workload_free(&workload);
    return workload;
}

static inline struct workload workload_of(const char *components)
{
    AUTO_FREE char *xml = xasprintf("<workload name='T'>%s</workload>", components);
    struct workload workload;
    struct error error;
    if (!workload_parse_text(&workload, xml, "test", &error))
        assert_string_equal(error.message, "");
    workload_free(&workload);
    return workload;
}

/* Adds a point with only what a score rests on. */
static inline struct point *add_point(struct points *points, uint64_t load, double ms,
                                      double ops_per_s, bool valid)
{
    struct point *point = APPEND(*points);
    *point = (struct point){.load = load,
                            .valid = valid,
                            .ops_per_s = ops_per_s,
                            .latency_ms.mean = ms,
                            .steady.range_percent = NAN};
    return point;
}

static inline void put_points(struct record *record, struct points points,
                              enum record_status status)
{
    js_set(record->tree, "points", js_new_array());
    EACH(point, points)
        js_append(js_get(record->tree, "points"), fields_store(&point_fields, point));
    record_update(record, status);
}
