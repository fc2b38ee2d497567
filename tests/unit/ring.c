#include "tests/unit/unit.h"

#include <signal.h>

#include "engine/io/clock.h"
#include "engine/io/ring.h"

#define PATIENCE_S 20

static void ignore_signal(int number)
{
    (void)number;
}

/* Some of these deadlines pass while the wait is being worked out. The alarm ends a wait that would
 * otherwise last for ever. */
TEST(a_wait_ends_though_its_deadline_passes_meanwhile)
{
    struct ring *ring = ring_new(8);
    if (!ring) {
        print_message("this kernel or its rules give no shared ring\n");
        skip();
    }
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
    for (uint64_t i = 0; i < 4000; i++) {
        alarm(PATIENCE_S);
        const uint64_t began_ns = clock_now_ns();
        ring_wait(ring, began_ns + i % 1000);
        assert_true(clock_now_ns() - began_ns < PATIENCE_S * NS_PER_S / 2);
    }
    alarm(0);
    ring_free(ring);
}

TEST(the_smaller_and_the_larger_work_out_each_value_once)
{
    int calls = 0;
    assert_int_equal(MIN(5, ++calls), 1);
    assert_int_equal(MAX(++calls, MIN(1, 2)), 2);
    assert_int_equal(calls, 2);
}

RUN_TESTS(T(a_wait_ends_though_its_deadline_passes_meanwhile),
          T(the_smaller_and_the_larger_work_out_each_value_once))
