#include "engine/io/uring.h"

#include <sched.h>
#include <stdatomic.h>

#include "config/compat/liburing.h"

/* liburing maps and unmaps by raw system calls, so ThreadSanitizer cannot see that a new ring at an
 * old one's address comes after it. Counting the changes shows that order. */
static atomic_uint ring_changes;

int uring_start(struct io_uring *ring, unsigned entries, unsigned completions, unsigned *features)
{
    /* Completions then run only when we ask for them. These flags need Linux 6.1. */
    struct io_uring_params asked = {.cq_entries = completions,
                                    .flags = IORING_SETUP_CQSIZE | IORING_SETUP_SINGLE_ISSUER |
                                             IORING_SETUP_DEFER_TASKRUN};
    int cause = -io_uring_queue_init_params(entries, ring, &asked);
    if (cause == EINVAL) {
        asked = (struct io_uring_params){.cq_entries = completions, .flags = IORING_SETUP_CQSIZE};
        cause = -io_uring_queue_init_params(entries, ring, &asked);
    }
    if (features)
        *features = asked.features;
    ring_changes++;
    /* Kernel workers ignore the thread's own affinity unless told. */
    cpu_set_t cpus[8];
    if (!cause && sched_getaffinity(0, sizeof cpus, cpus) == 0)
        io_uring_register_iowq_aff(ring, sizeof cpus, cpus);
    return cause;
}

void uring_end(struct io_uring *ring)
{
    ring_changes++;
    io_uring_queue_exit(ring);
}

static const char *explain(int cause)
{
    if (cause == EPERM || cause == EACCES)
        return "it is forbidden by a seccomp filter, a security module or the sysctl "
               "kernel.io_uring_disabled";
    if (cause == ENOMEM)
        return "the limit on locked memory (ulimit -l) leaves no room for a ring";
    return cause == ENOSYS ? "the kernel lacks it, or a seccomp filter hides it"
                           : "the kernel refused to set up a ring";
}

bool uring_probe(struct error *error)
{
    struct io_uring ring;
    const int cause = uring_start(&ring, 1, 2, NULL);
    if (cause)
        return refuse(error, "no-io-uring", "io_uring is not available (%s): %s", strerror(cause),
                      explain(cause));
    struct io_uring_probe *probe = io_uring_get_probe_ring(&ring);
    const bool can_read = probe && io_uring_opcode_supported(probe, IORING_OP_READ);
    io_uring_free_probe(probe);
    uring_end(&ring);
    if (can_read)
        return true;
    return refuse(error, "no-io-uring",
                  "io_uring is not available: it cannot read and write before Linux 5.6");
}
