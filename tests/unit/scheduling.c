#include "tests/unit/unit.h"

#include "engine/io/clock.h"
#include "engine/load/idle_list.h"
#include "engine/load/pacer.h"
#include "workloads/random.h"

/* Streams leave and come back: mostly in order, which makes chains, and now and then not. */
TEST(the_queue_yields_in_order)
{
    enum { STREAMS = 500 };
    AUTO(queue) queue = queue_new(STREAMS);
    uint64_t due_ns[STREAMS];
    uint64_t random = 1;
    for (uint32_t i = 0; i < STREAMS; i++)
        queue_push(&queue, i, due_ns[i] = random_below(&random, 300), i % 3);
    for (int round = 0; round < 5000; round++) {
        uint64_t earliest[4];
        uint32_t left[4];
        assert_int_equal(queue_earliest(&queue, earliest, 4), 4);
        for (int i = 0; i < 4; i++) {
            uint64_t first_ns = UINT64_MAX;
            EACH_IN_ARRAY(due, due_ns)
                first_ns = MIN(first_ns, *due);
            assert_int_equal(earliest[i], first_ns);
            assert_int_equal(queue_first_ns(&queue), earliest[i]);
            left[i] = queue_pop(&queue);
            assert_int_equal(due_ns[left[i]], earliest[i]);
            due_ns[left[i]] = UINT64_MAX;
        }
        for (int i = 0; i < 4; i++) {
            const uint64_t period_ns = random_below(&random, 200) ? 300 * (1 + left[i] % 3) : 100;
            queue_push(&queue, left[i], due_ns[left[i]] = earliest[i] + period_ns, left[i] % 3);
        }
    }
    assert_in_range(queue.head_count, 3, STREAMS / 10);
}

static void assert_watches(const uint64_t due_us[5], const uint64_t wake_us[4])
{
    AUTO(queue) queue = queue_new(5);
    struct idle_list idle_list = {0};
    struct sleeper sleepers[5];
    for (uint32_t i = 0; i < 5; i++)
        queue_push(&queue, i, due_us[i] * NS_PER_US, 0);
    for (int i = 0; i < 5; i++) {
        idle_list_enlist(&idle_list, &sleepers[i], &queue, 0, NEVER);
        assert_int_equal(sleepers[i].wake_ns, i < 4 ? wake_us[i] * NS_PER_US : NEVER);
    }
    assert_false(idle_list_covers(&idle_list, 0));
    assert_ptr_equal(idle_list_summon(&idle_list), &sleepers[4]);
    assert_true(idle_list_covers(&idle_list, 0));
}

TEST(sparse_ops_each_get_a_watch_on_time)
{
    assert_watches((uint64_t[]){1000, 2000, 3000, 4000, 5000},
                   (uint64_t[]){1000, 2000, 3000, 4000});
}

TEST(ops_close_together_share_a_wake_up_with_a_spare_behind)
{
    const uint64_t spacing = WATCH_SPACING_NS / NS_PER_US;
    assert_watches((uint64_t[]){1000, 1001, 9000, 9500, 9900},
                   (uint64_t[]){1000, 1000 + spacing, 9000, 9500});
}

TEST(phases_are_spread_over_the_period)
{
    const struct workload workload = ai_image();
    int in_each_ms[10] = {0};
    for (uint32_t job = 0; job < 25; job++)
        for (uint16_t instance = 0; instance < 4; instance++)
            in_each_ms[pacer_new(&workload, (struct stream_id){job, 0, instance}, 0).origin_ns /
                       NS_PER_MS]++;
    for (int ms = 0; ms < 10; ms++)
        assert_in_range(in_each_ms[ms], 8, 12);
}

TEST(counting_due_ops_agrees_with_their_times)
{
    const struct pacer pacer = {12345, 7321};
    for (uint64_t op = 0; op < UINT64_C(1) << 34; op = op * 3 + 1) {
        assert_int_equal(pacer_ops_before(&pacer, pacer_due_ns(&pacer, op)), op);
        assert_int_equal(pacer_ops_before(&pacer, pacer_due_ns(&pacer, op) + 1), op + 1);
    }
}

RUN_TESTS(T(the_queue_yields_in_order), T(sparse_ops_each_get_a_watch_on_time),
          T(ops_close_together_share_a_wake_up_with_a_spare_behind),
          T(phases_are_spread_over_the_period), T(counting_due_ops_agrees_with_their_times))
