/* What glibc 2.28 and the headers of Linux 4.18 lack. The kernel that runs it may be newer. */
#pragma once

#include <sched.h>
#include <semaphore.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Under names of our own, since some releases of liburing declare the kernel's in its place. */
struct openat2_how {
    uint64_t flags, mode, resolve;
};
enum { OPENAT2_NO_SYMLINKS = 0x04, OPENAT2_CACHED = 0x20 };
#ifndef SYS_openat2
#define SYS_openat2 437
#endif

#ifdef STATX_DIOALIGN
#define statx_dio_alignment(status) ((status)->stx_dio_offset_align)
#else
#define STATX_DIOALIGN 0x2000U
#define statx_dio_alignment(status)                                                                \
    ((union {                                                                                      \
         struct statx whole;                                                                       \
         uint32_t words[64];                                                                       \
     }){*(status)}                                                                                 \
         .words[39])
#endif

#if !__GLIBC_PREREQ(2, 30)
#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>

#define gettid() ((pid_t)syscall(SYS_gettid))
#define getcpu(cpu, node) syscall(SYS_getcpu, cpu, node, NULL)

/* Its semaphores time out by the wall clock, and a step of that would upset the pacing. */
#define sem_t atomic_int
#define sem_init(count, is_shared, value) atomic_init(count, value)
#define sem_getvalue(count, value) (*(value) = atomic_load(count))
#define sem_post futex_post
#define sem_trywait futex_take
#define sem_wait(count) futex_wait(count, NULL)
#define sem_clockwait(count, monotonic, deadline) futex_wait(count, deadline)

static inline void futex_post(atomic_int *count)
{
    atomic_fetch_add(count, 1);
    syscall(SYS_futex, count, FUTEX_WAKE_PRIVATE, 1);
}

static inline int futex_take(atomic_int *count)
{
    for (int seen = atomic_load(count); seen > 0;)
        if (atomic_compare_exchange_weak(count, &seen, seen - 1))
            return 0;
    return -1;
}

static inline int futex_wait(atomic_int *count, const struct timespec *deadline)
{
    while (futex_take(count) != 0)
        if (syscall(SYS_futex, count, FUTEX_WAIT_BITSET_PRIVATE, 0, deadline, NULL,
                    FUTEX_BITSET_MATCH_ANY) != 0 &&
            errno != EAGAIN)
            return -1;
    return 0;
}
#endif
