/* Streams with a mix of ops. With a rate they are an open loop: ops fall due on a schedule,
 * whatever the storage does. Without one, as in a baseline, each op is due as the last completes.
 */
#include "engine/load/load_kind.h"
#include "workloads/load_kind.h"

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

static void paced_advance(struct stream *stream, uint64_t done_ns)
{
    (void)done_ns;
    stream->op = sequence_next(&stream->sequence);
    move_to_slot(stream, stream->slot + 1);
}

/* The backlog of the warm-up, and of a halt, is forgiven. Only slots are dropped, never ops, so the
 * order of ops does not depend on the storage's speed. */
static bool is_ready(struct stream *stream, const struct window *window, uint64_t now_ns)
{
    if (now_ns < window->resumed_ns || stream->due_ns >= window->resumed_ns)
        return true;
    stream->due_ns = stream->free_ns = MAX(stream->free_ns, window->resumed_ns);
    if (stream->component->ops_per_ks)
        move_to_slot(stream, pacer_ops_before(&stream->pacer, window->resumed_ns));
    return false;
}

static void paced_follow(struct stream *stream, const struct window *before,
                         const struct window *window)
{
    if (window->halts_ns == before->halts_ns)
        return;
    stream->excused += pacer_ops_before(&stream->pacer, window->resumed_ns) -
                       pacer_ops_before(&stream->pacer, window->halted_ns);
    stream->halts += window->end_ns != window->resumed_ns;
}

/* A longer backlog is counted in so many runs of ops, each by its middle and by one op's kind. That
 * keeps its number, its mean and its longest wait, and moves no other wait by more than 0.1% of
 * that. */
#define BACKLOG_RUNS 512

static void count_backlog(struct stream *stream, uint64_t end_ns, struct tally *tally)
{
    const uint64_t end_slot = pacer_ops_before(&stream->pacer, end_ns);
    const uint64_t run = divide_up(end_slot - MIN(end_slot, stream->slot), BACKLOG_RUNS);
    for (uint64_t count = 1; stream->due_ns < end_ns; count = MIN(run, end_slot - stream->slot)) {
        const uint64_t last_ns = pacer_due_ns(&stream->pacer, stream->slot + count - 1);
        histogram_record_many(
            &tally->components[stream->id.component].kinds[stream->op.kind].from_schedule,
            end_ns - stream->due_ns - (last_ns - stream->due_ns) / 2, count);
        tally->never_issued += count;
        stream->slot += count - 1;
        paced_advance(stream, 0);
    }
}

static void paced_settle(struct stream *stream, const struct window *window, struct tally *tally)
{
    struct component_tally *component = &tally->components[stream->id.component];
    is_ready(stream, window, window->end_ns);
    count_backlog(stream, window->end_ns, tally);

    const uint64_t due = pacer_ops_before(&stream->pacer, window->end_ns) -
                         pacer_ops_before(&stream->pacer, window->start_ns) - stream->excused;
    /* The allowance is for rounding at the window's edges, not for an op that is stuck. */
    const bool stuck = stream->completed == 0 && stream->free_ns > window->end_ns &&
                       stream->free_ns - stream->last_issued_ns > window_measured_ns(window);
    const uint64_t credited = MIN(due, stream->completed + (stuck ? 0 : 1 + stream->halts));
    component->due += due;
    component->credited += credited;
    if (credited == due)
        return;
    if ((double)credited / (double)due < tally->slowest_fraction) {
        tally->slowest_fraction = (double)credited / (double)due;
        tally->slowest_stream = stream->id;
    }
    /* A stream that missed only the last instant says nothing about what held the others back. */
    if ((double)credited < 0.99 * (double)due)
        stream_fell_behind(stream, tally);
}

static void eager_advance(struct stream *stream, uint64_t done_ns)
{
    stream->op = sequence_next(&stream->sequence);
    stream->due_ns = done_ns;
}

static void eager_begin(struct stream *stream, const struct workload *workload)
{
    (void)workload;
    eager_advance(stream, stream->free_ns);
}

static const struct source paced_source = {.begin = paced_begin,
                                           .advance = paced_advance,
                                           .is_ready = is_ready,
                                           .follow = paced_follow,
                                           .settle = paced_settle,
                                           .has_schedule = true};
static const struct source eager_source = {
    .begin = eager_begin, .advance = eager_advance, .is_ready = is_ready, .has_schedule = true};

static void add_stream(const struct point_setup *setup, struct pool *pool, struct stream_id id,
                       const struct dataset *set)
{
    struct stream *stream = pool_add_stream(pool, id, set);
    stream->source = stream->component->ops_per_ks ? &paced_source : &eager_source;
    sequence_start(&stream->sequence, setup->workload, id, setup->seed,
                   (uint32_t)setup->sharing.count);
    sequence_vary_walk(&stream->sequence, setup->walk);
}

static void add_streams(struct load *load, const struct node_share *share, struct pools *pools)
{
    const struct point_setup *setup = load->setup;
    const struct workload *workload = setup->workload;
    const uint64_t count = share_of(load, share, setup->pools);
    const uint64_t streams = workload_demands(workload).pooled_streams * share->jobs.count;
    const double threads =
        setup->max_threads * (double)share->jobs.count / (double)load->jobs.count;
    const struct pool_spec spec = {.setup = setup,
                                   .stream_count = (uint32_t)divide_up(streams, count),
                                   .max_threads = (uint32_t)ceil(threads / (double)count),
                                   .node = share->node};
    const size_t first = pools->count;
    for (uint64_t i = 0; i < count; i++)
        *APPEND(*pools) = pool_new(&spec);

    /* Dealing component by component gives each pool the same share of each. */
    size_t next = 0;
    for (uint16_t c = 0; c < workload->component_count; c++) {
        if (workload->components[c].kind != LOAD_PACED)
            continue;
        EACH(job, share->jobs)
            for (uint16_t i = 0; i < workload->components[c].instances; i++)
                add_stream(setup, pools->items[first + next++ % count],
                           (struct stream_id){job->job, c, i}, job->set);
    }
}

static const struct load_kind *row_for(const struct workload *workload)
{
    extern const struct load_kind paced_kind, stock_kind;
    return workload->components[0].stock_files ? &stock_kind : &paced_kind;
}

const struct load_kind paced_kind = {.row_for = row_for, .add_streams = add_streams};
