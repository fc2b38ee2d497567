#include "engine/load/pool.h"

#include "engine/host/resources.h"
#include "engine/io/thread.h"
#include "engine/load/idle_list.h"

/* One to serve, one on watch, and one to take over the watch when that wakes. */
#define FIRST_THREADS 3

/* Ops expected to take less than this are served in a row by one thread: waking another would cost
 * more CPU than the op, and take about as long. */
#define QUICK_OP_NS (15 * NS_PER_US)
/* A stall counts as no more than this, so that a few quick ops wash it out of the average. */
#define LONGEST_COST_NS (100 * NS_PER_US)

struct worker {
    struct sleeper sleeper;
    struct pool *pool;
    struct worker *next;
    pthread_t thread;
    struct stream *serving;
    uint64_t serving_since_ns;
    bool has_entered_window;
    double cpu_wait_before_ns; /* by then */
    struct issuer issuer;
};

struct pool {
    struct pool_spec spec;
    pthread_mutex_t own_lock;
    pthread_mutex_t *lock; /* guards all below; never held during an op */
    struct window window;
    bool begun;
    struct stream *streams;
    uint32_t stream_count;
    struct queue queue;
    struct idle_list idle_list;
    struct worker *workers;
    uint32_t running;
    const struct worker *quick_worker;
    uint32_t cost_ns[MAX_COMPONENTS][MAX_OPS_IN_MIX]; /* a moving average of each op's duration */
    struct tally *tally;
    struct second_tally *seconds;
    uint64_t seconds_held, seconds_taken;
    bool is_attended; /* one of its threads holds the lock, and will look at the queue next */
};

static uint64_t now_of(const struct pool *pool)
{
    return pool->spec.setup->clock->now_ns();
}

static void *run_thread(void *argument);

/* Called with the lock held: rare, and a warm-up usually grows all the threads that are needed. */
static int add_worker(struct pool *pool)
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
        pool->spec.most_threads = pool->running;
        return cause;
    }
    worker->next = pool->workers;
    pool->workers = worker;
    pool->running++;
    pool->tally->threads++;
    idle_list_expect(&pool->idle_list, &worker->sleeper);
    return 0;
}

/* Before an op that might block, sees to it that another thread will be there for the next one. */
static struct sleeper *arrange_cover(struct pool *pool, uint64_t now_ns, bool quick)
{
    if (pool->queue.count == 0)
        return NULL;
    const uint64_t next_ns = pool->queue.entries[0].due_ns;
    const uint64_t needed_ns =
        !quick && next_ns <= now_ns ? now_ns : MAX(next_ns, now_ns) + 2 * WATCH_SPACING_NS;
    if (next_ns >= pool->window.end_ns || idle_list_covers(&pool->idle_list, needed_ns))
        return NULL;
    struct sleeper *summoned = idle_list_summon(&pool->idle_list);
    if (!summoned && (pool->running >= pool->spec.most_threads || add_worker(pool) != 0))
        pool->tally->threads_denied += next_ns <= now_ns && next_ns >= pool->window.start_ns;
    return summoned;
}

static uint32_t *cost_of(struct pool *pool, const struct stream *stream)
{
    return &pool->cost_ns[stream->id.component][stream->op.spec];
}

/* Each component's sums for it. The array is long enough, unless checkpoints have lengthened the
 * window. */
static struct second_tally *second_at(struct pool *pool, uint64_t second)
{
    const size_t size = pool->tally->component_count * sizeof *pool->seconds;
    if (second >= pool->seconds_held) {
        const uint64_t count = 2 * second + 1;
        pool->seconds = xreallocarray(pool->seconds, count, size);
        memset((char *)pool->seconds + pool->seconds_held * size, 0,
               (count - pool->seconds_held) * size);
        pool->seconds_held = count;
    }
    return &pool->seconds[second * pool->tally->component_count];
}

static void count_second(struct pool *pool, const struct stream *stream,
                         const struct op_timing *timing)
{
    if (timing->failed || timing->completed_ns >= pool->window.end_ns)
        return;
    /* An op credited after its second was taken goes into the next, so that none is lost. */
    const uint64_t second =
        MAX(window_second_of(&pool->window, timing->completed_ns), pool->seconds_taken);
    const uint64_t latency_ns = op_latency_ns(timing);
    second_tally_merge(
        &second_at(pool, second)[stream->id.component],
        &(struct second_tally){1, stream->op.size_bytes, latency_ns, .sum_ns = (double)latency_ns});
}

static void credit(struct worker *worker, struct stream *stream, const struct op_timing *timing)
{
    struct pool *pool = worker->pool;
    struct tally *tally = pool->tally;
    uint32_t *cost_ns = cost_of(pool, stream);
    *cost_ns = (uint32_t)((15 * (uint64_t)*cost_ns +
                           MIN(timing->completed_ns - worker->serving_since_ns, LONGEST_COST_NS)) /
                          16);
    if (timing->failed && tally->errors++ == 0)
        text_copy(tally->first_error, sizeof tally->first_error, worker->issuer.failure);
    const struct backend *backend = pool->spec.setup->backend;
    if (backend->fell_back && backend->fell_back(worker->issuer.context))
        tally->ringless_transfers +=
            op_transfers(stream->op.kind) && stream->due_ns >= pool->window.start_ns;
    count_second(pool, stream, timing);
    pool->is_attended = true;
    stream_complete(stream, &pool->window, timing, tally);
    pool->is_attended = false;
}

static void enqueue(struct pool *pool, struct stream *stream)
{
    if (stream->is_queued || stream->due_ns == NEVER)
        return;
    stream->is_queued = true;
    queue_push(&pool->queue,
               (struct queue_entry){stream->due_ns, (uint32_t)(stream - pool->streams)});
}

/* A wake-up that comes from another pool, or from the main thread, has to find a thread here. */
static void wake(struct stream *stream)
{
    struct pool *pool = stream->pool;
    const bool is_news = !stream->is_queued && stream->due_ns < pool->window.end_ns;
    enqueue(pool, stream);
    if (!is_news || pool->is_attended || pool->running == 0 ||
        idle_list_covers(&pool->idle_list, stream->due_ns))
        return;
    struct sleeper *summoned = idle_list_summon(&pool->idle_list);
    if (summoned)
        sem_post(&summoned->bell);
    else if (pool->running < pool->spec.most_threads)
        add_worker(pool);
}

/* Each thread reads its own account: by the time that another could, it may have ended. */
static void note_entering_window(struct worker *worker, uint64_t now_ns, uint64_t start_ns)
{
    if (worker->has_entered_window || now_ns < start_ns)
        return;
    worker->has_entered_window = true;
    worker->cpu_wait_before_ns = resources_thread_cpu_wait_ns();
}

static void serve(struct worker *worker, struct stream *stream, uint64_t now_ns, bool quick)
{
    struct pool *pool = worker->pool;
    struct sleeper *cover = arrange_cover(pool, now_ns, quick);
    const uint64_t end_ns = pool->window.end_ns;
    const uint64_t start_ns = pool->window.start_ns;
    worker->serving = stream;
    worker->serving_since_ns = now_ns;
    if (quick)
        pool->quick_worker = worker;

    pthread_mutex_unlock(pool->lock);
    if (cover)
        sem_post(&cover->bell);
    note_entering_window(worker, now_ns, start_ns);
    struct op_timing timing;
    const bool issued = issuer_issue(&worker->issuer, stream, end_ns, &timing);
    pthread_mutex_lock(pool->lock);

    if (issued && timing.issued_ns < pool->window.end_ns)
        credit(worker, stream, &timing);
    worker->serving = NULL;
    if (pool->quick_worker == worker)
        pool->quick_worker = NULL;
    enqueue(pool, stream);
}

static void rest(struct worker *worker)
{
    struct pool *pool = worker->pool;
    idle_list_enlist(&pool->idle_list, &worker->sleeper, &pool->queue);
    const uint64_t wake_ns =
        MIN(worker->sleeper.wake_ns, pool->begun ? pool->window.end_ns : NEVER);
    const bool parked = worker->sleeper.wake_ns == NEVER && pool->idle_list.watch_count > 0;
    pthread_mutex_unlock(pool->lock);
    pool->spec.setup->clock->wait_until(&worker->sleeper.bell, parked ? NEVER : wake_ns);
    pthread_mutex_lock(pool->lock);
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

/* Serves the first op if it is due. Returns false if there is nothing for this thread to do. */
static bool take_turn(struct worker *worker, uint64_t now_ns)
{
    struct pool *pool = worker->pool;
    if (pool->queue.count == 0 || pool->queue.entries[0].due_ns > now_ns)
        return false;
    struct stream *stream = &pool->streams[pool->queue.entries[0].stream];
    const bool quick = *cost_of(pool, stream) < QUICK_OP_NS;
    if (quick && quick_ops_are_in_hand(pool, now_ns))
        return false;
    queue_pop(&pool->queue);
    stream->is_queued = false;
    pool->is_attended = true;
    const bool ready =
        !stream->source->is_ready || stream->source->is_ready(stream, &pool->window, now_ns);
    pool->is_attended = false;
    if (ready)
        serve(worker, stream, now_ns, quick);
    else
        enqueue(pool, stream);
    return true;
}

static void ring_all(const struct pool *pool)
{
    for (struct worker *worker = pool->workers; worker; worker = worker->next)
        sem_post(&worker->sleeper.bell);
}

static void work(struct worker *worker)
{
    struct pool *pool = worker->pool;
    for (bool woke = true;;) {
        const uint64_t now_ns = now_of(pool);
        if (woke)
            idle_list_leave(&pool->idle_list, &worker->sleeper, pool->begun ? now_ns : 0);
        if (pool->begun && now_ns >= pool->window.end_ns)
            break;
        woke = !take_turn(worker, now_ns);
        if (woke)
            rest(worker);
    }
    /* Parked threads have no timer, so each thread that leaves wakes the next. */
    if (pool->idle_list.parked)
        sem_post(&idle_list_summon(&pool->idle_list)->bell);
    pool->running--;
}

static void *run_thread(void *argument)
{
    struct worker *worker = argument;
    struct pool *pool = worker->pool;
    const int node = pool->spec.node;
    if (node != NO_NODE)
        placement_enter(node);
    pthread_setname_np(pthread_self(), "aiload-worker");
    clock_sharpen_timers();
    issuer_start(&worker->issuer);
    pthread_mutex_lock(pool->lock);
    work(worker);
    if (worker->has_entered_window)
        pool->tally->cpu_wait_ns += resources_thread_cpu_wait_ns() - worker->cpu_wait_before_ns;
    if (node != NO_NODE)
        pool->tally->threads_in_place += placement_holds(
            node, worker->issuer.buffer.ready_bytes ? worker->issuer.buffer.data : NULL);
    pthread_mutex_unlock(pool->lock);
    issuer_stop(&worker->issuer);
    buffer_destroy(&worker->issuer.buffer);
    return NULL;
}

struct pool *pool_new(const struct pool_spec *spec)
{
    struct pool *pool = xcalloc(1, sizeof *pool);
    pool->spec = *spec;
    pool->spec.most_threads = MIN(spec->most_threads, spec->stream_count);
    pool->own_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pool->lock = spec->lock ? spec->lock : &pool->own_lock;
    pool->streams = xcalloc(spec->stream_count, sizeof *pool->streams);
    pool->queue.entries = xcalloc(spec->stream_count, sizeof *pool->queue.entries);
    pool->tally = tally_new(spec->setup->workload->component_count);
    for (size_t c = 0; c < MAX_COMPONENTS; c++)
        for (size_t op = 0; op < MAX_OPS_IN_MIX; op++)
            pool->cost_ns[c][op] = QUICK_OP_NS;
    return pool;
}

struct stream *pool_add_stream(struct pool *pool, struct stream_id id, const struct target *target)
{
    struct stream *stream = &pool->streams[pool->stream_count++];
    *stream = (struct stream){.id = id,
                              .component = &pool->spec.setup->workload->components[id.component],
                              .target = target,
                              .pool = pool,
                              .wake = wake};
    EACH_IN_ARRAY(fd, stream->fds)
        *fd = -1;
    return stream;
}

bool pool_launch(struct pool *pool, struct error *error)
{
    pthread_mutex_lock(pool->lock);
    int cause = 0;
    while (!cause && pool->running < MIN(pool->spec.most_threads, FIRST_THREADS))
        cause = add_worker(pool);
    pthread_mutex_unlock(pool->lock);
    return !cause ||
           fail(error, "cannot start a worker thread: %s; " THREAD_REMEDY, strerror(cause));
}

static void follow(struct pool *pool, const struct window *window)
{
    const struct window before = pool->window;
    pool->window = *window;
    for (struct stream *stream = pool->streams; stream < pool->streams + pool->stream_count;
         stream++)
        if (stream->source->follow)
            stream->source->follow(stream, &before, window);
    ring_all(pool);
}

void pool_begin(struct pool *pool, const struct window *window)
{
    HOLD(pool->lock);
    pool->seconds_held = window_second_of(window, (window->start_ns == NEVER ? window->warmup_ns
                                                                             : window->start_ns) +
                                                      window->runtime_ns) +
                         1;
    pool->seconds =
        xcalloc(pool->seconds_held * pool->tally->component_count, sizeof *pool->seconds);
    for (uint32_t i = 0; i < pool->stream_count; i++) {
        stream_begin(&pool->streams[i], pool->spec.setup->workload, window->warmup_ns);
        enqueue(pool, &pool->streams[i]);
    }
    pool->begun = true;
    follow(pool, window);
}

void pool_follow(struct pool *pool, const struct window *window)
{
    HOLD(pool->lock);
    follow(pool, window);
}

void pool_stop(struct pool *pool)
{
    HOLD(pool->lock);
    pool->window.end_ns = MIN(pool->window.end_ns, now_of(pool));
    pool->begun = true;
    ring_all(pool);
}

void pool_take_second(struct pool *pool, uint64_t second, struct second_tally *components)
{
    HOLD(pool->lock);
    const uint32_t count = pool->tally->component_count;
    for (uint32_t c = 0; c < count; c++)
        second_tally_merge(&components[c], &second_at(pool, second)[c]);
    pool->seconds_taken = second + 1;
}

void pool_find_oldest(struct pool *pool, struct oldest_op *oldest)
{
    HOLD(pool->lock);
    for (const struct worker *worker = pool->workers; worker; worker = worker->next) {
        if (!worker->serving ||
            (oldest->in_flight++ > 0 && worker->serving_since_ns >= oldest->started_ns))
            continue;
        oldest->started_ns = worker->serving_since_ns;
        issuer_describe(&worker->issuer, worker->serving, oldest->description,
                        sizeof oldest->description);
    }
}

bool pool_is_done(struct pool *pool)
{
    HOLD(pool->lock);
    return pool->running == 0;
}

void pool_join(struct pool *pool)
{
    while (!pool_is_done(pool))
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    for (struct worker *worker = pool->workers; worker; worker = worker->next)
        pthread_join(worker->thread, NULL);
    for (struct worker *worker; (worker = pool->workers); free(worker))
        pool->workers = worker->next;
}

void pool_collect(struct pool *pool, struct tally *total)
{

    for (uint32_t i = 0; i < pool->stream_count; i++)
        stream_settle(&pool->streams[i], &pool->window, pool->tally);
    tally_merge(total, pool->tally);
}

void pool_free(struct pool *pool)
{

    for (uint32_t i = 0; i < pool->stream_count; i++)
        for (int kind = 0; kind < TRANSFER_KIND_COUNT; kind++)
            io_release(&pool->streams[i].fds[kind], &pool->streams[i].mapping,
                       pool->streams[i].component->drops_cache);
    free(pool->streams);
    free(pool->queue.entries);
    free(pool->tally);
    free(pool->seconds);
    free(pool);
}
