#include "engine/kinds/checkpoint/checkpointer.h"

#include "engine/cluster/cluster.h"
#include "engine/io/thread.h"

static const struct shard_method *method_of(const struct checkpointer *all)
{
    return all->setup->backend->exchanger ? &shards_as_objects : &shards_as_files;
}

static void *run_shard(void *argument)
{
    struct shard *shard = argument;
    issuer_enter_thread("aiload-shard", shard->node);
    method_of(shard->all)->make_pass(shard);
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
        if (!method_of(all)->reserve(&shard)) {
            fail(error, "cannot set aside what each shard needs: %m; lower --load");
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
    requests_add(&tally->requests, &all->requests);
    all->requests = (struct requests){0};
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
        method_of(all)->release(shard);
    }
    free(all->shards.items);
    free(all);
}
