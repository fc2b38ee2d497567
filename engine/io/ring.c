#include "engine/io/ring.h"

#include <poll.h>
#include <sys/eventfd.h>

#include "config/base/files.h"
#include "config/base/units.h"
#include "config/compat/liburing.h"
#include "engine/io/clock.h"
#include "engine/io/uring.h"

/* Beyond these, the kernel keeps completions aside until there is room, and memory is pinned for
 * each transfer. */
#define MAX_COMPLETIONS 8192
#define MAX_REGISTERED 1024
/* The pause after a wait that the kernel refused, so that it is not retried in a tight loop. */
#define RETRY_NS NS_PER_MS

struct ring {
    struct io_uring queue;
    int bell_fd;
    pid_t thread;
    int registered;
    bool can_register, hears_bell;
    struct io_uring_sqe *queued[RING_MAX_QUEUED]; /* the transfers since the last submission */
    uint32_t queued_count;
};

struct ring *ring_new(uint32_t depth)
{
    struct ring *ring = xcalloc(1, sizeof *ring);
    unsigned features = 0;
    if (uring_start(&ring->queue, 2 * RING_MAX_QUEUED,
                    MIN(depth + 2 * RING_MAX_QUEUED, MAX_COMPLETIONS), &features) != 0) {
        free(ring);
        return NULL;
    }
    ring->bell_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    ring->thread = gettid();
    if (ring->bell_fd < 0 || !(features & IORING_FEAT_EXT_ARG)) {
        ring_free(ring);
        return NULL;
    }
    ring->can_register = io_uring_register_buffers_sparse(&ring->queue, MAX_REGISTERED) == 0;
    /* A transfer that would block goes to a kernel worker, and must not queue for one. */
    io_uring_register_iowq_max_workers(&ring->queue, (unsigned[]){depth, 0});
    return ring;
}

void ring_free(struct ring *ring)
{
    /* The kernel ends a ring in the background, which would keep its memory charged meanwhile. */
    if (ring->registered)
        io_uring_unregister_buffers(&ring->queue);
    uring_end(&ring->queue);
    close_indirect(&ring->bell_fd);
    free(ring);
}

int ring_register(struct ring *ring, void *memory, size_t size_bytes)
{
    ring->can_register =
        ring->can_register &&
        io_uring_register_buffers_update_tag(&ring->queue, (unsigned)ring->registered,
                                             &(struct iovec){memory, size_bytes}, NULL, 1) == 1;
    return ring->can_register ? ring->registered++ : UNREGISTERED;
}

bool ring_queue(struct ring *ring, const struct io_request *request, uint32_t done_bytes,
                int memory, void *tag)
{
    static const uint8_t operations[2][2] = {{IORING_OP_READ, IORING_OP_READ_FIXED},
                                             {IORING_OP_WRITE, IORING_OP_WRITE_FIXED}};
    struct io_uring_sqe *entry = io_uring_get_sqe(&ring->queue);
    if (!entry)
        return false;
    io_uring_prep_rw(operations[request->action == IO_WRITE][memory != UNREGISTERED], entry,
                     *request->fd, (char *)request->buffer + done_bytes,
                     request->size_bytes + request->slack_bytes - done_bytes,
                     request->offset_bytes + done_bytes);
    entry->buf_index = (uint16_t)MAX(memory, 0);
    io_uring_sqe_set_data(entry, tag);
    ring->queued[ring->queued_count++] = entry;
    return true;
}

/* The kernel takes entries in order, and leaves the rest in the queue when it fails. An entry
 * cannot be taken out again, so each that is left becomes a no-op, tagged with the ring itself. */
uint32_t ring_submit(struct ring *ring)
{
    io_uring_submit_and_get_events(&ring->queue);
    const uint32_t left = MIN(io_uring_sq_ready(&ring->queue), ring->queued_count);
    const uint32_t taken = ring->queued_count - left;
    for (uint32_t i = taken; i < ring->queued_count; i++) {
        io_uring_prep_nop(ring->queued[i]);
        io_uring_sqe_set_data(ring->queued[i], ring);
    }
    ring->queued_count = 0;
    return taken;
}

static void listen_for_bell(struct ring *ring)
{
    struct io_uring_sqe *entry = ring->hears_bell ? NULL : io_uring_get_sqe(&ring->queue);
    if (!entry)
        return;
    io_uring_prep_poll_add(entry, ring->bell_fd, POLLIN);
    io_uring_sqe_set_data(entry, NULL);
    ring->hears_bell = true;
}

void ring_wait(struct ring *ring, uint64_t deadline_ns)
{
    listen_for_bell(ring);
    if (deadline_ns == NEVER) {
        io_uring_submit_and_wait(&ring->queue, 1);
    } else {
        const uint64_t left_ns = deadline_ns - MIN(deadline_ns, clock_now_ns());
        struct __kernel_timespec left = {(int64_t)(left_ns / NS_PER_S),
                                         (int64_t)(left_ns % NS_PER_S)};
        struct io_uring_cqe *first = NULL;
        io_uring_submit_and_wait_timeout(&ring->queue, &first, 1, &left, NULL);
    }
    /* Entries that are still queued show that the call failed, and so did not wait. */
    if (io_uring_sq_ready(&ring->queue) > 0)
        clock_sleep_until(MIN(deadline_ns, clock_now_ns() + RETRY_NS));
}

uint32_t ring_reap(struct ring *ring, struct completion *completions, uint32_t most)
{
    uint32_t count = 0;
    uint32_t seen = 0;
    bool bell_rang = false;
    unsigned head = 0;
    struct io_uring_cqe *entry = NULL;
    io_uring_for_each_cqe(&ring->queue, head, entry)
    {
        if (count == most)
            break;
        seen++;
        void *tag = io_uring_cqe_get_data(entry);
        if (!tag)
            bell_rang = true;
        else if (tag != ring)
            completions[count++] = (struct completion){.tag = tag, .result = entry->res};
    }
    io_uring_cq_advance(&ring->queue, seen);
    if (bell_rang) {
        eventfd_read(ring->bell_fd, &(eventfd_t){0});
        ring->hears_bell = false;
    }
    return count;
}

void ring_wake(struct ring *ring)
{
    eventfd_write(ring->bell_fd, 1);
}

/* Where /proc does not say, the safe answer is yes. */
bool ring_is_blocked(const struct ring *ring)
{
    char line[128] = "";
    AUTO_CLOSE const int fd =
        open(label_of("/proc/self/task/%d/stat", ring->thread).text, O_RDONLY | O_CLOEXEC);
    const char *name_end = read(fd, line, sizeof line - 1) > 0 ? strrchr(line, ')') : NULL;
    return !name_end || name_end[2] == 'D' || name_end[2] == 'S';
}
