/* Metadata calls and fsync stay plain calls: a ring hands those to a kernel worker, whose wake-up
 * takes several times as long as a cached stat. */
#include "engine/io/uring.h"

#include <fcntl.h>
#include <sched.h>

#include "config/compat/liburing.h"

struct own_ring {
    struct io_uring queue;
    bool is_retired; /* It has failed, so the thread makes plain calls from now on. */
};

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
        return refuse(error, "io_uring is not available (%s): %s", strerror(cause), explain(cause));
    struct io_uring_probe *probe = io_uring_get_probe_ring(&ring);
    const bool can_read = probe && io_uring_opcode_supported(probe, IORING_OP_READ);
    io_uring_free_probe(probe);
    uring_end(&ring);
    return can_read ||
           refuse(error, "io_uring is not available: it cannot read and write before Linux 5.6");
}

static void *attach(void)
{
    struct own_ring *ring = xcalloc(1, sizeof *ring);
    if (uring_start(&ring->queue, 1, 2, NULL) == 0)
        return ring;
    free(ring);
    return NULL;
}

static void detach(void *context)
{
    struct own_ring *ring = context;
    if (ring)
        uring_end(&ring->queue);
    free(ring);
}

static bool fell_back(const void *context)
{
    const struct own_ring *ring = context;
    return !ring || ring->is_retired;
}

static ssize_t transfer(void *context, const struct io_request *request, uint32_t done_bytes)
{
    struct own_ring *ring = context;
    if (ring->is_retired) /* during an earlier piece of this op */
        return io_transfer_plainly(NULL, request, done_bytes);
    struct io_uring_sqe *entry = io_uring_get_sqe(&ring->queue);
    if (!entry)
        return -EBUSY;
    io_uring_prep_rw(request->action == IO_WRITE ? IORING_OP_WRITE : IORING_OP_READ, entry,
                     *request->fd, (char *)request->buffer + done_bytes,
                     request->size_bytes + request->slack_bytes - done_bytes,
                     request->offset_bytes + done_bytes);
    struct io_uring_cqe *completion = NULL;
    do {
        const int result = io_uring_submit_and_wait(&ring->queue, 1);
        if (result >= 0 || result == -EINTR || result == -EAGAIN)
            continue;
        /* The entry is still queued or in flight. Another call on this ring would perform it late,
         * perhaps on another file's descriptor, or take its completion for its own. */
        ring->is_retired = true;
        if (io_uring_sq_ready(&ring->queue) > 0)
            return io_transfer_plainly(NULL, request, done_bytes);
        return result;
    } while (io_uring_peek_cqe(&ring->queue, &completion) != 0);
    const ssize_t moved = completion->res;
    io_uring_cqe_seen(&ring->queue, completion);
    /* Nobody cancels our requests, so the kernel could not start a worker for this one. It tries
     * for some time first, which later ops must not pay for again. */
    ring->is_retired = ring->is_retired || moved == -ECANCELED;
    /* Some kernels answer EAGAIN for as long as the transfer would block. */
    return moved == -EAGAIN || moved == -ECANCELED ? io_transfer_plainly(NULL, request, done_bytes)
                                                   : moved;
}

static int perform(void *ring, const struct io_request *request)
{
    return io_request_perform(
        request, fell_back(ring) || request->plainly ? io_transfer_plainly : transfer, ring);
}

/* tmpfs does not declare that it never blocks, so a ring would hand each transfer to a kernel
 * worker. O_NONBLOCK declares it instead, and means nothing else for a regular file. */
const struct backend uring_backend = {"io_uring", attach, detach, perform, O_NONBLOCK, fell_back};
