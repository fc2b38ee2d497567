#include "engine/load/worker.h"

#include "engine/io/thread.h"

/* While one thread serves quick ops without a pause, a watch would only take its CPU. So the watch
 * waits for half as long as that has gone on, up to this. */
#define LONGEST_WATCH_NS NS_PER_MS
/* A stall counts as no more than this, so that a few quick ops wash it out of the average. */
#define LONGEST_COST_NS (100 * NS_PER_US)
/* A thread that has been parked this long ends, so that one stall does not hold its threads and
 * their buffers for the rest of the point. */
#define PARKED_LIFE_NS (5 * NS_PER_S)

static uint64_t now_of(const struct pool *pool)
{
    return pool->spec.setup->clock->now_ns();
}

static void *run_thread(void *argument);

/* Starting one under the lock is rare: a warm-up usually grows all the threads that are needed. */
int worker_add(struct pool *pool)
{
    struct worker *worker = xcalloc(1, sizeof *worker);
    worker->pool = pool;
    sem_init(&worker->sleeper.bell, 0, 0);
    const bool reserved = issuer_reserve(&worker->issuer, pool->spec.setup,
                                         issuer_buffer_bytes(pool->spec.setup->workload));
    const int cause = reserved ? thread_start(&worker->thread, run_thread, worker) : ENOMEM;
    if (cause) {
        if (reserved)
            buffer_destroy(&worker->issuer.buffer);
        free(worker);
        pool->spec.max_threads = pool->running;
        return cause;
    }
    worker->next = pool->workers;
    pool->workers = worker;
    pool->running++;
    pool->accounting.tally->threads =
        MAX(pool->accounting.tally->threads, pool->running + (pool->lane != NULL));
    idle_list_expect(&pool->idle_list, &worker->sleeper);
    return 0;
}

static uint64_t next_look_ns(const struct pool *pool, uint64_t now_ns)
{
    return pool->lane && pool->begun ? now_ns + LANE_LOOK_NS : NEVER;
}

static uint64_t watch_delay_ns(const struct worker *worker, uint64_t now_ns)
{
    return MIN((now_ns - worker->awake_since_ns) / 2, LONGEST_WATCH_NS);
}

/* Before an op that might block, sees to it that another thread will be there for the next one. */
static struct sleeper *arrange_cover(const struct worker *worker, uint64_t now_ns, bool quick)
{
    struct pool *pool = worker->pool;
    const uint64_t next_ns = MIN(queue_first_ns(&pool->queue), next_look_ns(pool, now_ns));
    if (next_ns >= pool->window.end_ns)
        return NULL;
    const uint64_t needed_ns = !quick && next_ns <= now_ns
                                   ? now_ns
                                   : MAX(next_ns, now_ns) + 2 * WATCH_SPACING_NS +
                                         (quick ? watch_delay_ns(worker, now_ns) : 0);
    if (idle_list_covers(&pool->idle_list, needed_ns))
        return NULL;
    struct sleeper *summoned = idle_list_summon(&pool->idle_list);
    if (!summoned && (pool->running >= pool->spec.max_threads || worker_add(pool) != 0))
        pool->accounting.tally->threads_denied +=
            next_ns <= now_ns && next_ns >= pool->window.start_ns;
    return summoned;
}

static uint32_t *cost_of(struct pool *pool, const struct stream *stream)
{
    return &pool->cost_ns[stream->id.component][stream->op.spec];
}

static void credit(struct worker *worker, struct stream *stream, const struct op_timing *timing)
{
    struct pool *pool = worker->pool;
    uint32_t *cost_ns = cost_of(pool, stream);
    *cost_ns = (uint32_t)((15 * (uint64_t)*cost_ns +
                           MIN(timing->completed_ns - worker->serving_since_ns, LONGEST_COST_NS)) /
                          16);
    const struct backend *backend = pool->spec.setup->backend;
    if (backend->fell_back && backend->fell_back(worker->issuer.context))
        pool->accounting.tally->ringless_transfers +=
            op_transfers(stream->op.kind) && stream->due_ns >= pool->window.start_ns;
    if (pool->lane && lane_is_meant_for(stream))
        pool->accounting.tally->shared_ring_passed_on +=
            !timing->failed && window_measures(&pool->window, timing->completed_ns);
    pool->is_attended = true;
    accounting_credit(&pool->accounting, &pool->window, stream, timing, worker->issuer.failure);
    pool->is_attended = false;
}

bool workers_enqueue(struct pool *pool, struct stream *stream)
{
    if (stream->is_queued || stream->due_ns == NEVER)
        return false;
    stream->is_queued = true;
    if (pool->loop) {
        event_loop_take(pool->loop, stream);
        return false;
    }
    if (pool->lane && lane_takes(pool->lane, stream))
        return false;
    queue_push(&pool->queue, (uint32_t)(stream - pool->streams), stream->due_ns,
               stream->id.component);
    return true;
}

/* A wake-up that comes from the lane, another pool or the main thread has to find a thread here. */
void workers_wake(struct stream *stream)
{
    struct pool *pool = stream->pool;
    if (!workers_enqueue(pool, stream) || stream->due_ns >= pool->window.end_ns ||
        pool->is_attended || pool->running == 0 ||
        idle_list_covers(&pool->idle_list, stream->due_ns))
        return;
    struct sleeper *summoned = idle_list_summon(&pool->idle_list);
    if (summoned)
        sem_post(&summoned->bell);
    else if (pool->running < pool->spec.max_threads)
        worker_add(pool);
}

/* Returns the time to use as now. The end of a quick op is recent enough, and spares a reading of
 * the clock, unless its data was verified after that. */
static uint64_t serve(struct worker *worker, struct stream *stream, uint64_t now_ns, bool quick)
{
    struct pool *pool = worker->pool;
    struct sleeper *cover = arrange_cover(worker, now_ns, quick);
    const uint64_t end_ns = pool->window.end_ns;
    const uint64_t start_ns = pool->window.start_ns;
    worker->serving = stream;
    worker->serving_since_ns = now_ns;
    if (quick)
        pool->quick_worker = worker;

    pthread_mutex_unlock(pool->lock);
    if (cover)
        sem_post(&cover->bell);
    cpu_account_follow(&worker->account, now_ns, start_ns);
    struct attempt attempt;
    const bool issued = issuer_issue(&worker->issuer, stream, end_ns, &attempt);
    pthread_mutex_lock(pool->lock);

    if (issued && attempt.timing.issued_ns < pool->window.end_ns)
        credit(worker, stream, &attempt.timing);
    worker->serving = NULL;
    if (pool->quick_worker == worker)
        pool->quick_worker = NULL;
    workers_enqueue(pool, stream);
    return quick && !pool->spec.setup->verify ? attempt.timing.completed_ns : now_of(pool);
}

/* Returns false if the thread has been idle for so long that it should end. */
static bool rest(struct worker *worker, uint64_t now_ns)
{
    struct pool *pool = worker->pool;
    struct sleeper *sleeper = &worker->sleeper;
    const struct worker *other = pool->quick_worker;
    idle_list_enlist(&pool->idle_list, sleeper, &pool->queue,
                     other ? watch_delay_ns(other, other->serving_since_ns) : 0,
                     next_look_ns(pool, now_ns));
    const bool parked = sleeper->wake_ns == NEVER && pool->idle_list.watch_count > 0;
    const bool is_spare = sleeper->wake_ns == NEVER && pool->running > WATCHES_AHEAD + 1;
    const uint64_t ends_ns = is_spare ? now_ns + PARKED_LIFE_NS : NEVER;
    const uint64_t wake_ns =
        parked ? ends_ns : MIN(MIN(sleeper->wake_ns, ends_ns), pool->window.end_ns);
    pthread_mutex_unlock(pool->lock);
    pool->spec.setup->clock->wait_until(&sleeper->bell, wake_ns);
    pthread_mutex_lock(pool->lock);
    return !is_spare || sleeper->wake_ns != NEVER || now_of(pool) < ends_ns ||
           pool->running <= WATCHES_AHEAD + 1;
}

/* A second thread on quick ops would only fight the first for CPU, unless the first has stalled. */
static bool quick_ops_are_in_hand(struct pool *pool, uint64_t now_ns)
{
    const struct worker *other = pool->quick_worker;
    if (!other || now_ns >= other->serving_since_ns + WATCH_SPACING_NS)
        return false;
    pool->idle_list.last_wake_ns = MAX(pool->idle_list.last_wake_ns, other->serving_since_ns);
    return true;
}

/* Serves the first op if it is due, and moves `now_ns` on to its end. Returns false if there is
 * nothing for this thread to do. */
static bool take_turn(struct worker *worker, uint64_t *now_ns)
{
    struct pool *pool = worker->pool;
    if (queue_first_ns(&pool->queue) > *now_ns)
        return false;
    struct stream *stream = &pool->streams[queue_first(&pool->queue)];
    const bool quick = *cost_of(pool, stream) < QUICK_OP_NS;
    if (quick && quick_ops_are_in_hand(pool, *now_ns))
        return false;
    queue_pop(&pool->queue);
    stream_prefetch(&pool->streams[queue_first(&pool->queue)]);
    stream->is_queued = false;
    pool->is_attended = true;
    const bool ready = stream_is_ready(stream, &pool->window, *now_ns);
    pool->is_attended = false;
    if (ready)
        *now_ns = serve(worker, stream, *now_ns, quick);
    else
        workers_enqueue(pool, stream);
    return true;
}

/* Returns false if it ends before the window does. */
static bool work(struct worker *worker)
{
    struct pool *pool = worker->pool;
    uint64_t now_ns = 0;
    for (bool woke = true, is_wanted = true;;) {
        if (woke || queue_first_ns(&pool->queue) > now_ns)
            now_ns = now_of(pool);
        if (woke) {
            worker->awake_since_ns = now_ns;
            idle_list_leave(&pool->idle_list, &worker->sleeper, pool->begun ? now_ns : 0);
        }
        if (now_ns >= pool->window.end_ns)
            break;
        if (!is_wanted)
            return false;
        if (pool->lane)
            lane_look(pool->lane, now_ns);
        woke = !take_turn(worker, &now_ns);
        if (woke)
            is_wanted = rest(worker, now_ns);
    }
    /* Parked threads may have no timer, so each thread that leaves wakes the next. */
    if (pool->idle_list.parked)
        sem_post(&idle_list_summon(&pool->idle_list)->bell);
    return true;
}

void worker_join(struct worker *worker)
{
    if (worker)
        pthread_join(worker->thread, NULL);
    free(worker);
}

/* Returns the thread that retired before it. */
static struct worker *retire(struct worker *worker)
{
    struct pool *pool = worker->pool;
    struct worker **link = &pool->workers;
    while (*link != worker)
        link = &(*link)->next;
    *link = worker->next;
    struct worker *previous = pool->retired;
    pool->retired = worker;
    return previous;
}

static void *run_thread(void *argument)
{
    struct worker *worker = argument;
    struct pool *pool = worker->pool;
    const int node = pool->spec.node;
    issuer_enter_thread("aiload-worker", node);
    issuer_start(&worker->issuer);
    pthread_mutex_lock(pool->lock);
    struct worker *previous = work(worker) ? NULL : retire(worker);
    pool->running--;
    pool->accounting.tally->cpu_wait_ns += cpu_account_wait_ns(&worker->account);
    if (node != NO_NODE)
        pool->accounting.tally->threads_astray += !placement_holds(
            node, worker->issuer.buffer.ready_bytes ? worker->issuer.buffer.data : NULL);
    pthread_mutex_unlock(pool->lock);
    issuer_stop(&worker->issuer);
    buffer_destroy(&worker->issuer.buffer);
    worker_join(previous);
    return NULL;
}
