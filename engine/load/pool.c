#include "engine/load/pool.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "engine/host/resources.h"
#include "engine/io/thread.h"
#include "engine/load/idle_list.h"

#define FIRST_THREADS 3

/* Ops expected to take less than this are served in a row by one thread. */
#define QUICK_OP_NS (15 * NS_PER_US)
#define LONGEST_COST_NS (100 * NS_PER_US)

struct runner {
    struct sleeper sleeper;
    struct worker *worker;
    struct runner *next;
    pthread_t thread;
    struct stream *serving;
    uint64_t serving_since_ns;
    bool has_entered_window;
    double cpu_wait_before_ns; /* by then */
    struct performer performer;
};

struct worker {
    struct worker_spec spec;
    pthread_mutex_t lock; /* guards all below; never held during an op */
    struct window window;
    bool begun;
    struct stream *streams;
    uint32_t stream_count;
    struct queue queue;
    struct roster roster;
    struct runner *runners;
    uint32_t running;
    const struct runner *quick_runner;
    uint32_t cost_ns[MAX_COMPONENTS][MAX_OPS_IN_MIX]; /* a moving average of each op's duration */
    struct tally *tally;
    struct second_tally *seconds;
    uint64_t seconds_taken;
};

static uint64_t now_of(const struct worker *worker)
{
    return worker->spec.assignment->clock->now_ns();
}

static void *run_thread(void *argument);

/* Called with the lock held: rare, and a warm-up usually grows all the threads that are needed. */
static int add_runner(struct worker *worker)
{
    struct runner *runner = xcalloc(1, sizeof *runner);
    runner->worker = worker;
    sem_init(&runner->sleeper.bell, 0, 0);
    const bool reserved = performer_reserve(&runner->performer, worker->spec.assignment);
    const int cause = reserved ? thread_start(&runner->thread, run_thread, runner) : ENOMEM;
    if (cause) {
        if (reserved)
            buffer_destroy(&runner->performer.buffer);
        free(runner);
        worker->spec.most_threads = worker->running;
        return cause;
    }
    runner->next = worker->runners;
    worker->runners = runner;
    worker->running++;
    worker->tally->threads++;
    roster_expect(&worker->roster, &runner->sleeper);
    return 0;
}

/* Before an op that might block, sees to it that another thread will be there for the next one. */
static struct sleeper *arrange_cover(struct worker *worker, uint64_t now_ns, bool quick)
{
    if (worker->queue.count == 0)
        return NULL;
    const uint64_t next_ns = worker->queue.entries[0].due_ns;
    const uint64_t needed_ns =
        !quick && next_ns <= now_ns ? now_ns : MAX(next_ns, now_ns) + 2 * WATCH_SPACING_NS;
    if (next_ns >= worker->window.end_ns || roster_covers(&worker->roster, needed_ns))
        return NULL;
    struct sleeper *summoned = roster_summon(&worker->roster);
    if (!summoned && (worker->running >= worker->spec.most_threads || add_runner(worker) != 0))
        worker->tally->threads_denied += next_ns <= now_ns && next_ns >= worker->window.start_ns;
    return summoned;
}

static uint32_t *cost_of(struct worker *worker, const struct stream *stream)
{
    return &worker->cost_ns[stream->id.component][stream->op.spec];
}

static void count_second(struct worker *worker, const struct stream *stream,
                         const struct op_timing *timing)
{
    if (timing->failed || timing->completed_ns >= worker->window.end_ns)
        return;
    /* An op credited after its second was taken goes into the next, so that none is lost. */
    const uint64_t second =
        MAX(window_second_of(&worker->window, timing->completed_ns), worker->seconds_taken);
    const uint64_t latency_ns = timing->completed_ns - timing->issued_ns;
    second_tally_merge(
        &worker->seconds[second * worker->tally->component_count + stream->id.component],
        &(struct second_tally){1, stream->op.size_bytes, latency_ns, (double)latency_ns});
}

static void credit(struct runner *runner, struct stream *stream, const struct op_timing *timing)
{
    struct worker *worker = runner->worker;
    struct tally *tally = worker->tally;
    uint32_t *cost_ns = cost_of(worker, stream);
    *cost_ns = (uint32_t)((15 * (uint64_t)*cost_ns +
                           MIN(timing->completed_ns - runner->serving_since_ns, LONGEST_COST_NS)) /
                          16);
    if (timing->failed && tally->errors++ == 0)
        text_copy(tally->first_error, sizeof tally->first_error, runner->performer.failure);
    const struct backend *backend = worker->spec.assignment->backend;
    if (backend->fell_back && backend->fell_back(runner->performer.context))
        tally->ringless_transfers +=
            op_transfers(stream->op.kind) && stream->due_ns >= worker->window.start_ns;
    count_second(worker, stream, timing);
    stream_complete(stream, &worker->window, timing, tally);
}

static void enqueue(struct worker *worker, const struct stream *stream)
{
    queue_push(&worker->queue,
               (struct queue_entry){stream->due_ns, (uint32_t)(stream - worker->streams)});
}

/* Each thread reads its own account: by the time that another could, it may have ended. */
static void note_entering_window(struct runner *runner, uint64_t now_ns, uint64_t start_ns)
{
    if (runner->has_entered_window || now_ns < start_ns)
        return;
    runner->has_entered_window = true;
    runner->cpu_wait_before_ns = resources_thread_cpu_wait_ns();
}

static void serve(struct runner *runner, struct stream *stream, uint64_t now_ns, bool quick)
{
    struct worker *worker = runner->worker;
    struct sleeper *cover = arrange_cover(worker, now_ns, quick);
    const uint64_t end_ns = worker->window.end_ns;
    const uint64_t start_ns = worker->window.start_ns;
    runner->serving = stream;
    runner->serving_since_ns = now_ns;
    if (quick)
        worker->quick_runner = runner;

    pthread_mutex_unlock(&worker->lock);
    if (cover)
        sem_post(&cover->bell);
    note_entering_window(runner, now_ns, start_ns);
    struct op_timing timing;
    const bool issued = performer_perform(&runner->performer, stream, end_ns, &timing);
    pthread_mutex_lock(&worker->lock);

    if (issued && timing.issued_ns < worker->window.end_ns)
        credit(runner, stream, &timing);
    runner->serving = NULL;
    if (worker->quick_runner == runner)
        worker->quick_runner = NULL;
    enqueue(worker, stream);
}

static void rest(struct runner *runner)
{
    struct worker *worker = runner->worker;
    roster_enlist(&worker->roster, &runner->sleeper, &worker->queue);
    const uint64_t wake_ns =
        MIN(runner->sleeper.wake_ns, worker->begun ? worker->window.end_ns : NEVER);
    const bool parked = runner->sleeper.wake_ns == NEVER && worker->roster.watch_count > 0;
    pthread_mutex_unlock(&worker->lock);
    worker->spec.assignment->clock->wait_until(&runner->sleeper.bell, parked ? NEVER : wake_ns);
    pthread_mutex_lock(&worker->lock);
}

/* A second thread on quick ops would only fight the first for CPU, unless the first has stalled. */
static bool quick_ops_are_in_hand(struct worker *worker, uint64_t now_ns)
{
    const struct runner *other = worker->quick_runner;
    if (!other || now_ns >= other->serving_since_ns + WATCH_SPACING_NS)
        return false;
    worker->roster.last_wake_ns = MAX(worker->roster.last_wake_ns, other->serving_since_ns);
    return true;
}

/* Serves the first op if it is due. Returns false if there is nothing for this thread to do. */
static bool take_turn(struct runner *runner, uint64_t now_ns)
{
    struct worker *worker = runner->worker;
    if (worker->queue.count == 0 || worker->queue.entries[0].due_ns > now_ns)
        return false;
    struct stream *stream = &worker->streams[worker->queue.entries[0].stream];
    const bool quick = *cost_of(worker, stream) < QUICK_OP_NS;
    if (quick && quick_ops_are_in_hand(worker, now_ns))
        return false;
    queue_pop(&worker->queue);
    if (stream_drop_backlog(stream, &worker->window, now_ns))
        enqueue(worker, stream);
    else
        serve(runner, stream, now_ns, quick);
    return true;
}

static void ring_all(const struct worker *worker)
{
    for (struct runner *runner = worker->runners; runner; runner = runner->next)
        sem_post(&runner->sleeper.bell);
}

static void work(struct runner *runner)
{
    struct worker *worker = runner->worker;
    for (bool woke = true;;) {
        const uint64_t now_ns = now_of(worker);
        if (woke)
            roster_leave(&worker->roster, &runner->sleeper, worker->begun ? now_ns : 0);
        if (worker->begun && now_ns >= worker->window.end_ns)
            break;
        woke = !take_turn(runner, now_ns);
        if (woke)
            rest(runner);
    }
    /* Parked threads have no timer, so each thread that leaves wakes the next. */
    if (worker->roster.parked)
        sem_post(&roster_summon(&worker->roster)->bell);
    worker->running--;
}

static void *run_thread(void *argument)
{
    struct runner *runner = argument;
    struct worker *worker = runner->worker;
    const int node = worker->spec.node;
    if (node != NO_NODE)
        placement_enter(node);
    pthread_setname_np(pthread_self(), "aiload-worker");
    clock_sharpen_timers();
    performer_start(&runner->performer);
    pthread_mutex_lock(&worker->lock);
    work(runner);
    if (runner->has_entered_window)
        worker->tally->cpu_wait_ns += resources_thread_cpu_wait_ns() - runner->cpu_wait_before_ns;
    if (node != NO_NODE)
        worker->tally->threads_in_place += placement_holds(
            node, runner->performer.buffer.ready_bytes ? runner->performer.buffer.data : NULL);
    pthread_mutex_unlock(&worker->lock);
    performer_stop(&runner->performer);
    return NULL;
}

struct worker *worker_new(const struct worker_spec *spec)
{
    struct worker *worker = xcalloc(1, sizeof *worker);
    worker->spec = *spec;
    worker->spec.most_threads = MIN(spec->most_threads, spec->stream_count);
    worker->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    worker->streams = xcalloc(spec->stream_count, sizeof *worker->streams);
    worker->queue.entries = xcalloc(spec->stream_count, sizeof *worker->queue.entries);
    worker->tally = tally_new(spec->assignment->workload->component_count);
    for (size_t c = 0; c < MAX_COMPONENTS; c++)
        for (size_t op = 0; op < MAX_OPS_IN_MIX; op++)
            worker->cost_ns[c][op] = QUICK_OP_NS;
    return worker;
}

void worker_add_stream(struct worker *worker, struct stream_id id, const struct target *target)
{
    struct stream *stream = &worker->streams[worker->stream_count++];
    stream_start(stream, worker->spec.assignment->workload, id, worker->spec.assignment->seed,
                 target);
}

bool worker_launch(struct worker *worker, struct error *error)
{
    pthread_mutex_lock(&worker->lock);
    int cause = 0;
    while (!cause && worker->running < MIN(worker->spec.most_threads, FIRST_THREADS))
        cause = add_runner(worker);
    pthread_mutex_unlock(&worker->lock);
    return !cause ||
           fail(error, "cannot start a worker thread: %s; " THREAD_REMEDY, strerror(cause));
}

void worker_begin(struct worker *worker, const struct window *window)
{
    pthread_mutex_lock(&worker->lock);
    worker->window = *window;
    worker->seconds = xcalloc(window_all_seconds(window) * worker->tally->component_count,
                              sizeof *worker->seconds);
    for (uint32_t i = 0; i < worker->stream_count; i++) {
        stream_schedule(&worker->streams[i], worker->spec.assignment->workload, window->warmup_ns);
        enqueue(worker, &worker->streams[i]);
    }
    worker->begun = true;
    ring_all(worker);
    pthread_mutex_unlock(&worker->lock);
}

void worker_cut(struct worker *worker, uint64_t end_ns)
{
    pthread_mutex_lock(&worker->lock);
    worker->window.end_ns = MIN(worker->window.end_ns, MAX(end_ns, now_of(worker)));
    worker->begun = true;
    ring_all(worker);
    pthread_mutex_unlock(&worker->lock);
}

void worker_take_second(struct worker *worker, uint64_t second, struct second_tally *components)
{
    pthread_mutex_lock(&worker->lock);
    const uint32_t count = worker->tally->component_count;
    for (uint32_t c = 0; c < count; c++)
        second_tally_merge(&components[c], &worker->seconds[second * count + c]);
    worker->seconds_taken = second + 1;
    pthread_mutex_unlock(&worker->lock);
}

void worker_find_oldest(struct worker *worker, struct oldest_op *oldest)
{
    pthread_mutex_lock(&worker->lock);
    for (const struct runner *runner = worker->runners; runner; runner = runner->next) {
        if (!runner->serving ||
            (oldest->in_flight++ > 0 && runner->serving_since_ns >= oldest->started_ns))
            continue;
        oldest->started_ns = runner->serving_since_ns;
        performer_describe(&runner->performer, runner->serving, oldest->description,
                           sizeof oldest->description);
    }
    pthread_mutex_unlock(&worker->lock);
}

bool worker_is_done(struct worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    const bool done = worker->running == 0;
    pthread_mutex_unlock(&worker->lock);
    return done;
}

static void join_runners(struct worker *worker)
{
    while (!worker_is_done(worker))
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
    for (struct runner *runner = worker->runners; runner; runner = runner->next)
        pthread_join(runner->thread, NULL);
    for (struct runner *runner; (runner = worker->runners); free(runner))
        worker->runners = runner->next;
}

void worker_collect(struct worker *worker, struct tally *total)
{
    join_runners(worker);
    for (uint32_t i = 0; i < worker->stream_count; i++)
        stream_settle(&worker->streams[i], &worker->window, worker->tally);
    tally_merge(total, worker->tally);
}

void worker_free(struct worker *worker)
{
    join_runners(worker);
    for (uint32_t i = 0; i < worker->stream_count; i++)
        for (int kind = 0; kind < TRANSFER_KIND_COUNT; kind++)
            close_indirect(&worker->streams[i].fds[kind]);
    free(worker->streams);
    free(worker->queue.entries);
    free(worker->tally);
    free(worker->seconds);
    free(worker);
}
