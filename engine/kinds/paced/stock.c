/* Timing unlinks alone. The warm-up creates a stock of files, and the window lasts until the
 * streams have unlinked them all, or for the time that is given. Streams that made each file just
 * before they unlinked it would spend most of their time on that. */
#include "engine/cluster/cluster.h"
#include "engine/load/load_kind.h"

/* The streams of one client share it, so that they all run out at the same time. */
struct stock {
    uint32_t files;
    atomic_uint begun, created, taken, unlinked;
    _Atomic uint64_t start_ns; /* of the window; NEVER until that is known */
    _Atomic uint64_t emptied_ns;
};

static void take_next(struct stream *stream, uint64_t now_ns)
{
    struct stock *stock = stream->state;
    const bool fills = stock->start_ns == NEVER;
    const uint32_t file = atomic_fetch_add(fills ? &stock->begun : &stock->taken, 1);
    stream->op = (struct op){fills ? OP_CREATE : OP_UNLINK, file,
                             .size_bytes = fills ? stream->component->files.max_bytes : 0};
    stream->due_ns = file < stock->files ? now_ns : NEVER;
}

static void begin(struct stream *stream, const struct workload *workload)
{
    (void)workload;
    take_next(stream, stream->free_ns);
}

static void advance(struct stream *stream, uint64_t done_ns)
{
    struct stock *stock = stream->state;
    if (stream->op.kind == OP_CREATE)
        stock->created++;
    else if (++stock->unlinked == stock->files)
        stock->emptied_ns = done_ns;
    take_next(stream, done_ns);
}

static void follow(struct stream *stream, const struct window *before, const struct window *window)
{
    struct stock *stock = stream->state;
    if (before->start_ns == window->start_ns || window->start_ns == NEVER)
        return;
    stock->start_ns = stream->free_ns = window->start_ns;
    take_next(stream, window->start_ns);
    stream->wake(stream);
}

static const struct source source = {.begin = begin, .advance = advance, .follow = follow};

static bool start(struct load *load, struct error *error)
{
    (void)error;
    struct stock *stock = load->state = xcalloc(1, sizeof *stock);
    stock->files = load->setup->workload->components[0].stock_files;
    stock->start_ns = NEVER;
    return true;
}

/* A baseline gives each client one job. */
static void add_streams(struct load *load, const struct node_share *share, struct pools *pools)
{
    const struct job_set job = share->jobs.items[0];
    const uint32_t streams = load->setup->workload->components[0].instances;
    const uint32_t count = MAX(load->setup->pools, 1u);
    for (uint32_t i = 0; i < count; i++)
        *APPEND(*pools) =
            pool_new(&(struct pool_spec){.setup = load->setup,
                                         .stream_count = (uint32_t)divide_up(streams, count),
                                         .node = share->node});
    for (uint16_t i = 0; i < streams; i++) {
        struct stream *stream =
            pool_add_stream(pools->items[i % count], (struct stream_id){job.job, 0, i}, job.set);
        stream->source = &source;
        stream->state = load->state;
    }
}

static bool is_warm(struct load *load, uint64_t now_ns)
{
    (void)now_ns;
    const struct stock *stock = load->state;
    return stock->created == stock->files;
}

static bool work(struct load *load, bool is_measured)
{
    const struct stock *stock = load->state;
    if (!is_measured)
        return false;
    const bool has_time = load->setup->clock->now_ns() < stock->start_ns + load->setup->runtime_ns;
    return !all_ranks_any(!stock->emptied_ns && has_time);
}

static struct label describe_work(const struct load *load)
{
    const struct stock *stock = load->state;
    if (stock->start_ns == NEVER)
        return label_of("writing objects to delete, %u of %u", stock->created, stock->files);
    return label_of("measuring");
}

/* The window closes a little after the last unlink, and that time is no part of the rate. */
static void fill(struct load *load, const struct window *window, struct window_seconds seconds,
                 struct measurement *measurement)
{
    (void)seconds;
    const struct stock *stock = load->state;
    const uint64_t emptied_ns = stock->emptied_ns;
    const uint64_t end_ns = emptied_ns ? MIN(emptied_ns, window->end_ns) : window->end_ns;
    measurement->window_s = all_ranks_max(seconds_of(end_ns - window->start_ns));
}

static void free_stock(struct load *load)
{
    free(load->state);
}

const struct load_kind stock_kind = {.start = start,
                                     .add_streams = add_streams,
                                     .is_warm = is_warm,
                                     .work = work,
                                     .describe_work = describe_work,
                                     .fill = fill,
                                     .free = free_stock};
