#include "engine/load/batcher.h"

/* Buffers come in powers of two, cut from chunks of at least a huge page. Reads cannot share one:
 * btrfs and drives with protection information check their sums in it. */
#define CHUNK_BYTES (2 * MIB)
#define SIZE_CLASSES 33
/* Handing over so many bytes costs about as much as one more transfer. */
#define BYTES_OF_WEIGHT (128 * KIB)
/* The transfers over which the usual latency is averaged. */
#define LATENCY_MEMORY 32

struct chunk {
    struct buffer buffer;
    struct ring_op *ops;
};

struct batcher {
    const struct point_setup *setup;
    struct ring *ring;
    DECLARE_LIST(chunks, struct chunk) chunks;
    double spare_bytes;
    uint32_t depth;
    struct ring_op *free_ops[SIZE_CLASSES];

    struct stream *added[RING_MAX_QUEUED];
    struct ring_op unbuffered[RING_MAX_QUEUED]; /* for those of them that get no buffer */
    uint32_t added_count;
    struct ring_ops going_on; /* with their next piece, or the rest of a short one */
    struct ring_ops ended;
    uint32_t weight, max_weight; /* of the next batch */
    uint64_t reaped_ns;
    double per_latency; /* the mean of 1/latency, which goes by the quickest transfers */
};

static uint64_t now_of(const struct batcher *batcher)
{
    return batcher->setup->clock->now_ns();
}

static void ops_add(struct ring_ops *ops, struct ring_op *op)
{
    op->next = NULL;
    if (ops->first)
        ops->last->next = op;
    else
        ops->first = op;
    ops->last = op;
}

struct batcher *batcher_new(const struct point_setup *setup, uint32_t depth, double max_bytes)
{
    struct ring *ring = ring_new(depth);
    if (!ring)
        return NULL;
    struct batcher *batcher = xcalloc(1, sizeof *batcher);
    batcher->setup = setup;
    batcher->ring = ring;
    batcher->depth = depth;
    batcher->spare_bytes = max_bytes;
    batcher->max_weight = 1;
    return batcher;
}

void batcher_free(struct batcher *batcher)
{
    ring_free(batcher->ring);
    EACH(chunk, batcher->chunks) {
        buffer_destroy(&chunk->buffer);
        free(chunk->ops);
    }
    free(batcher->chunks.items);
    free(batcher);
}

struct ring *batcher_ring(const struct batcher *batcher)
{
    return batcher->ring;
}

void *batcher_memory(const struct batcher *batcher)
{
    return batcher->chunks.count ? batcher->chunks.items[0].buffer.data : NULL;
}

static void add_chunk(struct batcher *batcher, uint8_t size_class)
{
    const size_t each_bytes = (size_t)1 << size_class;
    const size_t count = MIN(divide_up(CHUNK_BYTES, each_bytes), batcher->depth);
    const size_t bytes = count * each_bytes;
    struct chunk chunk = {0};
    if ((double)buffer_footprint(bytes, true) > batcher->spare_bytes ||
        !buffer_create(&chunk.buffer, bytes, true))
        return;
    batcher->spare_bytes -= (double)buffer_footprint(bytes, true);
    buffer_prepare(&chunk.buffer, bytes);
    const int memory = ring_register(batcher->ring, chunk.buffer.data, bytes);
    chunk.ops = xcalloc(count, sizeof *chunk.ops);
    for (size_t i = 0; i < count; i++) {
        struct ring_op *op = &chunk.ops[i];
        op->issuer.setup = batcher->setup;
        op->issuer.payload = payload_source_new();
        op->issuer.buffer =
            (struct buffer){chunk.buffer.data + i * each_bytes, .ready_bytes = each_bytes};
        op->memory = memory;
        op->size_class = size_class;
        op->next = batcher->free_ops[size_class];
        batcher->free_ops[size_class] = op;
    }
    *APPEND(batcher->chunks) = chunk;
}

static uint32_t piece_bytes(const struct stream *stream)
{
    return (uint32_t)MIN(stream->op.size_bytes, stream->component->ops[stream->op.spec].size_bytes);
}

/* NULL if there is no memory for it. */
static struct ring_op *take_free_op(struct batcher *batcher, const struct stream *stream)
{
    const uint64_t bytes = stream->op.offset_bytes % BLOCK_BYTES + piece_bytes(stream);
    const uint8_t size_class = (uint8_t)(64 - __builtin_clzll(MAX(bytes, BLOCK_BYTES) - 1));
    if (!batcher->free_ops[size_class])
        add_chunk(batcher, size_class);
    struct ring_op *op = batcher->free_ops[size_class];
    if (op)
        batcher->free_ops[size_class] = op->next;
    return op;
}

static void release_ended(struct batcher *batcher)
{
    for (struct ring_op *op = batcher->ended.first, *next = NULL; op; op = next) {
        next = op->next;
        if (!op->size_class)
            continue;
        op->next = batcher->free_ops[op->size_class];
        batcher->free_ops[op->size_class] = op;
    }
    batcher->ended.first = NULL;
}

static uint32_t weight_of(uint32_t size_bytes)
{
    return 1 + size_bytes / (uint32_t)BYTES_OF_WEIGHT;
}

bool batcher_has_room(const struct batcher *batcher)
{
    return batcher->weight < batcher->max_weight;
}

void batcher_add(struct batcher *batcher, struct stream *stream)
{
    batcher->added[batcher->added_count++] = stream;
    batcher->weight += weight_of(piece_bytes(stream));
}

bool batcher_has_batch(const struct batcher *batcher)
{
    return batcher->weight > 0;
}

static void end_op(struct batcher *batcher, struct ring_op *op, enum ring_outcome outcome)
{
    op->outcome = outcome;
    ops_add(&batcher->ended, op);
}

/* Opens the op's file, or closes it, by plain calls that the kernel can answer from memory. */
static int call_at_once(const struct batcher *batcher, struct ring_op *op, bool closes)
{
    struct io_request request = op->attempt.request;
    request.action = IO_OPEN;
    request.size_bytes = 0;
    request.at_once = true;
    request.closes = closes;
    return batcher->setup->backend->perform(NULL, &request);
}

static void begin(struct batcher *batcher, uint32_t index)
{
    struct stream *stream = batcher->added[index];
    struct ring_op *op = take_free_op(batcher, stream);
    if (!op) {
        batcher->unbuffered[index].stream = stream;
        end_op(batcher, &batcher->unbuffered[index], NEEDS_THREAD);
        return;
    }
    op->stream = stream;
    op->latency_ns = op->added_ns = op->moved_bytes = 0;
    issuer_prepare(&op->issuer, stream, &op->attempt);
    const bool opens = *op->attempt.request.fd < 0;
    op->attempt.timing.issued_ns = opens ? now_of(batcher) : NEVER;
    /* Whatever the open's trouble, a thread will meet it too, and can wait for it or report it. */
    if (opens && call_at_once(batcher, op, false) != 0)
        end_op(batcher, op, NEEDS_THREAD);
    else
        ops_add(&batcher->going_on, op);
}

/* The time between an op's calls, while the thread saw to other ops, is no part of its latency. */
static void finish(struct batcher *batcher, struct ring_op *op, int cause)
{
    struct op_timing *timing = &op->attempt.timing;
    atomic_store_explicit(&op->issuer.call, op->attempt.request.action, memory_order_relaxed);
    if (cause)
        issuer_note_failure(&op->issuer, op->stream, io_error_text(cause));
    timing->completed_ns = batcher->reaped_ns;
    if (cause || op->attempt.request.closes) {
        const int close_cause = call_at_once(batcher, op, true);
        timing->completed_ns = now_of(batcher);
        if (!cause && close_cause)
            issuer_note_failure(&op->issuer, op->stream, io_error_text(cause = close_cause));
    }
    timing->failed = cause != 0;
    timing->parts.aside_ns = timing->completed_ns - timing->issued_ns - op->latency_ns -
                             timing->parts.open_ns - timing->parts.close_ns;
    end_op(batcher, op, COMPLETED);
}

static void take_completion(struct batcher *batcher, struct ring_op *op, int result)
{
    const struct io_request *request = &op->attempt.request;
    if (result == -EAGAIN || result == -ECANCELED || result == -EINTR) {
        end_op(batcher, op, RING_REFUSED);
    } else if (result <= 0) {
        finish(batcher, op, result ? -result : io_cause_of_nothing(request));
    } else if ((op->moved_bytes += (uint32_t)result) < request->size_bytes) {
        ops_add(&batcher->going_on, op);
    } else if (issuer_prepare_next(&op->issuer, op->stream, &op->attempt)) {
        op->moved_bytes = 0;
        ops_add(&batcher->going_on, op);
    } else {
        finish(batcher, op, 0);
    }
}

/* Completions may have lain unseen from the last reaping until `unwatched_ns`, or NEVER for now. */
static void reap(struct batcher *batcher, uint64_t unwatched_ns)
{
    struct completion completions[4 * RING_MAX_QUEUED];
    const uint32_t count = ring_reap(batcher->ring, completions, COUNT_OF(completions));
    const uint64_t from_ns = batcher->reaped_ns;
    const uint64_t now_ns = batcher->reaped_ns = now_of(batcher);
    for (uint32_t i = 0; i < count; i++) {
        struct ring_op *op = completions[i].tag;
        const uint64_t latency_ns = now_ns - op->sent_ns;
        op->latency_ns += latency_ns;
        if (op->sent_ns < from_ns)
            op->added_ns += MIN(unwatched_ns, now_ns) - from_ns;
        batcher->per_latency += (1 / (double)MAX(latency_ns, 1) - batcher->per_latency) /
                                (batcher->per_latency > 0 ? LATENCY_MEMORY : 1);
        take_completion(batcher, op, completions[i].result);
    }
}

static void adapt(struct batcher *batcher, uint32_t weight, uint64_t turn_ns)
{
    const double latency_ns = batcher->per_latency > 0 ? 1 / batcher->per_latency : 0;
    if ((double)turn_ns > sharing_allowance_ns(latency_ns) / 2)
        batcher->max_weight = MAX(1, batcher->max_weight * 3 / 4);
    else if (weight >= batcher->max_weight)
        batcher->max_weight = MIN(batcher->max_weight + 1, RING_MAX_QUEUED);
}

static void submit(struct batcher *batcher)
{
    struct ring_op *batch[RING_MAX_QUEUED];
    uint32_t count = 0;
    uint32_t weight = 0;
    while (batcher->going_on.first && weight < batcher->max_weight) {
        struct ring_op *op = batcher->going_on.first;
        batcher->going_on.first = op->next;
        weight += weight_of(op->attempt.request.size_bytes);
        if (ring_queue(batcher->ring, &op->attempt.request, op->moved_bytes, op->memory, op))
            batch[count++] = op;
        else
            end_op(batcher, op, RING_REFUSED);
    }
    const uint64_t sent_ns = now_of(batcher);
    const uint64_t turn_began_ns = batcher->reaped_ns;
    for (uint32_t i = 0; i < count; i++) {
        batch[i]->sent_ns = sent_ns;
        batch[i]->attempt.timing.issued_ns = MIN(batch[i]->attempt.timing.issued_ns, sent_ns);
    }
    const uint32_t taken = MIN(ring_submit(batcher->ring), count);
    for (uint32_t i = taken; i < count; i++)
        end_op(batcher, batch[i], RING_REFUSED);
    reap(batcher, NEVER);
    for (uint32_t i = 0; i < taken; i++)
        batch[i]->added_ns += (batcher->reaped_ns - sent_ns) * (taken - 1) / taken;
    adapt(batcher, weight, batcher->reaped_ns - turn_began_ns);
}

const struct ring_op *batcher_take_turn(struct batcher *batcher, uint64_t deadline_ns,
                                        _Atomic uint64_t *busy_since_ns)
{
    release_ended(batcher);
    const uint64_t began_ns = now_of(batcher);
    const bool submits = batcher_has_batch(batcher);
    if (!submits)
        ring_wait(batcher->ring, deadline_ns);
    atomic_store_explicit(busy_since_ns, submits ? began_ns : now_of(batcher),
                          memory_order_relaxed);
    for (uint32_t i = 0; i < batcher->added_count; i++)
        begin(batcher, i);
    if (submits)
        submit(batcher);
    else
        reap(batcher, began_ns);
    atomic_store_explicit(busy_since_ns, 0, memory_order_relaxed);
    batcher->added_count = batcher->weight = 0;
    for (const struct ring_op *op = batcher->going_on.first; op && batcher_has_room(batcher);
         op = op->next)
        batcher->weight += weight_of(op->attempt.request.size_bytes);
    return batcher->ended.first;
}
