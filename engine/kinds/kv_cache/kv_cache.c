/* A KV cache, as a kind of load. One thread hands the server each request on time, whatever the
 * storage does, and others make the server's calls. */
#include "workloads/kinds/kv_cache.h"
#include "engine/io/thread.h"
#include "engine/kinds/kv_cache/chunk_calls.h"
#include "engine/load/load_kind.h"
#include "workloads/inference/traffic.h"

/* After a probe's window, its backlog is watched for so long, and the rest is worked out. */
#define PROBE_DRAIN_NS (2 * NS_PER_S)
/* A probe has plainly failed once its writes need this many times the window. */
#define HOPELESS_WRITE_SHARE 1.5

struct hand {
    struct caller caller;
    struct serving *all;
    bool flushes;
};

struct serving {
    struct call_book book;
    struct traffic traffic;
    DECLARE_LIST(hands, struct hand) hands;
    int node;
    pthread_t receiver;
    bool has_receiver;
    sem_t bell; /* wakes the receiver */

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_task, has_flush;
    struct server server;
    uint64_t begin_ns; /* of the warm-up; NEVER until that is known */
    size_t next;       /* of the prompts */
    bool stops;
    uint64_t arrivals, lateness_ns;
    struct kv_tally outcome;
};

static uint64_t now_of(const struct serving *all)
{
    return all->book.setup->clock->now_ns();
}

static size_t buffer_bytes(const struct hand *hand)
{
    return hand->flushes ? 0 : kv_file_bytes(hand->all->server.cache);
}

/* Each that finds work wakes one more, so that no more wake than there are tasks. */
static void *run_hand(void *argument)
{
    struct hand *hand = argument;
    struct serving *all = hand->all;
    pthread_cond_t *own = hand->flushes ? &all->has_flush : &all->has_task;
    caller_enter(&hand->caller, hand->flushes ? "aiload-flush" : "aiload-kv", all->node,
                 buffer_bytes(hand));
    pthread_mutex_lock(&all->lock);
    while (!all->stops) {
        const struct kv_task task = hand->flushes ? server_next_flush(&all->server)
                                                  : server_next_task(&all->server, now_of(all));
        if (!task.call) {
            pthread_cond_wait(own, &all->lock);
            continue;
        }
        pthread_cond_signal(own);
        pthread_mutex_unlock(&all->lock);
        const bool succeeded = chunk_calls_make(&hand->caller, task);
        pthread_mutex_lock(&all->lock);
        server_end_task(&all->server, task, succeeded, now_of(all));
        if (task.call == KV_FLUSH)
            pthread_cond_signal(&all->has_task);
        else if (task.call == KV_WRITE)
            pthread_cond_signal(&all->has_flush);
    }
    pthread_mutex_unlock(&all->lock);
    caller_leave(&hand->caller);
    return NULL;
}

/* NEVER if no further request falls before the window's end. */
static uint64_t next_due_ns(const struct serving *all)
{
    if (all->begin_ns == NEVER || all->next == all->traffic.prompts->list.count)
        return NEVER;
    const uint64_t due_ns = all->begin_ns + traffic_arrival_ns(&all->traffic, all->next);
    return due_ns < all->server.end_ns ? due_ns : NEVER;
}

static void *run_receiver(void *argument)
{
    struct serving *all = argument;
    issuer_enter_thread("aiload-requests", all->node);
    pthread_mutex_lock(&all->lock);
    while (!all->stops) {
        const uint64_t due_ns = next_due_ns(all);
        const uint64_t now_ns = now_of(all);
        if (now_ns >= due_ns) {
            all->arrivals++;
            all->lateness_ns += now_ns - due_ns;
            server_receive(&all->server, &all->traffic.prompts->list.items[all->next++], due_ns);
            pthread_cond_signal(&all->has_task);
        }
        pthread_mutex_unlock(&all->lock);
        if (now_ns < due_ns)
            all->book.setup->clock->wait_until(&all->bell, due_ns);
        pthread_mutex_lock(&all->lock);
    }
    pthread_mutex_unlock(&all->lock);
    return NULL;
}

static bool start_threads(struct serving *all, struct job_set job, struct error *error)
{
    const uint32_t threads = all->server.cache->threads;
    const uint32_t count = threads + (all->server.is_buffered ? KV_FLUSHERS : 0);
    all->hands.items = xcalloc(count, sizeof *all->hands.items);
    for (uint32_t i = 0; i < count; i++) {
        struct hand *hand = &all->hands.items[all->hands.count++];
        hand->all = all;
        hand->flushes = i >= threads;
        hand->caller.book = &all->book;
        hand->caller.job = job;
        if (!caller_start(&hand->caller, buffer_bytes(hand), run_hand, hand, error))
            return false;
    }
    const int cause = thread_start(&all->receiver, run_receiver, all);
    all->has_receiver = !cause;
    if (cause)
        return fail(error, "cannot start a thread: %s; " THREAD_REMEDY, strerror(cause));
    return true;
}

static bool start(struct load *load, struct error *error)
{
    const struct point_setup *setup = load->setup;
    struct serving *all = load->state = xcalloc(1, sizeof *all);
    all->book = call_book_new(setup, load->tally);
    all->node = setup->placement->count ? setup->placement->nodes[0] : NO_NODE;
    all->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    all->has_task = all->has_flush = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    all->begin_ns = NEVER;
    sem_init(&all->bell, 0, 0);
    const struct traffic_order order = {
        &setup->workload->kv_cache, setup->load,       setup->seed,
        setup->warmup_ns,           setup->runtime_ns, setup->is_slice};
    if (!traffic_make(&all->traffic, &order, error))
        return false;
    all->next = all->traffic.first;
    server_start(&all->server, setup->workload, all->traffic.prompts, all->next, !setup->is_direct);
    return start_threads(all, load->jobs.items[0], error);
}

static void follow(struct load *load, const struct window *window)
{
    struct serving *all = load->state;
    pthread_mutex_lock(&all->book.lock);
    all->book.start_ns = window->start_ns;
    all->book.end_ns = window->end_ns;
    pthread_mutex_unlock(&all->book.lock);
    HOLD(&all->lock);
    all->begin_ns = window->warmup_ns;
    all->server.start_ns = window->start_ns;
    all->server.end_ns = window->end_ns;
    sem_post(&all->bell);
}

static bool has_too_many_late(const struct serving *all, uint64_t restores, uint64_t now_ns)
{
    return 100 * server_late_restores(&all->server, now_ns) >
           (100 - RESTORES_IN_TIME_PERCENT) * restores;
}

static bool is_failing(struct load *load, const struct window *window, uint64_t now_ns)
{
    struct serving *all = load->state;
    HOLD(&all->lock);
    const struct kv_tally so_far = server_outcome(&all->server, MAX(now_ns, now_of(all)));
    const uint64_t end_ns =
        all->traffic.origin_ns +
        (uint64_t)((double)(window->end_ns - all->begin_ns) * all->traffic.speed);
    const size_t to_come =
        MAX(prompts_first_at(all->traffic.prompts, end_ns), all->next) - all->next;
    return has_too_many_late(all, so_far.requests + to_come, now_ns) ||
           (now_ns >= window->start_ns + MIN_FAILING_SECONDS * NS_PER_S &&
            kv_write_share(&so_far, seconds_of(window->runtime_ns)) > HOPELESS_WRITE_SHARE);
}

/* The window's requests are followed to their end, unless that is settled already. */
static bool work_after_window(struct load *load)
{
    struct serving *all = load->state;
    HOLD(&all->lock);
    const uint64_t now_ns = now_of(all);
    const uint64_t patience_ns = load->setup->is_probe ? PROBE_DRAIN_NS : MAX_WRITE_WAIT_NS;
    const bool awaits_writes = (all->server.measured_backlog || all->server.shelf.doomed_count) &&
                               now_ns < all->server.end_ns + patience_ns;
    if (next_due_ns(all) != NEVER || awaits_writes || server_awaits_restore(&all->server, now_ns))
        return false;
    all->outcome = server_outcome(&all->server, now_ns);
    return true;
}

static void take_second(struct load *load, struct second_tally *components)
{
    call_book_take_second(&((struct serving *)load->state)->book, components);
}

static void find_oldest(const struct load *load, struct oldest_op *oldest)
{
    EACH(hand, ((const struct serving *)load->state)->hands)
        caller_find_oldest(&hand->caller, "a chunk", oldest);
}

static void stop(struct load *load)
{
    struct serving *all = load->state;
    HOLD(&all->lock);
    all->stops = true;
    pthread_cond_broadcast(&all->has_task);
    pthread_cond_broadcast(&all->has_flush);
    sem_post(&all->bell);
}

static void end_threads(struct load *load)
{
    struct serving *all = load->state;
    stop(load);
    EACH(hand, all->hands)
        caller_free(&hand->caller);
    if (all->has_receiver)
        pthread_join(all->receiver, NULL);
    all->has_receiver = false;
}

static void fill(struct load *load, const struct window *window, struct window_seconds seconds,
                 struct measurement *measurement)
{
    (void)window, (void)seconds, (void)measurement;
    const struct serving *all = load->state;
    end_threads(load);
    load->tally->parts.kv_cache = all->outcome;
    load->tally->parts.kv_cache.is_probe = load->setup->is_probe;
    load->tally->parts.kv_cache.is_slice = load->setup->is_slice;
    load->tally->idle_ops = all->arrivals;
    load->tally->idle_lateness_ns = all->lateness_ns;
}

static void free_serving(struct load *load)
{
    struct serving *all = load->state;
    end_threads(load);
    server_free(&all->server);
    traffic_free(&all->traffic);
    free(all->hands.items);
    free(all);
}

const struct load_kind kv_cache_kind = {.start = start,
                                        .begin = follow,
                                        .follow = follow,
                                        .stop = stop,
                                        .is_failing = is_failing,
                                        .work_after_window = work_after_window,
                                        .after_phase = "finishing the last requests",
                                        .take_second = take_second,
                                        .find_oldest = find_oldest,
                                        .fill = fill,
                                        .free = free_serving};
