#include "engine/load/stream.h"

void stream_begin(struct stream *stream, const struct workload *workload, uint64_t start_ns)
{
    stream->free_ns = start_ns;
    stream->source->begin(stream, workload);
}

static uint64_t ready_ns(const struct stream *stream)
{
    return MAX(stream->due_ns, stream->free_ns);
}

static void count_parts(const struct op *op, const struct op_timing *timing, struct tally *tally)
{
    const struct io_times *parts = &timing->parts;
    if (parts->opened)
        histogram_record(&tally->opens, parts->open_ns);
    if (parts->synced)
        histogram_record(&tally->fsyncs, parts->fsync_ns);
    if (op->size_bytes)
        histogram_record(&tally->transfers, op_latency_ns(timing) - parts->open_ns -
                                                parts->fsync_ns - parts->close_ns);
}

/* An op can be a straggler from the warm-up or a halt, which was taken just before they ended. */
static bool is_timed(const struct stream *stream, const struct window *window,
                     const struct op_timing *timing)
{
    return window_measures(window, timing->issued_ns) &&
           (!stream->source->has_schedule || window_measures(window, stream->due_ns));
}

void stream_count_part(struct stream *stream, const struct window *window, uint64_t size_bytes,
                       const struct op_timing *timing, struct tally *tally)
{
    struct op_tally *kind = &tally->components[stream->id.component].kinds[stream->op.kind];
    if (window_measures(window, timing->completed_ns)) {
        stream->completed++;
        kind->completed++;
        kind->bytes += size_bytes;
        tally->files_opened += timing->parts.opened;
    }
    if (!is_timed(stream, window, timing))
        return;
    histogram_record(&kind->latency, op_latency_ns(timing));
    count_parts(&stream->op, timing, tally);
    if (stream->source->has_schedule)
        histogram_record(&kind->from_schedule,
                         timing->issued_ns - stream->due_ns + op_latency_ns(timing));
}

static void count_lateness(const struct stream *stream, const struct window *window,
                           const struct op_timing *timing, struct tally *tally)
{
    if (stream->free_ns >= stream->due_ns || !is_timed(stream, window, timing))
        return;
    tally->idle_ops++;
    tally->idle_lateness_ns += timing->issued_ns - stream->chore_ns - stream->due_ns;
}

/* Evicting and verifying hold the stream up, but they are the generator's doing. */
void stream_complete(struct stream *stream, const struct window *window,
                     const struct op_timing *timing, struct tally *tally)
{
    const uint64_t done_ns = timing->issued_ns + op_latency_ns(timing);
    const uint64_t began_ns = timing->issued_ns - stream->chore_ns;
    stream->waiting_ns += window_overlap_ns(window, ready_ns(stream), began_ns);
    stream->in_storage_ns += window_overlap_ns(window, began_ns, done_ns);
    if (!timing->failed && !timing->is_counted)
        stream_count_part(stream, window, stream->op.size_bytes, timing, tally);
    if (!timing->failed)
        count_lateness(stream, window, timing, tally);
    stream->chore_ns = 0;
    stream->free_ns = done_ns;
    stream->needs_thread = false;
    stream->last_issued_ns = timing->issued_ns;
    stream->source->advance(stream, done_ns);
}

void stream_settle(struct stream *stream, const struct window *window, struct tally *tally)
{
    tally->in_storage_ns += stream->in_storage_ns;
    stream->waiting_ns += window_overlap_ns(window, ready_ns(stream), window->end_ns);
    if (stream->source->settle)
        stream->source->settle(stream, window, tally);
}

void stream_fell_behind(const struct stream *stream, struct tally *tally)
{
    tally->behind_in_storage_ns += stream->in_storage_ns;
    tally->behind_waiting_ns += stream->waiting_ns;
}
