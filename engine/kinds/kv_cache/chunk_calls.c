#include "engine/kinds/kv_cache/chunk_calls.h"

#include <fcntl.h>

#include "engine/io/thread.h"
#include "workloads/kinds/kv_cache.h"

/* Of the one job's first component, which has the data set. */
#define OWNER ((struct stream_id){0})

static const struct kv_caching *cache_of(const struct caller *caller)
{
    return &caller->book->setup->workload->kv_cache;
}

static void name_chunk(const struct caller *caller, const struct chunk *chunk, bool is_final,
                       char path[LAYOUT_PATH_SIZE])
{
    const struct chunk_name name = {chunk->slot, chunk->serial,
                                    cache_of(caller)->has_hashed_folders};
    layout_chunk_path(name, is_final, path);
}

static struct payload_place place_of(struct chunk_file file)
{
    const uint64_t identity =
        file.chunk ? layout_file_identity((struct stream_id){.component = SIDE_STREAM}, 0) +
                         file.chunk->serial
                   : layout_file_identity(OWNER, file.stock_file);
    return (struct payload_place){.file_identity = identity};
}

static bool perform_op(struct caller *caller, enum op_kind kind, struct io_request request)
{
    request.action = op_kinds[kind].call;
    if (!caller_perform(caller, request))
        return false;
    caller_count(caller, kind, request.size_bytes);
    return true;
}

/* Making and checking data holds a thread up, but is the generator's doing. */
static void count_own_time(const struct caller *caller, uint64_t since_ns)
{
    struct call_book *book = caller->book;
    const uint64_t now_ns = book->setup->clock->now_ns();
    HOLD(&book->lock);
    if (now_ns >= book->start_ns && now_ns < book->end_ns)
        book->tally->behind_waiting_ns += now_ns - since_ns;
}

static bool read_chunk(struct caller *caller, struct chunk_file file)
{
    const struct point_setup *setup = caller->book->setup;
    const uint32_t bytes = kv_file_bytes(cache_of(caller));
    if (file.chunk) {
        name_chunk(caller, file.chunk, true, caller->path);
    } else {
        layout_file_path(setup->workload, OWNER, file.stock_file, caller->path);
        footprints_mark(setup->footprints, setup->workload, OWNER, file.stock_file);
    }
    if (cache_of(caller)->looks_up && !perform_op(caller, OP_STAT, (struct io_request){0}))
        return false;
    if (!perform_op(caller, OP_READ,
                    (struct io_request){.open_flags = O_RDONLY | caller->job.set->open_flags,
                                        .size_bytes = bytes,
                                        .evicts = !setup->is_direct,
                                        .closes = true}))
        return false;
    const bool is_right = !setup->verify || caller_verify(caller, place_of(file), bytes);
    count_own_time(caller, caller->timing.completed_ns);
    return is_right;
}

/* A server that has run for long has these already, so they are no op. */
static bool make_folders(struct caller *caller, const struct chunk *chunk)
{
    for (int levels_up = 2; levels_up > 0; levels_up--) {
        name_chunk(caller, chunk, true, caller->path);
        for (int i = 0; i < levels_up; i++)
            *strrchr(caller->path, '/') = 0;
        const int cause = caller_try(caller, (struct io_request){.action = IO_MKDIR});
        if (cause && cause != EEXIST)
            return caller_fail(caller, io_error_text(cause));
    }
    return true;
}

static bool look_for_absent(struct caller *caller)
{
    const int cause = caller_try(caller, (struct io_request){.action = IO_STAT});
    if (cause != ENOENT)
        return caller_fail(caller, io_error_text(cause ? cause : EEXIST));
    caller_count(caller, OP_STAT, 0);
    return true;
}

static bool write_chunk(struct caller *caller, struct chunk_file file)
{
    const struct kv_caching *cache = cache_of(caller);
    char final_path[LAYOUT_PATH_SIZE];
    const uint64_t before_ns = caller->book->setup->clock->now_ns();
    payload_fill(&caller->issuer.payload, place_of(file), caller->issuer.buffer.data,
                 kv_file_bytes(cache));
    count_own_time(caller, before_ns);
    if (cache->has_hashed_folders && file.chunk->is_first_in_slot &&
        !make_folders(caller, file.chunk))
        return false;
    name_chunk(caller, file.chunk, true, caller->path);
    if (cache->looks_up && !look_for_absent(caller))
        return false;
    name_chunk(caller, file.chunk, true, final_path);
    name_chunk(caller, file.chunk, !cache->renames, caller->path);
    const int flags = O_WRONLY | O_CREAT | O_EXCL | caller->job.set->open_flags;
    return perform_op(caller, OP_CREATE,
                      (struct io_request){.open_flags = flags,
                                          .size_bytes = kv_file_bytes(cache),
                                          .closes = true}) &&
           (!cache->renames ||
            perform_op(caller, OP_RENAME, (struct io_request){.new_path = final_path}));
}

/* What a failed write left is no op, and has not got its final name. */
static bool remove_remains(struct caller *caller, const struct chunk *chunk)
{
    name_chunk(caller, chunk, !cache_of(caller)->renames, caller->path);
    const int cause = caller_try(caller, (struct io_request){.action = IO_UNLINK});
    return !cause || cause == ENOENT;
}

bool chunk_calls_make(struct caller *caller, struct kv_task task)
{
    if (task.call == KV_READ)
        return read_chunk(caller, task.file);
    if (task.call == KV_WRITE)
        return write_chunk(caller, task.file);
    if (task.file.chunk->may_lack_file)
        return remove_remains(caller, task.file.chunk);
    name_chunk(caller, task.file.chunk, true, caller->path);
    if (task.call == KV_REMOVE)
        return perform_op(caller, OP_UNLINK, (struct io_request){0});
    return caller_perform(caller,
                          (struct io_request){IO_OPEN, .open_flags = O_RDONLY, .writes_back = true,
                                              .evicts = true, .closes = true});
}
