/* liburing, with what versions 0.7 to 2.2 lack. These make the same requests as later versions, so
 * that what a run can use depends on its kernel alone. */
#pragma once

#include <liburing.h>

#ifndef IORING_SETUP_DEFER_TASKRUN /* which came with 2.3 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#undef IORING_SETUP_SINGLE_ISSUER
#undef IORING_FEAT_EXT_ARG
#define IORING_SETUP_SINGLE_ISSUER (1U << 12)
#define IORING_SETUP_DEFER_TASKRUN (1U << 13)
#define IORING_FEAT_EXT_ARG (1U << 8)

#define io_uring_free_probe free
#define io_uring_register_buffers_sparse old_ring_reserve_buffers
#define io_uring_register_buffers_update_tag old_ring_set_buffers
#define io_uring_register_iowq_aff(ring, size, cpus)                                               \
    old_ring_register(ring, OLD_RING_WORKER_CPUS, cpus, size)
#define io_uring_register_iowq_max_workers(ring, ...)                                              \
    old_ring_register(ring, OLD_RING_MAX_WORKERS, __VA_ARGS__, 2)
#define io_uring_submit_and_get_events(ring) old_ring_enter(ring, 0, NULL)
#define io_uring_submit_and_wait_timeout(ring, first, count, timeout, signals)                     \
    ((void)(first), old_ring_enter(ring, count, timeout))

/* The kernel's numbers. */
enum {
    OLD_RING_SYS_ENTER = 426,
    OLD_RING_SYS_REGISTER = 427,
    OLD_RING_RESERVE_BUFFERS = 15,
    OLD_RING_SET_BUFFERS = 16,
    OLD_RING_WORKER_CPUS = 17,
    OLD_RING_MAX_WORKERS = 19,
    OLD_RING_SPARSE = 1,
    OLD_RING_HAS_WAIT_ARGUMENT = 8,
};

static inline int old_ring_register(const struct io_uring *ring, unsigned request,
                                    const void *argument, size_t size)
{
    const long result = syscall(OLD_RING_SYS_REGISTER, ring->ring_fd, request, argument, size);
    return result < 0 ? -errno : (int)result;
}

static inline int old_ring_reserve_buffers(const struct io_uring *ring, uint32_t count)
{
    const struct {
        uint32_t count, flags;
        uint64_t reserved, buffers, tags;
    } request = {.count = count, .flags = OLD_RING_SPARSE};
    return old_ring_register(ring, OLD_RING_RESERVE_BUFFERS, &request, sizeof request);
}

static inline int old_ring_set_buffers(const struct io_uring *ring, uint32_t at,
                                       const struct iovec *buffers, const uint64_t *tags,
                                       uint32_t count)
{
    const struct {
        uint32_t at, reserved;
        uint64_t buffers, tags;
        uint32_t count, also_reserved;
    } request = {.at = at, .buffers = (uintptr_t)buffers, .tags = (uintptr_t)tags, .count = count};
    return old_ring_register(ring, OLD_RING_SET_BUFFERS, &request, sizeof request);
}

/* Two calls where later versions make one. Their own timed wait would take a place in the ring. */
static inline void old_ring_enter(struct io_uring *ring, unsigned awaited,
                                  const struct __kernel_timespec *timeout)
{
    const struct {
        uint64_t signals;
        uint32_t signals_size, reserved;
        uint64_t timeout;
    } wait = {.timeout = (uintptr_t)timeout};
    io_uring_submit(ring);
    syscall(OLD_RING_SYS_ENTER, ring->ring_fd, 0, awaited,
            IORING_ENTER_GETEVENTS | OLD_RING_HAS_WAIT_ARGUMENT, &wait, sizeof wait);
}
#endif
