/* Shared by the unit tests, which run from the top of the source tree. */
#pragma once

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
    *point =
        (struct point){.load = load, .valid = valid, .ops_per_s = ops_per_s, .latency_ms.mean = ms};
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
