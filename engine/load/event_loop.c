#include "engine/load/event_loop.h"

#include "engine/io/thread.h"
#include "engine/load/queue.h"

/* A stream's op, while it is under way. */
struct flight {
    struct exchange exchange;
    struct event_loop *loop;
    struct stream *stream; /* NULL between ops */
    char path[LAYOUT_PATH_SIZE];
    uint64_t issued_ns;
    uint64_t heard_ns; /* when one of its requests last ended */
    bool is_chore;
};

struct event_loop {
    struct lane_home home;
    const struct exchanger *exchanger;
    void *context; /* NULL once it is done */
    pthread_t thread;
    struct queue queue;
    struct flight *flights; /* for each stream */
    uint32_t in_flight;
    uint64_t asleep_until_ns; /* 0 while it is awake */
    bool is_abandoned;
    double carried_ns; /* the latencies of its ops in the window */
};

static uint64_t now_of(const struct event_loop *loop)
{
    return loop->home.setup->clock->now_ns();
}

void event_loop_follow(struct event_loop *loop)
{
    if (loop->asleep_until_ns)
        loop->exchanger->wake(loop->context);
    loop->asleep_until_ns = 0;
}

void event_loop_take(struct event_loop *loop, struct stream *stream)
{
    queue_push(&loop->queue, (uint32_t)(stream - loop->home.streams), stream->due_ns,
               stream->id.component);
    if (stream->due_ns < loop->asleep_until_ns)
        event_loop_follow(loop);
}

void event_loop_abandon(struct event_loop *loop)
{
    loop->is_abandoned = true;
    event_loop_follow(loop);
}

/* Where no schedule counts on the number of ops, each range of a large read is an op of its own. */
static bool counts_each_request(const struct flight *flight)
{
    return flight->exchange.in_parts && !flight->stream->source->has_schedule;
}

static void on_request(struct exchange *exchange, const struct request_report *report)
{
    struct flight *flight = exchange->owner;
    const struct lane_home *home = &flight->loop->home;
    HOLD(home->lock);
    flight->loop->asleep_until_ns = 0;
    flight->heard_ns = report->completed_ns;
    if (window_measures(home->window, report->completed_ns))
        requests_add(&home->accounting->tally->requests, &report->counted);
    else if (window_overlap_ns(home->window, report->issued_ns, report->completed_ns))
        requests_add(&home->accounting->tally->requests,
                     &(struct requests){.retries = report->counted.retries,
                                        .throttled = report->counted.throttled});
    if (report->first_byte_ns && window_measures(home->window, report->issued_ns))
        histogram_record(&home->accounting->tally->first_bytes,
                         report->first_byte_ns - report->issued_ns);
    if (report->data_bytes && counts_each_request(flight))
        accounting_credit_part(
            home->accounting, home->window, flight->stream, report->data_bytes,
            &(struct op_timing){.issued_ns = report->issued_ns, report->completed_ns});
}

/* Streams that go as fast as they can move in waves. On a slow link a window holds few of those, so
 * an op that crosses its edge counts for the part of its time that lies inside. */
static void credit_edges(const struct flight *flight, const struct op_timing *timing)
{
    const struct lane_home *home = &flight->loop->home;
    const struct stream *stream = flight->stream;
    const double share =
        (double)window_overlap_ns(home->window, timing->issued_ns, timing->completed_ns) /
            (double)MAX(op_latency_ns(timing), (uint64_t)1) -
        window_measures(home->window, timing->completed_ns);
    struct op_tally *kind =
        &home->accounting->tally->components[stream->id.component].kinds[stream->op.kind];
    kind->edge_ops += share;
    kind->edge_bytes += share * (double)stream->op.size_bytes;
}

static void credit(const struct flight *flight, const struct error *failure)
{
    struct event_loop *loop = flight->loop;
    const struct lane_home *home = &loop->home;
    const struct op_timing timing = {.issued_ns = flight->issued_ns,
                                     .completed_ns = flight->heard_ns,
                                     .failed = failure != NULL,
                                     .is_counted = counts_each_request(flight)};
    AUTO_FREE char *described = NULL;
    if (failure)
        described = xasprintf("%s of %s/%s: %s", io_call_names[flight->exchange.action],
                              flight->exchange.set->path, flight->path, failure->message);
    if (!failure && window_measures(home->window, timing.completed_ns)) {
        home->accounting->tally->files_opened += flight->stream->op.closes;
        loop->carried_ns += (double)op_latency_ns(&timing);
    }
    if (!failure && !timing.is_counted && !flight->stream->component->ops_per_ks)
        credit_edges(flight, &timing);
    accounting_credit(home->accounting, home->window, flight->stream, &timing, described);
}

/* After a chore the stream is still due, with the op itself. */
static void on_end(struct exchange *exchange, const struct error *failure)
{
    struct flight *flight = exchange->owner;
    struct event_loop *loop = flight->loop;
    struct stream *stream = flight->stream;
    HOLD(loop->home.lock);
    if (flight->is_chore && !failure) {
        stream->op.chore = CHORE_NONE;
        stream->chore_ns = flight->heard_ns - flight->issued_ns;
    } else if (flight->issued_ns < loop->home.window->end_ns) {
        credit(flight, failure);
    }
    flight->stream = NULL;
    loop->in_flight--;
    stream->wake(stream);
}

/* Lets go of the lock meanwhile. */
static void issue_first(struct event_loop *loop, uint64_t now_ns)
{
    struct flight *flight = &loop->flights[queue_first(&loop->queue)];
    struct stream *stream = &loop->home.streams[queue_pop(&loop->queue)];
    stream->is_queued = false;
    if (!stream_is_ready(stream, loop->home.window, now_ns)) {
        stream->wake(stream);
        return;
    }
    *flight = (struct flight){.loop = loop,
                              .stream = stream,
                              .issued_ns = now_ns,
                              .heard_ns = now_ns,
                              .is_chore = stream->op.chore != CHORE_NONE};
    flight->exchange = issuer_exchange_of(loop->home.setup, stream, flight->path);
    flight->exchange.owner = flight;
    flight->exchange.on_request = on_request;
    flight->exchange.on_end = on_end;
    loop->in_flight++;
    pthread_mutex_unlock(loop->home.lock);
    loop->exchanger->start(loop->context, &flight->exchange);
    pthread_mutex_lock(loop->home.lock);
}

static void work(struct event_loop *loop, struct cpu_account *account)
{
    const struct window *window = loop->home.window;
    while (!loop->is_abandoned) {
        const uint64_t now_ns = now_of(loop);
        const bool has_ended = now_ns >= window->end_ns;
        if (has_ended && !loop->in_flight)
            return;
        if (!has_ended && queue_first_ns(&loop->queue) <= now_ns) {
            issue_first(loop, now_ns);
            continue;
        }
        const uint64_t start_ns = window->start_ns;
        const uint64_t deadline_ns =
            has_ended ? NEVER : MIN(queue_first_ns(&loop->queue), window->end_ns);
        loop->asleep_until_ns = deadline_ns;
        pthread_mutex_unlock(loop->home.lock);
        cpu_account_follow(account, now_ns, start_ns);
        loop->exchanger->attend(loop->context, deadline_ns);
        pthread_mutex_lock(loop->home.lock);
        loop->asleep_until_ns = 0;
    }
}

/* While it waits for a CPU, so do all its ops under way. */
static void settle(const struct event_loop *loop, const struct cpu_account *account)
{
    struct tally *tally = loop->home.accounting->tally;
    const double window_ns = (double)window_measured_ns(loop->home.window);
    tally->threads = 1;
    tally->cpu_wait_ns += cpu_account_wait_ns(account) * fmax(1, loop->carried_ns / window_ns);
    tally->event_loop_cpu_share = fmin(1, cpu_account_used_ns(account) / window_ns);
    if (loop->home.node != NO_NODE && !placement_holds(loop->home.node, NULL))
        tally->threads_astray++;
}

static void *run_loop(void *argument)
{
    struct event_loop *loop = argument;
    struct cpu_account account = {0};
    issuer_enter_thread("aiload-loop", loop->home.node);
    pthread_mutex_lock(loop->home.lock);
    work(loop, &account);
    settle(loop, &account);
    void *context = loop->context;
    loop->context = NULL;
    pthread_mutex_unlock(loop->home.lock);
    loop->exchanger->close(context);
    return NULL;
}

struct event_loop *event_loop_start(const struct lane_home *home)
{
    const struct exchanger *exchanger = home->setup->backend->exchanger;
    void *context = exchanger->open();
    if (!context)
        return NULL;
    struct event_loop *loop = xcalloc(1, sizeof *loop);
    *loop = (struct event_loop){.home = *home, .exchanger = exchanger, .context = context};
    const int cause = thread_start(&loop->thread, run_loop, loop);
    if (cause) {
        exchanger->close(context);
        free(loop);
        errno = cause;
        return NULL;
    }
    loop->queue = queue_new(home->stream_count);
    loop->flights = xcalloc(home->stream_count, sizeof *loop->flights);
    return loop;
}

void event_loop_find_oldest(const struct event_loop *loop, struct oldest_op *oldest)
{
    for (uint32_t i = 0; loop->in_flight && i < loop->home.stream_count; i++) {
        const struct flight *flight = &loop->flights[i];
        if (flight->stream && oldest_op_replace(oldest, flight->heard_ns, flight->exchange.action))
            snprintf(oldest->description, sizeof oldest->description, "%s of %.800s/%s",
                     io_call_names[flight->exchange.action], flight->exchange.set->path,
                     flight->path);
    }
}

bool event_loop_is_done(const struct event_loop *loop)
{
    return !loop->context;
}

void event_loop_free(struct event_loop *loop)
{
    pthread_join(loop->thread, NULL);
    queue_free(&loop->queue);
    free(loop->flights);
    free(loop);
}
