/* Metadata calls and fsync stay plain calls: a ring hands those to a kernel worker, whose wake-up
 * takes several times as long as a cached stat. */
#include <fcntl.h>

#include "config/compat/liburing.h"
#include "engine/io/uring.h"
#include "engine/store/mount/calls.h"

struct own_ring {
    struct io_uring queue;
    bool is_retired; /* It has failed, so the thread makes plain calls from now on. */
};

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
        return calls_transfer(NULL, request, done_bytes);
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
            return calls_transfer(NULL, request, done_bytes);
        return result;
    } while (io_uring_peek_cqe(&ring->queue, &completion) != 0);
    const ssize_t moved = completion->res;
    io_uring_cqe_seen(&ring->queue, completion);
    /* Nobody cancels our requests, so the kernel could not start a worker for this one. It tries
     * for some time first, which later ops must not pay for again. */
    ring->is_retired = ring->is_retired || moved == -ECANCELED;
    /* Some kernels answer EAGAIN for as long as the transfer would block. */
    return moved == -EAGAIN || moved == -ECANCELED ? calls_transfer(NULL, request, done_bytes)
                                                   : moved;
}

static int perform(void *ring, const struct io_request *request)
{
    return calls_perform(request, fell_back(ring) || request->plainly ? calls_transfer : transfer,
                         ring);
}

/* tmpfs does not declare that it never blocks, so a ring would hand each transfer to a kernel
 * worker. O_NONBLOCK declares it instead, and means nothing else for a regular file. */
const struct backend uring_backend = {.name = "io_uring",
                                      .attach = attach,
                                      .detach = detach,
                                      .perform = perform,
                                      .release = calls_release,
                                      .memory_open_flags = O_NONBLOCK,
                                      .fell_back = fell_back};
