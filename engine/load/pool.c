#include "engine/load/pool.h"

#include "engine/io/thread.h"
#include "engine/load/worker.h"

/* One to serve, one on watch, and one to take over the watch when that wakes. */
#define FIRST_THREADS 3

struct pool *pool_new(const struct pool_spec *spec)
{
    struct pool *pool = xcalloc(1, sizeof *pool);
    pool->spec = *spec;
    pool->spec.max_threads = MIN(spec->max_threads, spec->stream_count);
    pool->own_lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    pool->lock = spec->lock ? spec->lock : &pool->own_lock;
    pool->streams = xcalloc(spec->stream_count, sizeof *pool->streams);
    pool->queue = queue_new(spec->stream_count);
    pool->window.start_ns = pool->window.end_ns = NEVER;
    pool->accounting.tally = tally_new(spec->setup->workload->component_count);
    for (size_t c = 0; c < MAX_COMPONENTS; c++)
        for (size_t op = 0; op < MAX_OPS_IN_MIX; op++)
            pool->cost_ns[c][op] = QUICK_OP_NS;
    return pool;
}

struct stream *pool_add_stream(struct pool *pool, struct stream_id id, const struct dataset *set)
{
    struct stream *stream = &pool->streams[pool->stream_count++];
    *stream = (struct stream){.id = id,
                              .component = &pool->spec.setup->workload->components[id.component],
                              .set = set,
                              .pool = pool,
                              .wake = workers_wake};
    EACH_IN_ARRAY(fd, stream->fds)
        *fd = -1;
    return stream;
}

/* Returns 0 or an errno value. */
static int start_threads(struct pool *pool)
{
    HOLD(pool->lock);
    const struct point_setup *setup = pool->spec.setup;
    const struct lane_home home = {
        setup,         pool->lock,         &pool->window,  &pool->accounting,
        pool->streams, pool->stream_count, pool->spec.node};
    if (setup->backend->exchanger) {
        pool->loop = event_loop_start(&home);
        return pool->loop ? 0 : errno;
    }
    if (setup->has_lanes)
        pool->lane = lane_start(&home);
    int cause = setup->has_lanes && !pool->lane ? EAGAIN : 0;
    while (!cause && pool->running < MIN(pool->spec.max_threads, FIRST_THREADS))
        cause = worker_add(pool);
    return cause;
}

bool pool_launch(struct pool *pool, struct error *error)
{
    const int cause = start_threads(pool);
    if (cause)
        return fail(error, "cannot start a worker thread: %s; " THREAD_REMEDY, strerror(cause));
    return true;
}

static void ring_all(const struct pool *pool)
{
    for (struct worker *worker = pool->workers; worker; worker = worker->next)
        sem_post(&worker->sleeper.bell);
    if (pool->lane)
        lane_follow(pool->lane);
    if (pool->loop)
        event_loop_follow(pool->loop);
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
    accounting_open(&pool->accounting, window);
    for (uint32_t i = 0; i < pool->stream_count; i++) {
        stream_begin(&pool->streams[i], pool->spec.setup->workload, window->warmup_ns);
        workers_enqueue(pool, &pool->streams[i]);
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
    pool->window.end_ns = MIN(pool->window.end_ns, pool->spec.setup->clock->now_ns());
    pool->begun = true;
    ring_all(pool);
    if (pool->loop)
        event_loop_abandon(pool->loop);
}

void pool_take_second(struct pool *pool, uint64_t second, struct second_tally *components)
{
    HOLD(pool->lock);
    accounting_take_second(&pool->accounting, second, components);
}

void pool_find_oldest(struct pool *pool, struct oldest_op *oldest)
{
    HOLD(pool->lock);
    for (const struct worker *worker = pool->workers; worker; worker = worker->next)
        if (worker->serving)
            oldest_op_consider(oldest, worker->serving_since_ns, &worker->issuer, worker->serving);
    if (pool->lane)
        lane_find_oldest(pool->lane, oldest);
    if (pool->loop)
        event_loop_find_oldest(pool->loop, oldest);
}

bool pool_is_done(struct pool *pool)
{
    HOLD(pool->lock);
    if (pool->loop)
        return event_loop_is_done(pool->loop);
    return pool->running == 0 && (!pool->lane || lane_is_done(pool->lane));
}

void pool_join(struct pool *pool)
{
    while (!pool_is_done(pool))
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    for (struct worker *worker; (worker = pool->workers); worker_join(worker))
        pool->workers = worker->next;
    worker_join(pool->retired);
    pool->retired = NULL;
}

void pool_collect(struct pool *pool, struct tally *total)
{
    for (uint32_t i = 0; i < pool->stream_count; i++)
        stream_settle(&pool->streams[i], &pool->window, pool->accounting.tally);
    tally_merge(total, pool->accounting.tally);
}

void pool_free(struct pool *pool)
{
    if (pool->lane)
        lane_free(pool->lane);
    if (pool->loop)
        event_loop_free(pool->loop);
    for (uint32_t i = 0; pool->spec.setup->backend->release && i < pool->stream_count; i++)
        for (int kind = 0; kind < TRANSFER_KIND_COUNT; kind++)
            pool->spec.setup->backend->release(&pool->streams[i].fds[kind],
                                               &pool->streams[i].mapping,
                                               pool->streams[i].component->drops_cache);
    free(pool->streams);
    queue_free(&pool->queue);
    accounting_free(&pool->accounting);
    free(pool);
}
