#include "engine/load/stream.h"

void stream_start(struct stream *stream, const struct source *source,
                  const struct workload *workload, struct stream_id id, uint64_t seed,
                  const struct target *target)
{
    *stream = (struct stream){.source = source, .id = id, .target = target};
    for (int kind = 0; kind < TRANSFER_KIND_COUNT; kind++)
        stream->fds[kind] = -1;
    sequence_start(&stream->sequence, workload, id, seed);
}

void stream_schedule(struct stream *stream, const struct workload *workload, uint64_t start_ns)
{
    stream->free_ns = start_ns;
    stream->source->begin(stream, workload);
}

bool stream_drop_backlog(struct stream *stream, const struct window *window, uint64_t now_ns)
{
    if (now_ns < window->start_ns || stream->due_ns >= window->start_ns)
        return false;
    stream->free_ns = MAX(stream->free_ns, window->start_ns);
    stream->due_ns = stream->free_ns;
    if (stream->source->skip_warmup)
        stream->source->skip_warmup(stream, window);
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
    stream->source->advance(stream);
}

void stream_settle(struct stream *stream, const struct window *window, struct tally *tally)
{
    tally->in_storage_ns += stream->in_storage_ns;
    stream_drop_backlog(stream, window, window->end_ns);
    stream->waiting_ns += overlap_ns(window, ready_ns(stream), window->end_ns);
    if (stream->source->settle)
        stream->source->settle(stream, window, tally);
}
