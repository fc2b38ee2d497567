/* A shard as an object: it is uploaded in parts, and read back in ranges. An upload appears whole
 * or not at all, so it needs no other name, and no cache on this host holds it. */
#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include "engine/kinds/checkpoint/shard.h"

/* How soon a shard notices that it should stop. */
#define POLL_NS (100 * NS_PER_MS)

static const struct exchanger *exchanger_of(const struct shard *shard)
{
    return shard->all->setup->backend->exchanger;
}

static void on_request(struct exchange *exchange, const struct request_report *report)
{
    struct shard *shard = exchange->owner;
    shard->calling_since_ns = report->completed_ns;
    shard_count_op(shard, exchange->action, report->data_bytes,
                   report->completed_ns - report->issued_ns);
    HOLD(&shard->all->lock);
    requests_add(&shard->all->requests, &report->counted);
    if (report->first_byte_ns && shard->all->tally)
        histogram_record(&shard->all->tally->first_bytes,
                         report->first_byte_ns - report->issued_ns);
}

static void on_end(struct exchange *exchange, const struct error *failure)
{
    struct shard *shard = exchange->owner;
    if (failure)
        shard_note_failure(shard, failure->message);
    shard->calling_since_ns = 0;
}

static void perform(struct shard *shard, enum io_call action, uint32_t number)
{
    const struct exchanger *exchanger = exchanger_of(shard);
    shard_name(shard, number, true, shard->path);
    atomic_store(&shard->issuer.call, action);
    shard->exchange = (struct exchange){.action = action,
                                        .set = shard->job.set,
                                        .path = shard->path,
                                        .place = shard_place(shard, 0),
                                        .size_bytes = shard->size_bytes,
                                        .file_bytes = shard->size_bytes,
                                        .in_parts = true,
                                        .verifies = shard->all->pass == PASS_VERIFY,
                                        .owner = shard,
                                        .on_request = on_request,
                                        .on_end = on_end};
    shard->calling_since_ns = shard_now_ns(shard);
    exchanger->start(shard->issuer.context, &shard->exchange);
    while (shard->calling_since_ns && !shard->all->stops)
        exchanger->attend(shard->issuer.context, shard_now_ns(shard) + POLL_NS);
    if (shard->calling_since_ns)
        shard_note_failure(shard, strerror(ECANCELED));
}

static void make_pass(struct shard *shard)
{
    static const enum io_call actions[] = {[PASS_SAVE] = IO_WRITE,
                                           [PASS_RESTORE] = IO_READ,
                                           [PASS_VERIFY] = IO_READ,
                                           [PASS_REMOVE] = IO_UNLINK};
    const struct checkpointer *all = shard->all;
    if (all->pass != PASS_EVICT)
        perform(shard, actions[all->pass], all->saved);
    if (shard_outdated(shard))
        perform(shard, IO_UNLINK, shard_outdated(shard));
    shard->done_ns = shard_now_ns(shard);
    /* The thread is new, and does all the work on the data of its parts. */
    shard->making_ns = (uint64_t)clock_thread_cpu_ns();
}

/* The connections then last from pass to pass. */
static bool reserve(struct shard *shard)
{
    shard->issuer.context = exchanger_of(shard)->open();
    return shard->issuer.context != NULL;
}

static void release(struct shard *shard)
{
    exchanger_of(shard)->close(shard->issuer.context);
}

const struct shard_method shards_as_objects = {
    .reserve = reserve, .release = release, .make_pass = make_pass};
