/* Time, as an interface, so that tests can run the engine in virtual time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "config/compat/libc.h"

#define NEVER UINT64_MAX

struct clock {
    uint64_t (*now_ns)(void);
    /* Returns true when the bell is posted; false at the deadline, or earlier for no reason. */
    bool (*wait_until)(sem_t *bell, uint64_t deadline_ns);
};

extern const struct clock real_clock;

uint64_t clock_now_ns(void);
bool clock_wait_for(sem_t *bell, uint64_t deadline_ns);
void clock_sleep_until(uint64_t deadline_ns);
/* Asks the kernel to wake the calling thread on time, not up to 50 us late. */
void clock_sharpen_timers(void);
double clock_process_cpu_s(void);
double clock_thread_cpu_ns(void);
uint64_t clock_utc_ns(void);

/* How long the machine has been suspended since it booted, to a millisecond. */
uint64_t clock_suspended_ns(void);
