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
    struct flight *flights;
};

struct batcher {
    const struct point_setup *setup;
    struct ring *ring;
    DECLARE_LIST(chunks, struct chunk) chunks;
    double spare_bytes;
    uint32_t depth;
    struct flight *free_flights[SIZE_CLASSES];

    struct stream *added[RING_MOST_QUEUED];
    struct flight unbuffered[RING_MOST_QUEUED]; /* for those of them that get no buffer */
    uint32_t added_count;
    struct flights going_on; /* with their next piece, or the rest of a short one */
    struct flights ended;
    uint32_t weight, most_weight; /* of the next batch */
    uint64_t reaped_ns;
    double per_latency; /* the mean of 1/latency, which goes by the quickest transfers */
};

static uint64_t now_of(const struct batcher *batcher)
{
    return batcher->setup->clock->now_ns();
}

static void flights_add(struct flights *flights, struct flight *flight)
{
    flight->next = NULL;
    *(flights->first ? &flights->last->next : &flights->first) = flight;
    flights->last = flight;
}

struct batcher *batcher_new(const struct point_setup *setup, uint32_t depth, double most_bytes)
{
    struct ring *ring = ring_new(depth);
    if (!ring)
        return NULL;
    struct batcher *batcher = xcalloc(1, sizeof *batcher);
    batcher->setup = setup;
    batcher->ring = ring;
    batcher->depth = depth;
    batcher->spare_bytes = most_bytes;
    batcher->most_weight = 1;
    return batcher;
}

void batcher_free(struct batcher *batcher)
{
    ring_free(batcher->ring);
    EACH(chunk, batcher->chunks) {
        buffer_destroy(&chunk->buffer);
        free(chunk->flights);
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
    chunk.flights = xcalloc(count, sizeof *chunk.flights);
    for (size_t i = 0; i < count; i++) {
        struct flight *flight = &chunk.flights[i];
        flight->issuer.setup = batcher->setup;
        flight->issuer.payload = payload_source_new();
        flight->issuer.buffer =
            (struct buffer){chunk.buffer.data + i * each_bytes, .ready_bytes = each_bytes};
        flight->memory = memory;
        flight->size_class = size_class;
        flight->next = batcher->free_flights[size_class];
        batcher->free_flights[size_class] = flight;
    }
    *APPEND(batcher->chunks) = chunk;
}

static uint32_t piece_bytes(const struct stream *stream)
{
    return (uint32_t)MIN(stream->op.size_bytes, stream->component->ops[stream->op.spec].size_bytes);
}

/* NULL if there is no memory for it. */
static struct flight *take_flight(struct batcher *batcher, const struct stream *stream)
{
    const uint64_t bytes = stream->op.offset_bytes % BLOCK_BYTES + piece_bytes(stream);
    const uint8_t size_class = (uint8_t)(64 - __builtin_clzll(MAX(bytes, BLOCK_BYTES) - 1));
    if (!batcher->free_flights[size_class])
        add_chunk(batcher, size_class);
    struct flight *flight = batcher->free_flights[size_class];
    if (flight)
        batcher->free_flights[size_class] = flight->next;
    return flight;
}

static void release_ended(struct batcher *batcher)
{
    for (struct flight *flight = batcher->ended.first, *next = NULL; flight; flight = next) {
        next = flight->next;
        if (!flight->size_class)
            continue;
        flight->next = batcher->free_flights[flight->size_class];
        batcher->free_flights[flight->size_class] = flight;
    }
    batcher->ended.first = NULL;
}

static uint32_t weight_of(uint32_t size_bytes)
{
    return 1 + size_bytes / (uint32_t)BYTES_OF_WEIGHT;
}

bool batcher_has_room(const struct batcher *batcher)
{
    return batcher->weight < batcher->most_weight;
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

static void land(struct batcher *batcher, struct flight *flight, enum landing landing)
{
    flight->landing = landing;
    flights_add(&batcher->ended, flight);
}

/* Opens the op's file, or closes it, by plain calls that the kernel can answer from memory. */
static int call_at_once(const struct batcher *batcher, struct flight *flight, bool closes)
{
    struct io_request request = flight->attempt.request;
    request.action = IO_OPEN;
    request.size_bytes = 0;
    request.at_once = true;
    request.closes = closes;
    return batcher->setup->backend->perform(NULL, &request);
}

static void begin(struct batcher *batcher, uint32_t index)
{
    struct stream *stream = batcher->added[index];
    struct flight *flight = take_flight(batcher, stream);
    if (!flight) {
        batcher->unbuffered[index].stream = stream;
        land(batcher, &batcher->unbuffered[index], NEEDS_THREAD);
        return;
    }
    flight->stream = stream;
    flight->latency_ns = flight->added_ns = flight->moved_bytes = 0;
    issuer_prepare(&flight->issuer, stream, &flight->attempt);
    const bool opens = *flight->attempt.request.fd < 0;
    flight->attempt.timing.issued_ns = opens ? now_of(batcher) : NEVER;
    /* Whatever the open's trouble, a thread will meet it too, and can wait for it or report it. */
    if (opens && call_at_once(batcher, flight, false) != 0)
        land(batcher, flight, NEEDS_THREAD);
    else
        flights_add(&batcher->going_on, flight);
}

/* The time between an op's calls, while the thread saw to other ops, is no part of its latency. */
static void finish(struct batcher *batcher, struct flight *flight, int cause)
{
    struct op_timing *timing = &flight->attempt.timing;
    atomic_store_explicit(&flight->issuer.call, flight->attempt.request.action,
                          memory_order_relaxed);
    if (cause)
        issuer_note_failure(&flight->issuer, flight->stream, io_error_text(cause));
    timing->completed_ns = batcher->reaped_ns;
    if (cause || flight->attempt.request.closes) {
        const int close_cause = call_at_once(batcher, flight, true);
        timing->completed_ns = now_of(batcher);
        if (!cause && close_cause)
            issuer_note_failure(&flight->issuer, flight->stream,
                                io_error_text(cause = close_cause));
    }
    timing->failed = cause != 0;
    timing->parts.aside_ns = timing->completed_ns - timing->issued_ns - flight->latency_ns -
                             timing->parts.open_ns - timing->parts.close_ns;
    land(batcher, flight, LANDED);
}

static void take_completion(struct batcher *batcher, struct flight *flight, int result)
{
    const struct io_request *request = &flight->attempt.request;
    if (result == -EAGAIN || result == -ECANCELED || result == -EINTR) {
        land(batcher, flight, RING_REFUSED);
    } else if (result <= 0) {
        finish(batcher, flight, result ? -result : io_cause_of_nothing(request));
    } else if ((flight->moved_bytes += (uint32_t)result) < request->size_bytes) {
        flights_add(&batcher->going_on, flight);
    } else if (issuer_prepare_next(&flight->issuer, flight->stream, &flight->attempt)) {
        flight->moved_bytes = 0;
        flights_add(&batcher->going_on, flight);
    } else {
        finish(batcher, flight, 0);
    }
}

/* Completions may have lain unseen from the last reaping until `unwatched_ns`, or NEVER for now. */
static void reap(struct batcher *batcher, uint64_t unwatched_ns)
{
    struct completion completions[4 * RING_MOST_QUEUED];
    const uint32_t count = ring_reap(batcher->ring, completions, COUNT_OF(completions));
    const uint64_t from_ns = batcher->reaped_ns;
    const uint64_t now_ns = batcher->reaped_ns = now_of(batcher);
    for (uint32_t i = 0; i < count; i++) {
        struct flight *flight = completions[i].tag;
        const uint64_t latency_ns = now_ns - flight->sent_ns;
        flight->latency_ns += latency_ns;
        if (flight->sent_ns < from_ns)
            flight->added_ns += MIN(unwatched_ns, now_ns) - from_ns;
        batcher->per_latency += (1 / (double)MAX(latency_ns, 1) - batcher->per_latency) /
                                (batcher->per_latency > 0 ? LATENCY_MEMORY : 1);
        take_completion(batcher, flight, completions[i].result);
    }
}

static void adapt(struct batcher *batcher, uint32_t weight, uint64_t turn_ns)
{
    const double latency_ns = batcher->per_latency > 0 ? 1 / batcher->per_latency : 0;
    if ((double)turn_ns > sharing_allowance_ns(latency_ns) / 2)
        batcher->most_weight = MAX(1, batcher->most_weight * 3 / 4);
    else if (weight >= batcher->most_weight)
        batcher->most_weight = MIN(batcher->most_weight + 1, RING_MOST_QUEUED);
}

static void submit(struct batcher *batcher)
{
    struct flight *batch[RING_MOST_QUEUED];
    uint32_t count = 0;
    uint32_t weight = 0;
    while (batcher->going_on.first && weight < batcher->most_weight) {
        struct flight *flight = batcher->going_on.first;
        batcher->going_on.first = flight->next;
        weight += weight_of(flight->attempt.request.size_bytes);
        if (ring_queue(batcher->ring, &flight->attempt.request, flight->moved_bytes, flight->memory,
                       flight))
            batch[count++] = flight;
        else
            land(batcher, flight, RING_REFUSED);
    }
    const uint64_t sent_ns = now_of(batcher);
    const uint64_t turn_began_ns = batcher->reaped_ns;
    for (uint32_t i = 0; i < count; i++) {
        batch[i]->sent_ns = sent_ns;
        batch[i]->attempt.timing.issued_ns = MIN(batch[i]->attempt.timing.issued_ns, sent_ns);
    }
    const uint32_t taken = MIN(ring_submit(batcher->ring), count);
    for (uint32_t i = taken; i < count; i++)
        land(batcher, batch[i], RING_REFUSED);
    reap(batcher, NEVER);
    for (uint32_t i = 0; i < taken; i++)
        batch[i]->added_ns += (batcher->reaped_ns - sent_ns) * (taken - 1) / taken;
    adapt(batcher, weight, batcher->reaped_ns - turn_began_ns);
}

const struct flight *batcher_take_turn(struct batcher *batcher, uint64_t deadline_ns,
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
    for (const struct flight *flight = batcher->going_on.first; flight && batcher_has_room(batcher);
         flight = flight->next)
        batcher->weight += weight_of(flight->attempt.request.size_bytes);
    return batcher->ended.first;
}
