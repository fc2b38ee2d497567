#include "engine/load/source.h"

static void move_to_slot(struct stream *stream, uint64_t slot)
{
    stream->slot = slot;
    stream->due_ns = pacer_due_ns(&stream->pacer, slot);
}

static void paced_begin(struct stream *stream, const struct workload *workload)
{
    stream->pacer = pacer_new(workload, stream->id, stream->free_ns);
    stream->op = sequence_next(&stream->sequence);
    move_to_slot(stream, 0);
}

static void paced_advance(struct stream *stream)
{
    stream->op = sequence_next(&stream->sequence);
    move_to_slot(stream, stream->slot + 1);
}

/* Only slots are dropped, never ops, so the order of ops does not depend on the storage's speed. */
static void paced_skip_warmup(struct stream *stream, const struct window *window)
{
    move_to_slot(stream, pacer_ops_before(&stream->pacer, window->start_ns));
}

static void paced_settle(struct stream *stream, const struct window *window, struct tally *tally)
{
    struct component_tally *component = &tally->components[stream->id.component];
    for (; stream->due_ns < window->end_ns; paced_advance(stream)) {
        histogram_record(&component->kinds[stream->op.kind].from_schedule,
                         window->end_ns - stream->due_ns);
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

static void eager_advance(struct stream *stream)
{
    stream->op = sequence_next(&stream->sequence);
    stream->due_ns = stream->free_ns;
}

static void eager_begin(struct stream *stream, const struct workload *workload)
{
    (void)workload;
    eager_advance(stream);
}

const struct source *source_for(const struct component *component)
{
    static const struct source paced = {paced_begin, paced_advance, paced_skip_warmup,
                                        paced_settle};
    static const struct source eager = {eager_begin, eager_advance, NULL, NULL};
    return component->ops_per_ks ? &paced : &eager;
}
