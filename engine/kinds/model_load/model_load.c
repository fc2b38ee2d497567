/* Model loading, as a task: all servers evict their shards, load them together, and start again for
 * as long as the time holds a whole load. */
#include "engine/cluster/cluster.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include "engine/kinds/model_load/reader.h"
#include "engine/load/load_kind.h"

struct seat {
    struct reader reader;
    struct loading *all;
    int node;
    uint64_t done_ns; /* with its last pass */
    double cpu_ns;    /* that this took */
};

struct loading {
    struct call_book book;
    DECLARE_LIST(seats, struct seat) seats; /* server by server */
    uint32_t readers;                       /* of each server */
    atomic_bool stops;

    pthread_mutex_t lock; /* for the next four */
    pthread_cond_t news;
    enum load_pass pass;
    uint64_t passes; /* that have been started */
    size_t running;

    bool is_under_way;
    uint64_t began_ns, cycle_began_ns, pass_began_ns;
    struct model_load_tally tally;
};

static void *run_seat(void *argument)
{
    struct seat *seat = argument;
    struct loading *all = seat->all;
    reader_enter(&seat->reader, seat->node);
    pthread_mutex_lock(&all->lock);
    for (uint64_t made = 0; !all->stops;) {
        if (made == all->passes) {
            pthread_cond_wait(&all->news, &all->lock);
            continue;
        }
        const enum load_pass pass = all->pass;
        made = all->passes;
        pthread_mutex_unlock(&all->lock);
        const double cpu_before_ns = clock_thread_cpu_ns();
        reader_make_pass(&seat->reader, pass);
        seat->done_ns = all->book.setup->clock->now_ns();
        seat->cpu_ns = clock_thread_cpu_ns() - cpu_before_ns;
        pthread_mutex_lock(&all->lock);
        all->running--;
    }
    pthread_mutex_unlock(&all->lock);
    reader_leave(&seat->reader);
    return NULL;
}

static bool start(struct load *load, struct error *error)
{
    const struct point_setup *setup = load->setup;
    const struct read_pattern pattern = reader_pattern(setup);
    struct loading *all = load->state = xcalloc(1, sizeof *all);
    *all = (struct loading){.book = call_book_new(setup, load->tally),
                            .readers = pattern.readers,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .news = PTHREAD_COND_INITIALIZER};
    all->book.start_ns = 0; /* It reads only within the window. */
    all->seats.items = xcalloc(load->jobs.count * pattern.readers, sizeof *all->seats.items);
    AUTO_FREE uint32_t *nodes = xcalloc(load->jobs.count, sizeof *nodes);
    placement_deal(setup->placement, nodes, (uint32_t)load->jobs.count);
    for (size_t i = 0; i < load->jobs.count * pattern.readers; i++) {
        const size_t server = i / pattern.readers;
        struct seat *seat = &all->seats.items[all->seats.count++];
        seat->all = all;
        seat->node = setup->placement->count ? setup->placement->nodes[nodes[server]] : NO_NODE;
        seat->reader.number = (uint32_t)(i % pattern.readers);
        seat->reader.stops = &all->stops;
        seat->reader.caller.book = &all->book;
        seat->reader.caller.job = load->jobs.items[server];
        if (!caller_start(&seat->reader.caller,
                          setup->backend->exchanger ? 0 : pattern.transfer_bytes, run_seat, seat,
                          error))
            return false;
    }
    return true;
}

/* Starts the pass on every client, unless it is under way. Returns true once it has ended on all.
 */
static bool all_ranks_poll_pass(struct loading *all)
{
    if (!all->is_under_way)
        all_ranks_barrier(); /* so that the servers compete for the storage from the start */
    pthread_mutex_lock(&all->lock);
    if (!all->is_under_way) {
        all->pass_began_ns = all->book.setup->clock->now_ns();
        all->passes++;
        all->running = all->seats.count;
        pthread_cond_broadcast(&all->news);
    }
    const bool is_running = all->running > 0;
    pthread_mutex_unlock(&all->lock);
    all->is_under_way = all_ranks_any(is_running);
    return !all->is_under_way;
}

static bool all_ranks_have_failed(const struct loading *all)
{
    bool has_failed = false;
    EACH(seat, all->seats)
        has_failed |= seat->reader.has_failed;
    return all_ranks_any(has_failed);
}

static void all_ranks_count_round(struct loading *all)
{
    struct model_load_tally *tally = &all->tally;
    double sum_s = 0;
    double fastest_s = INFINITY;
    double slowest_s = 0;
    for (size_t first = 0; first < all->seats.count; first += all->readers) {
        double seconds = 0;
        for (size_t i = first; i < first + all->readers; i++)
            seconds = fmax(seconds, seconds_of(all->seats.items[i].done_ns - all->pass_began_ns));
        sum_s += seconds;
        fastest_s = fmin(fastest_s, seconds);
        slowest_s = fmax(slowest_s, seconds);
    }
    double cpu_s = 0;
    EACH(seat, all->seats)
        cpu_s += seat->cpu_ns / 1e9 / all->readers;
    tally->cpu_s += all_ranks_sum(cpu_s);
    fastest_s = all_ranks_min(fastest_s);
    slowest_s = all_ranks_max(slowest_s);
    tally->sum_s += all_ranks_sum(sum_s);
    tally->min_s = tally->rounds ? fmin(tally->min_s, fastest_s) : fastest_s;
    tally->max_s = fmax(tally->max_s, slowest_s);
    tally->rounds_s += slowest_s;
    if (tally->rounds < COUNT_OF(tally->first_rounds_s))
        tally->first_rounds_s[tally->rounds] = slowest_s;
    tally->rounds++;
}

static bool all_ranks_have_time_for_another(struct loading *all)
{
    const struct point_setup *setup = all->book.setup;
    const uint64_t now_ns = setup->clock->now_ns();
    const uint64_t cycle_ns = now_ns - all->cycle_began_ns;
    all->cycle_began_ns = now_ns;
    return !all_ranks_any(now_ns - all->began_ns + cycle_ns > setup->runtime_ns);
}

static bool work(struct load *load, bool is_measured)
{
    struct loading *all = load->state;
    if (!is_measured)
        return false;
    if (!all->began_ns)
        all->began_ns = all->cycle_began_ns = load->setup->clock->now_ns();
    if (!all_ranks_poll_pass(all))
        return false;
    if (all_ranks_have_failed(all))
        return true;
    if (all->pass == PASS_LOAD)
        all_ranks_count_round(all);
    if (all->pass != PASS_EVICT)
        all->tally.reading_s += seconds_of(load->setup->clock->now_ns() - all->pass_began_ns);
    const bool ends_cycle = all->pass == (load->setup->verify ? PASS_VERIFY : PASS_LOAD);
    pthread_mutex_lock(&all->lock);
    all->pass = ends_cycle ? PASS_EVICT : all->pass + 1;
    pthread_mutex_unlock(&all->lock);
    return ends_cycle && !all_ranks_have_time_for_another(all);
}

static struct label describe_work(const struct load *load)
{
    const struct loading *all = load->state;
    return all->pass == PASS_VERIFY ? label_of("verifying")
                                    : label_of("load %" PRIu64, all->tally.rounds + 1);
}

static void take_second(struct load *load, struct second_tally *components)
{
    call_book_take_second(&((struct loading *)load->state)->book, components);
}

static void find_oldest(const struct load *load, struct oldest_op *oldest)
{
    EACH(seat, ((const struct loading *)load->state)->seats)
        caller_find_oldest(&seat->reader.caller, "a model's shard", oldest);
}

static void stop(struct load *load)
{
    struct loading *all = load->state;
    HOLD(&all->lock);
    all->stops = true;
    pthread_cond_broadcast(&all->news);
}

static void end_threads(struct load *load)
{
    stop(load);
    EACH(seat, ((struct loading *)load->state)->seats)
        caller_free(&seat->reader.caller);
}

/* The evictions lie outside the measured time, so that the point's MB/s is that of its loads. */
static void fill(struct load *load, const struct window *window, struct window_seconds seconds,
                 struct measurement *measurement)
{
    (void)window, (void)seconds;
    const struct loading *all = load->state;
    end_threads(load);
    load->tally->parts.model_load = all->tally;
    if (!all->tally.rounds || all_ranks_have_failed(all))
        return;
    measurement->parts.model_load.between_seconds = measurement->window_s - all->tally.rounds_s;
    measurement->window_s = all->tally.rounds_s;
}

static void free_loading(struct load *load)
{
    struct loading *all = load->state;
    end_threads(load);
    free(all->seats.items);
    free(all);
}

const struct load_kind model_load_kind = {.start = start,
                                          .stop = stop,
                                          .work = work,
                                          .describe_work = describe_work,
                                          .take_second = take_second,
                                          .find_oldest = find_oldest,
                                          .fill = fill,
                                          .free = free_loading};
