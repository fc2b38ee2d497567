/* The real pool loop, on a clock that moves only when the pool waits or an op takes time. */
#include "tests/unit/unit.h"

#include "engine/load/pool.h"
#include "reports/measure/measurement.h"

#define ORIGIN_NS (1000 * NS_PER_S)

static _Atomic uint64_t virtual_ns;
static _Atomic uint64_t performed;
static struct window window;
static uint64_t (*service_ns)(uint64_t now_ns);

static uint64_t virtual_now(void)
{
    return virtual_ns;
}

static bool virtual_wait(sem_t *bell, uint64_t deadline_ns)
{
    if (deadline_ns == NEVER)
        return sem_wait(bell) == 0;
    virtual_ns = MAX(virtual_ns, deadline_ns);
    return false;
}

static int virtual_perform(void *context, const struct io_request *request)
{
    (void)context, (void)request;
    performed++;
    virtual_ns += service_ns(virtual_ns);
    return 0;
}

static struct workload one_stream(const char *rate)
{
    AUTO_FREE char *xml = xasprintf("<component name='C' instances='1' ops-per-second='%s'><files "
                                    "directories='1' per-directory='4' size='1M'/>"
                                    "<op kind='read' percent='100' size='4K'/></component>",
                                    rate);
    return workload_of(xml);
}

static json_object *simulate_with(const struct workload *workload, uint64_t warmup_s,
                                  uint64_t runtime_s, uint64_t (*service)(uint64_t),
                                  const struct clock *clock)
{
    static const struct backend backend = {.name = "virtual", .perform = virtual_perform};
    const struct point_setup setup = {.workload = workload, .backend = &backend, .clock = clock};
    const struct target target = {.dir_fd = -1, .path = ""};
    virtual_ns = 0;
    performed = 0;
    service_ns = service;
    window = (struct window){ORIGIN_NS, ORIGIN_NS + warmup_s * NS_PER_S,
                             ORIGIN_NS + (warmup_s + runtime_s) * NS_PER_S};

    struct error error;
    struct pool *pool = pool_new(&(struct pool_spec){
        .setup = &setup, .stream_count = 1, .most_threads = 1, .node = NO_NODE});
    pool_add_stream(pool, (struct stream_id){0}, &target);
    assert_true(pool_launch(pool, &error));
    pool_begin(pool, &window);
    AUTO_FREE struct tally *tally = tally_new(1);
    pool_collect(pool, tally);
    AUTO_FREE struct second_tally *seconds = xcalloc(warmup_s + runtime_s, sizeof *seconds);
    for (uint64_t second = 0; second < warmup_s + runtime_s; second++)
        pool_take_second(pool, second, &seconds[second]);
    pool_free(pool);
    return point_from_measurement(&(struct measurement){.workload = workload,
                                                        .tally = tally,
                                                        .seconds = seconds + warmup_s,
                                                        .load = 1,
                                                        .window_s = (double)runtime_s});
}

static json_object *simulate(const char *rate, uint64_t warmup_s, uint64_t runtime_s,
                             uint64_t (*service)(uint64_t))
{
    static const struct clock clock = {virtual_now, virtual_wait};
    const struct workload workload = one_stream(rate);
    return simulate_with(&workload, warmup_s, runtime_s, service, &clock);
}

static uint64_t slower_than(json_object *point, const char *histogram, uint64_t ns)
{
    json_object *buckets = js_get(js_get(point, "histograms"), histogram);
    uint64_t count = 0;
    JS_EACH(lower, js_get(buckets, "lower_ns"))
        count += js_count(lower, "") > ns
                     ? js_count(js_at(js_get(buckets, "counts"), lower_index), "")
                     : 0;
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
    AUTO_JSON json_object *point = simulate("3", 0, 86400, brisk);
    assert_int_equal(js_count(point, "op_count"), 3 * 86400);
    assert_near(js_number(point, "from_schedule_ms.max"), 0.1, 1e-9);
    const struct pacer pacer = {ORIGIN_NS, 3000};
    assert_int_equal(pacer_due_ns(&pacer, UINT64_C(3) * 86400 * 365),
                     ORIGIN_NS + NS_PER_S * 86400 * 365);
}

static uint64_t stall_in_the_middle(uint64_t now_ns)
{
    return stall_once(now_ns, window.start_ns + 4 * NS_PER_S, NS_PER_S);
}

TEST(a_stall_is_one_slow_latency_and_a_hundred_from_schedule)
{
    AUTO_JSON json_object *point = simulate("100", 2, 10, stall_in_the_middle);
    assert_int_equal(slower_than(point, "latency", 5 * NS_PER_MS), 1);
    assert_in_range(slower_than(point, "from_schedule", 5 * NS_PER_MS), 99, 102);
    assert_int_equal(js_count(point, "op_count"), 1000);
    assert_near(js_number(point, "latency_ms.max"), 1000, 1e-9);
    assert_true(js_flag(point, "valid"));
    assert_null(js_text(point, "drift"));
}

static uint64_t twenty_ms(uint64_t now_ns)
{
    (void)now_ns;
    return 20 * NS_PER_MS;
}

TEST(slow_service_halves_the_rate_and_blames_the_storage)
{
    AUTO_JSON json_object *point = simulate("100", 2, 10, twenty_ms);
    assert_near(js_number(point, "ops_per_s"), 50, 0);
    assert_near(js_number(point, "latency_ms.mean"), 20, 1e-9);
    assert_false(js_flag(point, "valid"));
    json_object *rule = js_at(js_get(point, "failed_rules"), 0);
    assert_string_equal(js_text(rule, "rule"), "overall-rate");
    assert_near(js_number(rule, "observed"), 50.1, 1e-9);
    assert_string_equal(js_text(js_at(js_get(point, "failed_rules"), 1), "rule"), "stream-rate");
    assert_string_equal(js_text(point, "limited_by"), "storage");
    assert_int_equal(js_count(point, "never_issued"), 500);
}

static uint64_t sluggish_now(void)
{
    virtual_ns += 10 * NS_PER_MS * (virtual_ns >= ORIGIN_NS && performed % 2);
    return virtual_now();
}

TEST(a_slow_generator_is_blamed)
{
    static const struct clock clock = {sluggish_now, virtual_wait};
    const struct workload workload = one_stream("100");
    AUTO_JSON json_object *point = simulate_with(&workload, 0, 10, brisk, &clock);
    assert_false(js_flag(point, "valid"));
    assert_string_equal(js_text(point, "limited_by"), "generator");
}

static uint64_t end_on_the_next_second(uint64_t now_ns)
{
    return NS_PER_S - now_ns % NS_PER_S;
}

TEST(an_op_on_the_edge_counts_once)
{
    /* Ops complete exactly on the start, which is inside, and exactly on the end, which is not. */
    AUTO_JSON json_object *point = simulate("1", 1, 3, end_on_the_next_second);
    assert_int_equal(performed, 4);
    assert_int_equal(js_count(point, "op_count"), 3);
    assert_int_equal(slower_than(point, "latency", 0), 3);
    assert_true(js_flag(point, "valid"));
}

TEST(one_op_a_second_does_not_fail_by_rounding)
{
    AUTO_JSON json_object *point = simulate("1", 0, 3, end_on_the_next_second);
    assert_int_equal(js_count(point, "op_count"), 2);
    assert_true(js_flag(point, "valid"));
}

static uint64_t four_seconds(uint64_t now_ns)
{
    (void)now_ns;
    return 4 * NS_PER_S;
}

TEST(a_window_in_which_nothing_completes_is_not_valid)
{
    AUTO_JSON json_object *point = simulate("0.334", 0, 3, four_seconds);
    assert_int_equal(js_count(point, "op_count"), 0);
    assert_false(js_flag(point, "valid"));
}

static uint64_t stall_near_the_end(uint64_t now_ns)
{
    return stall_once(now_ns, window.end_ns - 2 * NS_PER_S, 60 * NS_PER_S);
}

TEST(a_stall_in_the_last_seconds_shows)
{
    AUTO_JSON json_object *point = simulate("100", 2, 300, stall_near_the_end);
    assert_near(js_number(point, "latency_ms.max"), 60000, 1e-6);
    assert_int_equal(js_count(point, "never_issued"), 199);
    assert_in_range(slower_than(point, "from_schedule", 5 * NS_PER_MS), 199, 200);
    assert_near(js_number(point, "latency_ms.mean"), (29800 * 0.1 + 60000) / 29801, 1e-6);
}

static uint64_t slow_warm_up(uint64_t now_ns)
{
    return now_ns < window.start_ns ? MIN(500 * NS_PER_MS, window.start_ns - now_ns - 1) +
                                          (now_ns + 1 == window.start_ns)
                                    : brisk(now_ns);
}

TEST(a_slow_warm_up_leaves_no_trace)
{
    AUTO_JSON json_object *point = simulate("100", 5, 10, slow_warm_up);
    assert_in_range(js_count(point, "op_count"), 1000, 1001);
    assert_int_equal(slower_than(point, "latency", 0), 1000);
    assert_near(js_number(point, "latency_ms.max"), 0.1, 1e-9);
    assert_near(js_number(point, "from_schedule_ms.max"), 0.1, 1e-9);
}

static uint64_t ever_slower(uint64_t now_ns)
{
    return NS_PER_MS + (now_ns - window.warmup_ns) / 20000;
}

TEST(a_drifting_point_is_flagged)
{
    AUTO_JSON json_object *drifting = simulate("100", 0, 60, ever_slower);
    AUTO_JSON json_object *steady = simulate("100", 0, 60, brisk);
    assert_contains(js_text(drifting, "drift"), "latency went from 1.5");
    assert_null(js_text(steady, "drift"));
}

RUN_TESTS(T(no_drift_over_a_day), T(a_stall_is_one_slow_latency_and_a_hundred_from_schedule),
          T(slow_service_halves_the_rate_and_blames_the_storage), T(a_slow_generator_is_blamed),
          T(an_op_on_the_edge_counts_once), T(one_op_a_second_does_not_fail_by_rounding),
          T(a_stall_in_the_last_seconds_shows), T(a_window_in_which_nothing_completes_is_not_valid),
          T(a_slow_warm_up_leaves_no_trace), T(a_drifting_point_is_flagged))
