#include "engine/kinds/checkpoint/checkpointer.h"

#include "config/base/files.h"
#include "engine/cluster/cluster.h"
#include "engine/io/thread.h"

struct shard {
    struct checkpointer *all;
    struct job_set job;
    uint64_t size_bytes;
    int node;
    struct issuer issuer;
    pthread_t thread;
    bool has_thread, failed;
    int fd;
    char path[LAYOUT_PATH_SIZE];
    uint64_t done_ns, making_ns;
    _Atomic uint64_t calling_since_ns; /* 0 between calls */
};

struct checkpointer {
    const struct point_setup *setup;
    DECLARE_LIST(shards, struct shard) shards;
    enum checkpoint_pass pass;
    uint32_t saved; /* the number of the latest */
    uint64_t started_ns;
    atomic_size_t running;
    atomic_bool stops;
    bool is_under_way, counts_ops;
    pthread_mutex_t lock; /* for the rest */
    struct tally *tally;
    struct second_tally second;
};

static uint64_t now_of(const struct shard *shard)
{
    return shard->all->setup->clock->now_ns();
}

static void name_file(const struct shard *shard, uint32_t number, bool is_final,
                      char path[LAYOUT_PATH_SIZE])
{
    layout_scratch_path((struct stream_id){shard->job.job, SIDE_STREAM, 0}, number, is_final, path);
}

static bool note_failure(struct shard *shard, const char *what)
{
    snprintf(shard->issuer.failure, sizeof shard->issuer.failure, "%s of %.700s/%s: %s",
             io_call_names[atomic_load(&shard->issuer.call)], shard->job.set->path, shard->path,
             what);
    shard->failed = true;
    return false;
}

static void count_op(struct checkpointer *all, const struct io_request *request,
                     uint64_t latency_ns)
{
    HOLD(&all->lock);
    second_tally_merge(&all->second, &(struct second_tally){1, request->size_bytes, latency_ns,
                                                            .sum_ns = (double)latency_ns});
    if (!all->tally)
        return;
    struct op_tally *ops =
        &all->tally->components[0].kinds[request->action == IO_READ ? OP_READ : OP_WRITE];
    ops->completed++;
    ops->bytes += request->size_bytes;
    histogram_record(&ops->latency, latency_ns);
}

/* On the shard's path, or on its open file. */
static bool perform(struct shard *shard, struct io_request request)
{
    const struct point_setup *setup = shard->all->setup;
    struct io_times times = {.now_ns = setup->clock->now_ns};
    request.set = shard->job.set;
    request.path = shard->path;
    request.fd = &shard->fd;
    request.buffer = shard->issuer.buffer.data;
    request.call = &shard->issuer.call;
    request.times = &times;
    request.plainly = !capabilities_give_own_ring(shard->job.set->capabilities, request.action);
    shard->calling_since_ns = now_of(shard);
    const int cause =
        shard->all->stops ? ECANCELED : setup->backend->perform(shard->issuer.context, &request);
    if (!cause && request.size_bytes && shard->all->counts_ops)
        count_op(shard->all, &request, now_of(shard) - shard->calling_since_ns);
    shard->calling_since_ns = 0;
    return !cause || note_failure(shard, io_error_text(cause));
}

static struct payload_place place_of(const struct shard *shard, uint64_t offset_bytes)
{
    const struct stream_id writer = {shard->job.job, SIDE_STREAM, 0};
    return (struct payload_place){layout_file_identity(writer, shard->all->saved), offset_bytes, 0};
}

static uint32_t piece_at(const struct shard *shard, uint64_t offset_bytes, uint64_t end_bytes)
{
    return (uint32_t)MIN(shard->all->setup->workload->checkpoint.transfer_bytes,
                         end_bytes - offset_bytes);
}

static bool write_range(struct shard *shard, uint64_t offset_bytes, uint64_t end_bytes, int flags)
{
    for (uint32_t size = 0; offset_bytes < end_bytes; offset_bytes += size) {
        const uint64_t before_ns = now_of(shard);
        size = piece_at(shard, offset_bytes, end_bytes);
        payload_fill(&shard->issuer.payload, place_of(shard, offset_bytes),
                     shard->issuer.buffer.data, size);
        shard->making_ns += now_of(shard) - before_ns;
        if (!perform(shard, (struct io_request){IO_WRITE, .open_flags = O_WRONLY | O_CREAT | flags,
                                                .size_bytes = size, .offset_bytes = offset_bytes,
                                                .syncs = offset_bytes + size == shard->size_bytes,
                                                .closes = offset_bytes + size == end_bytes}))
            return false;
    }
    return true;
}

/* Direct I/O cannot write the last part of a block, so that goes through the cache. */
static bool save(struct shard *shard)
{
    const int flags = shard->job.set->open_flags;
    const uint64_t tail_bytes = flags & O_DIRECT ? shard->size_bytes % BLOCK_BYTES : 0;
    char final_path[LAYOUT_PATH_SIZE];
    name_file(shard, shard->all->saved, false, shard->path);
    name_file(shard, shard->all->saved, true, final_path);
    if (!write_range(shard, 0, shard->size_bytes - tail_bytes, flags | O_EXCL) ||
        !write_range(shard, shard->size_bytes - tail_bytes, shard->size_bytes, 0) ||
        !perform(shard, (struct io_request){IO_RENAME, .new_path = final_path}))
        return false;
    *strrchr(shard->path, '/') = 0;
    return perform(shard, (struct io_request){IO_OPEN, .open_flags = O_RDONLY | O_DIRECTORY,
                                              .syncs = true, .closes = true});
}

static bool verify(struct shard *shard, uint64_t offset_bytes, uint32_t size_bytes)
{
    const bool good = payload_verify(place_of(shard, offset_bytes), shard->issuer.buffer.data,
                                     size_bytes, &offset_bytes);
    atomic_store(&shard->issuer.call, IO_READ);
    return good ||
           note_failure(shard,
                        label_of("wrong data in the block at offset %" PRIu64, offset_bytes).text);
}

static bool restore(struct shard *shard)
{
    const struct dataset *set = shard->job.set;
    for (uint64_t offset = 0, size = 0; offset < shard->size_bytes; offset += size) {
        size = piece_at(shard, offset, shard->size_bytes);
        if (!perform(
                shard,
                (struct io_request){
                    IO_READ, .open_flags = O_RDONLY | set->open_flags, .size_bytes = (uint32_t)size,
                    .slack_bytes = set->open_flags & O_DIRECT ? (uint32_t)(-size % BLOCK_BYTES) : 0,
                    .offset_bytes = offset, .closes = offset + size == shard->size_bytes}) ||
            (shard->all->pass == PASS_VERIFY && !verify(shard, offset, (uint32_t)size)))
            return false;
    }
    return true;
}

static void make_pass(struct shard *shard)
{
    const struct checkpointer *all = shard->all;
    const uint32_t keep = all->setup->workload->checkpoint.keep;
    name_file(shard, all->saved, true, shard->path);
    if (all->pass == PASS_EVICT)
        perform(shard, (struct io_request){IO_OPEN, .open_flags = O_RDONLY, .evicts = true,
                                           .closes = true});
    else if (all->pass == PASS_SAVE)
        save(shard);
    else if (all->pass == PASS_REMOVE)
        perform(shard, (struct io_request){.action = IO_UNLINK});
    else
        restore(shard);

    name_file(shard, all->saved - keep, true, shard->path);
    if (all->pass == PASS_SAVE && !shard->failed && keep && all->saved > keep)
        perform(shard, (struct io_request){.action = IO_UNLINK});
    shard->done_ns = now_of(shard);
}

static void *run_shard(void *argument)
{
    struct shard *shard = argument;
    issuer_enter_thread("aiload-shard", shard->node);
    issuer_start(&shard->issuer);
    buffer_prepare(&shard->issuer.buffer, piece_at(shard, 0, shard->size_bytes));
    make_pass(shard);
    close_indirect(&shard->fd);
    issuer_stop(&shard->issuer);
    shard->all->running--;
    return NULL;
}

static uint64_t shard_bytes(uint64_t all_bytes, uint32_t load, uint32_t job)
{
    return all_bytes / load + (job < all_bytes % load);
}

struct checkpointer *checkpointer_new(const struct point_setup *setup, struct job_sets jobs,
                                      struct error *error)
{
    const struct checkpointing *checkpoint = &setup->workload->checkpoint;
    struct checkpointer *all = xcalloc(1, sizeof *all);
    AUTO_FREE uint32_t *nodes = xcalloc(jobs.count, sizeof *nodes);
    all->setup = setup;
    all->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    placement_deal(setup->placement, nodes, (uint32_t)jobs.count);
    EACH(job, jobs) {
        struct shard shard = {all, *job, shard_bytes(checkpoint->size_bytes, setup->load, job->job),
                              .node = setup->placement->count
                                          ? setup->placement->nodes[nodes[job - jobs.items]]
                                          : NO_NODE};
        if (shard.size_bytes == 0)
            continue;
        if (!issuer_reserve(&shard.issuer, setup, checkpoint->transfer_bytes)) {
            fail(error, "cannot make a buffer for each shard: %m; lower --load");
            checkpointer_free(all);
            return NULL;
        }
        *APPEND(all->shards) = shard;
    }
    return all;
}

void checkpointer_resize(struct checkpointer *all, uint64_t bytes)
{
    EACH(shard, all->shards)
        shard->size_bytes = shard_bytes(bytes, all->setup->load, shard->job.job);
}

void checkpointer_count_ops(struct checkpointer *all, struct tally *tally)
{
    HOLD(&all->lock);
    all->counts_ops = true;
    all->tally = tally;
}

void checkpointer_take_second(struct checkpointer *all, struct second_tally *second)
{
    HOLD(&all->lock);
    second_tally_merge(second, &all->second);
    all->second = (struct second_tally){0};
}

static void start_pass(struct checkpointer *all, enum checkpoint_pass pass)
{
    all->pass = pass;
    all->saved += pass == PASS_SAVE;
    all->started_ns = all->setup->clock->now_ns();
    all->running = all->shards.count;
    EACH(shard, all->shards) {
        shard->fd = -1;
        shard->failed = false;
        shard->making_ns = 0;
        const int cause = thread_start(&shard->thread, run_shard, shard);
        shard->has_thread = !cause;
        if (!cause)
            continue;
        snprintf(shard->issuer.failure, sizeof shard->issuer.failure,
                 "cannot start a thread for a shard: %s; " THREAD_REMEDY, strerror(cause));
        shard->failed = true;
        all->running--;
    }
}

void checkpointer_find_oldest(const struct checkpointer *all, struct oldest_op *oldest)
{
    EACH(shard, all->shards) {
        const uint64_t since_ns = shard->calling_since_ns;
        if (!since_ns || !oldest_op_replace(oldest, since_ns, atomic_load(&shard->issuer.call)))
            continue;
        snprintf(oldest->description, sizeof oldest->description, "%s of a checkpoint in %.700s/%s",
                 io_call_names[atomic_load(&shard->issuer.call)], shard->job.set->path,
                 layout_job_folder(shard->job.job).text);
    }
}

static void join(struct shard *shard)
{
    if (shard->has_thread)
        pthread_join(shard->thread, NULL);
    shard->has_thread = false;
}

static struct pass_outcome finish_pass(struct checkpointer *all, struct tally *tally)
{
    double slowest_s = 0;
    double all_s = 0;
    double making_s = 0;
    bool any_failed = false;
    EACH(shard, all->shards) {
        join(shard);
        any_failed |= shard->failed;
        if (shard->failed && tally->errors++ == 0)
            text_copy(tally->first_error, sizeof tally->first_error, shard->issuer.failure);
        slowest_s = fmax(slowest_s, seconds_of(shard->done_ns - all->started_ns));
        all_s += seconds_of(shard->done_ns - all->started_ns);
        making_s += seconds_of(shard->making_ns);
    }
    return (struct pass_outcome){any_failed ? NAN : slowest_s, all_s > 0 ? making_s / all_s : 0};
}

bool all_ranks_poll_pass(struct checkpointer *all, enum checkpoint_pass pass, struct tally *tally,
                         struct pass_outcome *outcome)
{
    if (!all->is_under_way) {
        all_ranks_barrier(); /* so that the clients compete for the storage from the start */
        start_pass(all, pass);
    }
    all->is_under_way = all_ranks_any(all->running > 0);
    if (all->is_under_way)
        return false;
    const struct pass_outcome own = finish_pass(all, tally);
    outcome->seconds = all_ranks_any(isnan(own.seconds)) ? NAN : all_ranks_max(own.seconds);
    outcome->making_share = all_ranks_max(own.making_share);
    return true;
}

void checkpointer_free(struct checkpointer *all)
{
    if (!all)
        return;
    all->stops = true;
    EACH(shard, all->shards) {
        join(shard);
        buffer_destroy(&shard->issuer.buffer);
    }
    free(all->shards.items);
    free(all);
}
