#include "engine/load/lane.h"

#include "engine/io/thread.h"
#include "engine/load/batcher.h"
#include "engine/load/idle_list.h"

/* No turn should take this long. Asking the kernel why costs some 20 us, so it is done no more
 * often than once in LANE_LOOK_NS. */
#define STALL_NS (250 * NS_PER_US)
/* A full drive queue blocks a submission, and stays full for as long as the load is too high. */
#define FIRST_REST_NS NS_PER_S

struct lane {
    struct lane_home home;
    pthread_t thread;
    struct batcher *batcher; /* NULL unless it runs, and got a ring */
    struct queue queue;
    uint64_t *taken_ns; /* for each stream; 0 unless it has an op here */
    uint32_t in_flight, max_in_flight;
    uint64_t asleep_until_ns; /* 0 while it is awake */
    uint64_t woke_ns;
    _Atomic uint64_t busy_since_ns;
    uint64_t asked_ns;
    bool is_stalled, is_resting, lacks_ring, is_done;
    uint64_t rest_ns, rests_until_ns;
    double carried_ns; /* the latencies of its ops in the window */
};

bool lane_is_meant_for(const struct stream *stream)
{
    return stream->set && stream->set->capabilities.shares_ring &&
           op_suits_shared_ring(&stream->component->ops[stream->op.spec]);
}

bool lane_takes(struct lane *lane, struct stream *stream)
{
    if (stream->needs_thread || !lane_is_meant_for(stream) || stream->op.syncs)
        return false;
    lane->home.accounting->tally->ringless_transfers += lane->lacks_ring;
    if (lane->is_resting)
        return false;
    queue_push(&lane->queue, (uint32_t)(stream - lane->home.streams), stream->due_ns,
               stream->id.component);
    if (stream->due_ns + WATCH_SPACING_NS < lane->asleep_until_ns)
        lane_follow(lane);
    return true;
}

void lane_follow(struct lane *lane)
{
    if (lane->asleep_until_ns)
        ring_wake(batcher_ring(lane->batcher));
    lane->asleep_until_ns = 0;
}

static struct stream *pop(struct lane *lane)
{
    struct stream *stream = &lane->home.streams[queue_pop(&lane->queue)];
    stream->is_queued = false;
    return stream;
}

static void give_up_queue(struct lane *lane)
{
    lane->is_resting = true;
    while (queue_first_ns(&lane->queue) != NEVER) {
        struct stream *stream = pop(lane);
        stream->wake(stream);
    }
}

void lane_look(struct lane *lane, uint64_t now_ns)
{
    const uint64_t since_ns = atomic_load_explicit(&lane->busy_since_ns, memory_order_relaxed);
    if (!since_ns || lane->is_resting || now_ns < since_ns + STALL_NS ||
        now_ns < lane->asked_ns + LANE_LOOK_NS)
        return;
    lane->asked_ns = now_ns;
    /* If it has moved on meanwhile, it may only be waiting for the lock that this thread holds. */
    lane->is_stalled = ring_is_blocked(batcher_ring(lane->batcher)) &&
                       atomic_load(&lane->busy_since_ns) == since_ns;
    if (lane->is_stalled)
        give_up_queue(lane);
}

static void follow_rest(struct lane *lane, uint64_t now_ns)
{
    if (lane->is_stalled) {
        lane->rest_ns = MAX(2 * lane->rest_ns, FIRST_REST_NS);
        lane->rests_until_ns = now_ns + lane->rest_ns;
        lane->is_stalled = false;
        give_up_queue(lane);
    }
    lane->is_resting = now_ns < lane->rests_until_ns;
}

static void credit(struct lane *lane, const struct ring_op *op)
{
    const struct op_timing *timing = &op->attempt.timing;
    struct tally *tally = lane->home.accounting->tally;
    if (!timing->failed && window_measures(lane->home.window, timing->completed_ns)) {
        tally->shared_ring_transfers++;
        tally->shared_ring_added_ns += MIN(op->added_ns, op_latency_ns(timing));
        lane->carried_ns += (double)op_latency_ns(timing);
    }
    accounting_credit(lane->home.accounting, lane->home.window, op->stream, timing,
                      op->issuer.failure);
}

static void take_back(struct lane *lane, const struct ring_op *op)
{
    struct stream *stream = op->stream;
    lane->taken_ns[stream - lane->home.streams] = 0;
    lane->in_flight--;
    if (op->outcome != COMPLETED)
        stream->needs_thread = true;
    else if (op->attempt.timing.issued_ns < lane->home.window->end_ns)
        credit(lane, op);
    if (op->outcome == RING_REFUSED && !lane->is_resting)
        lane->is_stalled = true;
    stream->wake(stream);
}

static void fill_batch(struct lane *lane, uint64_t now_ns)
{
    while (queue_first_ns(&lane->queue) <= now_ns && now_ns < lane->home.window->end_ns &&
           batcher_has_room(lane->batcher)) {
        struct stream *stream = pop(lane);
        if (!stream_is_ready(stream, lane->home.window, now_ns)) {
            stream->wake(stream);
            continue;
        }
        lane->taken_ns[stream - lane->home.streams] = now_ns;
        lane->in_flight++;
        lane->max_in_flight = MAX(lane->max_in_flight, lane->in_flight);
        batcher_add(lane->batcher, stream);
    }
}

/* Like the watches, it lets one wake-up serve several ops at high rates. */
static uint64_t deadline_of(const struct lane *lane, uint64_t now_ns)
{
    if (now_ns >= lane->home.window->end_ns)
        return NEVER;
    const uint64_t next_ns =
        lane->is_resting ? lane->rests_until_ns
                         : MAX(queue_first_ns(&lane->queue), lane->woke_ns + WATCH_SPACING_NS);
    return MIN(next_ns, lane->home.window->end_ns);
}

static void work(struct lane *lane, struct cpu_account *account)
{
    const struct window *window = lane->home.window;
    for (;;) {
        const uint64_t now_ns = lane->home.setup->clock->now_ns();
        if (now_ns >= window->end_ns && !lane->in_flight)
            return;
        follow_rest(lane, now_ns);
        fill_batch(lane, now_ns);
        const bool waits = !batcher_has_batch(lane->batcher);
        const uint64_t deadline_ns = lane->asleep_until_ns = waits ? deadline_of(lane, now_ns) : 0;
        const uint64_t start_ns = window->start_ns;
        lane->woke_ns = waits ? lane->woke_ns : now_ns;

        pthread_mutex_unlock(lane->home.lock);
        cpu_account_follow(account, now_ns, start_ns);
        const struct ring_op *ended =
            batcher_take_turn(lane->batcher, deadline_ns, &lane->busy_since_ns);
        pthread_mutex_lock(lane->home.lock);

        lane->asleep_until_ns = 0;
        for (; ended; ended = ended->next)
            take_back(lane, ended);
    }
}

/* While it waits for a CPU, so do all its ops in flight. */
static void settle(const struct lane *lane, const struct cpu_account *account)
{
    struct tally *tally = lane->home.accounting->tally;
    tally->shared_ring_depth += lane->max_in_flight;
    if (account->is_open && lane->carried_ns > 0) {
        const double window_ns = (double)window_measured_ns(lane->home.window);
        tally->cpu_wait_ns += cpu_account_wait_ns(account) * fmax(1, lane->carried_ns / window_ns);
        tally->shared_ring_cpu_share = fmin(1, cpu_account_used_ns(account) / window_ns);
    }
    if (lane->home.node != NO_NODE &&
        !placement_holds(lane->home.node, batcher_memory(lane->batcher)))
        tally->threads_astray++;
}

static void *run_lane(void *argument)
{
    struct lane *lane = argument;
    const struct lane_home *home = &lane->home;
    issuer_enter_thread("aiload-ring", home->node);
    struct batcher *batcher = batcher_new(home->setup, home->stream_count, home->setup->lane_bytes);
    pthread_mutex_lock(home->lock);
    lane->batcher = batcher;
    lane->lacks_ring = !batcher;
    if (batcher) {
        struct cpu_account account = {0};
        work(lane, &account);
        settle(lane, &account);
    }
    give_up_queue(lane);
    lane->batcher = NULL;
    lane->is_done = true;
    pthread_mutex_unlock(home->lock);
    if (batcher)
        batcher_free(batcher);
    return NULL;
}

struct lane *lane_start(const struct lane_home *home)
{
    struct lane *lane = xcalloc(1, sizeof *lane);
    lane->home = *home;
    if (thread_start(&lane->thread, run_lane, lane) != 0) {
        free(lane);
        return NULL;
    }
    lane->queue = queue_new(home->stream_count);
    lane->taken_ns = xcalloc(home->stream_count, sizeof *lane->taken_ns);
    return lane;
}

void lane_find_oldest(const struct lane *lane, struct oldest_op *oldest)
{
    for (uint32_t i = 0; lane->in_flight && i < lane->home.stream_count; i++) {
        const struct stream *stream = &lane->home.streams[i];
        if (lane->taken_ns[i])
            oldest_op_consider(
                oldest, lane->taken_ns[i],
                &(struct issuer){lane->home.setup, .call = op_kinds[stream->op.kind].call}, stream);
    }
}

bool lane_is_done(const struct lane *lane)
{
    return lane->is_done;
}

void lane_free(struct lane *lane)
{
    pthread_join(lane->thread, NULL);
    queue_free(&lane->queue);
    free(lane->taken_ns);
    free(lane);
}
