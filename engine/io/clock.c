#include "engine/io/clock.h"

#include <sys/prctl.h>

#include "config/base/units.h"

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

static struct timespec timespec_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_S), (long)(ns % NS_PER_S)};
}

uint64_t clock_now_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

bool clock_wait_for(sem_t *bell, uint64_t deadline_ns)
{
    const struct timespec deadline = timespec_of(deadline_ns);
    return (deadline_ns == NEVER ? sem_wait(bell)
                                 : sem_clockwait(bell, CLOCK_MONOTONIC, &deadline)) == 0;
}

const struct clock real_clock = {clock_now_ns, clock_wait_for};

void clock_sleep_until(uint64_t deadline_ns)
{
    const struct timespec deadline = timespec_of(deadline_ns);
    while (clock_now_ns() < deadline_ns)
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &deadline, NULL);
}

void clock_sharpen_timers(void)
{
    prctl(PR_SET_TIMERSLACK, 1UL);
}

double clock_process_cpu_s(void)
{
    return seconds_of(read_ns(CLOCK_PROCESS_CPUTIME_ID));
}

double clock_thread_cpu_ns(void)
{
    return (double)read_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t clock_utc_ns(void)
{
    return read_ns(CLOCK_REALTIME);
}

uint64_t clock_suspended_ns(void)
{
    /* Were the thread held up between two readings, that would pass for sleep; hence three. */
    for (;;) {
        const uint64_t before_ns = clock_now_ns();
        const uint64_t boot_ns = read_ns(CLOCK_BOOTTIME);
        if (clock_now_ns() - before_ns < NS_PER_MS)
            return boot_ns - MIN(boot_ns, before_ns);
    }
}
