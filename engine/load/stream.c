#include "engine/load/stream.h"

static bool is_paced(const struct stream *stream)
{
    return stream->pacer.ops_per_ks != 0;
}

static void move_to_slot(struct stream *stream, uint64_t slot)
{
    stream->slot = slot;
    stream->due_ns = is_paced(stream) ? pacer_due_ns(&stream->pacer, slot) : stream->free_ns;
}

void stream_start(struct stream *stream, const struct workload *workload, struct stream_id id,
                  uint64_t seed, const struct target *target)
{
    *stream = (struct stream){.id = id, .target = target};
    for (int kind = 0; kind < TRANSFER_KIND_COUNT; kind++)
        stream->fds[kind] = -1;
    sequence_start(&stream->sequence, workload, id, seed);
    stream->op = sequence_next(&stream->sequence);
}

void stream_schedule(struct stream *stream, const struct workload *workload, uint64_t start_ns)
{
    stream->pacer = pacer_new(workload, stream->id, start_ns);
    stream->free_ns = start_ns;
    move_to_slot(stream, 0);
}

/* Only slots are dropped, never ops, so the order of ops does not depend on the storage's speed. */
bool stream_drop_backlog(struct stream *stream, const struct window *window, uint64_t now_ns)
{
    if (now_ns < window->start_ns || stream->due_ns >= window->start_ns)
        return false;
    stream->free_ns = MAX(stream->free_ns, window->start_ns);
    move_to_slot(stream, pacer_ops_before(&stream->pacer, window->start_ns));
    return true;
}

static uint64_t overlap_ns(const struct window *window, uint64_t from_ns, uint64_t to_ns)
{
    from_ns = MAX(from_ns, window->start_ns);
    to_ns = MIN(to_ns, window->end_ns);
    return to_ns > from_ns ? to_ns - from_ns : 0;
}

static uint64_t ready_ns(const struct stream *stream)
{
    return MAX(stream->due_ns, stream->free_ns);
}

static void count_op(struct stream *stream, const struct window *window,
                     const struct op_timing *timing, struct tally *tally)
{
    struct op_tally *kind = &tally->components[stream->id.component].kinds[stream->op.kind];
    if (timing->completed_ns >= window->start_ns && timing->completed_ns < window->end_ns) {
        stream->completed++;
        kind->completed++;
        kind->bytes += stream->op.size_bytes;
    }
    if (stream->due_ns < window->start_ns)
        return;
    histogram_record(&kind->latency, timing->completed_ns - timing->issued_ns);
    histogram_record(&kind->from_schedule, timing->completed_ns - stream->due_ns);
    if (stream->free_ns < stream->due_ns) {
        tally->idle_ops++;
        tally->idle_lateness_ns += timing->issued_ns - stream->due_ns;
    }
}

void stream_complete(struct stream *stream, const struct window *window,
                     const struct op_timing *timing, struct tally *tally)
{
    stream->waiting_ns += overlap_ns(window, ready_ns(stream), timing->issued_ns);
    stream->in_storage_ns += overlap_ns(window, timing->issued_ns, timing->completed_ns);
    if (!timing->failed)
        count_op(stream, window, timing, tally);
    stream->free_ns = timing->completed_ns;
    stream->last_issued_ns = timing->issued_ns;
    stream->op = sequence_next(&stream->sequence);
    move_to_slot(stream, stream->slot + 1);
}

void stream_settle(struct stream *stream, const struct window *window, struct tally *tally)
{
    tally->in_storage_ns += stream->in_storage_ns;
    if (!is_paced(stream))
        return;
    struct component_tally *component = &tally->components[stream->id.component];
    stream_drop_backlog(stream, window, window->end_ns);
    stream->waiting_ns += overlap_ns(window, ready_ns(stream), window->end_ns);
    for (; stream->due_ns < window->end_ns; move_to_slot(stream, stream->slot + 1)) {
        histogram_record(&component->kinds[stream->op.kind].from_schedule,
                         window->end_ns - stream->due_ns);
        stream->op = sequence_next(&stream->sequence);
        tally->never_issued++;
    }
    const uint64_t due = pacer_ops_before(&stream->pacer, window->end_ns) -
                         pacer_ops_before(&stream->pacer, window->start_ns);
    /* The allowance is for rounding at the window's edges, not for an op that is stuck. */
    const bool stuck = stream->completed == 0 && stream->free_ns > window->end_ns &&
                       stream->free_ns - stream->last_issued_ns > window->end_ns - window->start_ns;
    const uint64_t credited = MIN(due, stream->completed + !stuck);
    component->due += due;
    component->credited += credited;
    if (credited == due)
        return;
    if ((double)credited / (double)due < tally->slowest_fraction) {
        tally->slowest_fraction = (double)credited / (double)due;
        tally->slowest_stream = stream->id;
    }
    /* A stream that missed only the last instant says nothing about what held the others back. */
    if ((double)credited < 0.99 * (double)due) {
        tally->behind_in_storage_ns += stream->in_storage_ns;
        tally->behind_waiting_ns += stream->waiting_ns;
    }
}
