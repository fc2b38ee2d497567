/* A shard as a file: it is written under another name, synced and renamed. */
#include "config/base/files.h"
#include "engine/kinds/checkpoint/shard.h"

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
    shard->calling_since_ns = shard_now_ns(shard);
    const int cause =
        shard->all->stops ? ECANCELED : setup->backend->perform(shard->issuer.context, &request);
    if (!cause)
        shard_count_op(shard, request.action, request.size_bytes,
                       shard_now_ns(shard) - shard->calling_since_ns);
    shard->calling_since_ns = 0;
    return !cause || shard_note_failure(shard, io_error_text(cause));
}

static uint32_t piece_at(const struct shard *shard, uint64_t offset_bytes, uint64_t end_bytes)
{
    return (uint32_t)MIN(shard->all->setup->workload->checkpoint.transfer_bytes,
                         end_bytes - offset_bytes);
}

static bool write_range(struct shard *shard, uint64_t offset_bytes, uint64_t end_bytes, int flags)
{
    for (uint32_t size = 0; offset_bytes < end_bytes; offset_bytes += size) {
        const uint64_t before_ns = shard_now_ns(shard);
        size = piece_at(shard, offset_bytes, end_bytes);
        payload_fill(&shard->issuer.payload, shard_place(shard, offset_bytes),
                     shard->issuer.buffer.data, size);
        shard->making_ns += shard_now_ns(shard) - before_ns;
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
    shard_name(shard, shard->all->saved, false, shard->path);
    shard_name(shard, shard->all->saved, true, final_path);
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
    const bool good = payload_verify(shard_place(shard, offset_bytes), shard->issuer.buffer.data,
                                     size_bytes, &offset_bytes);
    atomic_store(&shard->issuer.call, IO_READ);
    return good ||
           shard_note_failure(
               shard, label_of("wrong data in the block at offset %" PRIu64, offset_bytes).text);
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
    const enum checkpoint_pass pass = shard->all->pass;
    issuer_start(&shard->issuer);
    buffer_prepare(&shard->issuer.buffer, piece_at(shard, 0, shard->size_bytes));
    shard->fd = -1;
    shard_name(shard, shard->all->saved, true, shard->path);
    if (pass == PASS_EVICT)
        perform(shard, (struct io_request){IO_OPEN, .open_flags = O_RDONLY, .evicts = true,
                                           .closes = true});
    else if (pass == PASS_SAVE)
        save(shard);
    else if (pass == PASS_REMOVE)
        perform(shard, (struct io_request){.action = IO_UNLINK});
    else
        restore(shard);

    if (shard_outdated(shard)) {
        shard_name(shard, shard_outdated(shard), true, shard->path);
        perform(shard, (struct io_request){.action = IO_UNLINK});
    }
    shard->done_ns = shard_now_ns(shard);
    close_indirect(&shard->fd);
    issuer_stop(&shard->issuer);
}

static bool reserve(struct shard *shard)
{
    const struct point_setup *setup = shard->all->setup;
    return issuer_reserve(&shard->issuer, setup, setup->workload->checkpoint.transfer_bytes);
}

static void release(struct shard *shard)
{
    buffer_destroy(&shard->issuer.buffer);
}

const struct shard_method shards_as_files = {
    .reserve = reserve, .release = release, .make_pass = make_pass};
