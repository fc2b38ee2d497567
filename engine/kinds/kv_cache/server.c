#include "engine/kinds/kv_cache/server.h"

#include "engine/io/clock.h"
#include "workloads/kinds/kv_cache.h"

/* A restore that is so far past its deadline is given up, or an overload would fill the memory. */
#define GIVE_UP_NS (30 * NS_PER_S)

struct restore {
    TAILQ_ENTRY(restore) link;
    uint64_t due_ns, deadline_ns;
    bool is_measured;
    uint32_t count, begun, ended; /* of its chunks */
    uint32_t read;                /* of those that ended */
    uint64_t keys[];
};

void server_start(struct server *server, const struct workload *workload,
                  const struct prompts *prompts, size_t first, bool is_buffered)
{
    const struct component *chunks = &workload->components[0];
    *server = (struct server){.cache = &workload->kv_cache,
                              .lru = lru_new(prompts, kv_capacity_chunks(&workload->kv_cache)),
                              .is_buffered = is_buffered,
                              .start_ns = NEVER,
                              .end_ns = NEVER};
    shelf_start(&server->shelf, chunks->files.count, chunks->scratch_files);
    TAILQ_INIT(&server->restores);
    TAILQ_INIT(&server->unflushed);
    for (size_t i = 0; i < first; i++)
        lru_serve(&server->lru, &prompts->list.items[i]);
}

void server_free(struct server *server)
{
    for (struct restore *restore = TAILQ_FIRST(&server->restores), *next; restore; restore = next) {
        next = TAILQ_NEXT(restore, link);
        free(restore);
    }
    shelf_free(&server->shelf);
    lru_free(&server->lru);
}

/* The caller frees them. */
static uint64_t *keys_of(const struct prompts *prompts, const struct prompt *prompt)
{
    const struct stretch *stretches = prompts->stretches.items;
    uint64_t *keys = xcalloc(prompts_chunks_up_to(prompts, prompt->last_stretch), sizeof *keys);
    for (uint32_t number = prompt->last_stretch; number; number = stretches[number].parent)
        for (uint32_t i = stretches[number].first; i < prompts_chunks_up_to(prompts, number); i++)
            keys[i] = chunk_key(number, i);
    return keys;
}

static bool is_measured(const struct server *server, uint64_t due_ns)
{
    return due_ns >= server->start_ns && due_ns < server->end_ns;
}

/* Returns the number of chunks that memory serves, since they are still to be written. */
static uint32_t add_restore(struct server *server, const uint64_t *keys, uint32_t hits,
                            uint64_t due_ns)
{
    struct restore *restore = xcalloc(1, sizeof *restore + hits * sizeof *keys);
    for (uint32_t i = 0; i < hits; i++) {
        const struct chunk *chunk = shelf_find(&server->shelf, keys[i]);
        if (!chunk || chunk->state == CHUNK_STORED)
            restore->keys[restore->count++] = keys[i];
    }
    const uint32_t count = restore->count;
    restore->due_ns = due_ns;
    restore->deadline_ns =
        due_ns + kv_restore_deadline_ns((uint64_t)count * server->cache->chunk_tokens);
    restore->is_measured = is_measured(server, due_ns);
    if (count)
        TAILQ_INSERT_TAIL(&server->restores, restore, link);
    else
        free(restore);
    return hits - count;
}

static void add_write(struct server *server, uint64_t key, uint64_t due_ns)
{
    struct chunk *chunk = shelf_add(&server->shelf, key);
    chunk->due_ns = due_ns;
    chunk->is_measured = is_measured(server, due_ns);
    server->measured_backlog += chunk->is_measured;
    if (server->backlog++ == 0)
        server->busy_since_ns = due_ns;
}

void server_receive(struct server *server, const struct prompt *prompt, uint64_t due_ns)
{
    const uint32_t chunks = prompts_chunks_up_to(server->lru.prompts, prompt->last_stretch);
    AUTO_FREE uint64_t *keys = keys_of(server->lru.prompts, prompt);
    const uint32_t hits = lru_admit(&server->lru, prompt);
    const uint32_t from_memory = add_restore(server, keys, hits, due_ns);
    for (uint32_t i = hits; i < chunks; i++)
        add_write(server, keys[i], due_ns);
    for (struct dropped_chunks dropped; lru_drop(&server->lru, &dropped);)
        for (uint32_t i = dropped.end; i > dropped.first; i--)
            shelf_drop(&server->shelf, chunk_key(dropped.stretch, i - 1));
    if (!is_measured(server, due_ns))
        return;
    struct kv_tally *tally = &server->tally;
    tally->requests++;
    tally->prompt_tokens += prompt->tokens;
    tally->chunks_hit += hits;
    tally->chunks_from_memory += from_memory;
    tally->chunks_to_write += chunks - hits;
}

static void count_restore(struct kv_tally *tally, const struct restore *restore, uint64_t now_ns)
{
    if (!restore->is_measured)
        return;
    histogram_record(&tally->restores, now_ns - restore->due_ns);
    tally->chunks_read += restore->read;
    tally->late_restores += now_ns > restore->deadline_ns || restore->ended < restore->count;
}

static void end_restore_if_done(struct server *server, struct restore *restore, uint64_t now_ns)
{
    if (restore->ended < restore->count)
        return;
    count_restore(&server->tally, restore, now_ns);
    TAILQ_REMOVE(&server->restores, restore, link);
    free(restore);
}

/* Only one that a thread is reading for can be passed over, so the walk is short. */
static struct kv_task next_read(struct server *server, uint64_t now_ns)
{
    for (struct restore *restore = TAILQ_FIRST(&server->restores), *next; restore; restore = next) {
        next = TAILQ_NEXT(restore, link);
        if (now_ns > restore->deadline_ns + GIVE_UP_NS) {
            restore->count = restore->begun;
            end_restore_if_done(server, restore, now_ns);
        } else if (restore->begun < restore->count &&
                   (!server->cache->restores_in_turn || restore->begun == restore->ended)) {
            server->reading++;
            return (struct kv_task){
                KV_READ, shelf_begin_read(&server->shelf, restore->keys[restore->begun++]),
                restore};
        }
    }
    return (struct kv_task){0};
}

/* Since the window began. */
static uint64_t busy_ns(const struct server *server, uint64_t now_ns)
{
    return now_ns - MIN(now_ns, MAX(server->busy_since_ns, server->start_ns));
}

static void leave_backlog(struct server *server, const struct chunk *chunk, bool is_written,
                          uint64_t now_ns)
{
    struct kv_tally *tally = &server->tally;
    server->measured_backlog -= chunk->is_measured;
    tally->chunks_written += chunk->is_measured && is_written;
    if (--server->backlog == 0)
        tally->writing_ns += busy_ns(server, now_ns);
    if (now_ns < server->start_ns)
        return;
    tally->chunks_drained += is_written;
    tally->longest_wait_ns = MAX(tally->longest_wait_ns, now_ns - chunk->due_ns);
}

static struct kv_task next_write(struct server *server, uint64_t now_ns)
{
    struct shelf *shelf = &server->shelf;
    while (shelf->waiting_count &&
           now_ns - TAILQ_FIRST(&shelf->waiting)->due_ns > MAX_WRITE_WAIT_NS) {
        leave_backlog(server, TAILQ_FIRST(&shelf->waiting), false, now_ns);
        shelf_skip_write(shelf);
    }
    struct kv_task task = {KV_REMOVE, .file.chunk = shelf_begin_removal(shelf)};
    if (!task.file.chunk)
        task = (struct kv_task){KV_WRITE, .file.chunk = shelf_begin_write(shelf)};
    server->writing += task.file.chunk != NULL;
    return task.file.chunk ? task : (struct kv_task){0};
}

struct kv_task server_next_task(struct server *server, uint64_t now_ns)
{
    struct kv_task task = {0};
    if (server->reading < server->cache->readers)
        task = next_read(server, now_ns);
    if (!task.call && server->writing < server->cache->writers)
        task = next_write(server, now_ns);
    return task;
}

struct kv_task server_next_flush(struct server *server)
{
    struct chunk *chunk = TAILQ_FIRST(&server->unflushed);
    if (!chunk)
        return (struct kv_task){0};
    TAILQ_REMOVE(&server->unflushed, chunk, link);
    return (struct kv_task){KV_FLUSH, .file.chunk = chunk};
}

void server_end_task(struct server *server, struct kv_task task, bool succeeded, uint64_t now_ns)
{
    struct chunk *chunk = task.file.chunk;
    server->reading -= task.call == KV_READ;
    server->writing -= task.call == KV_WRITE || task.call == KV_REMOVE;
    if (task.call == KV_READ) {
        shelf_end_read(&server->shelf, task.file);
        task.restore->ended++;
        task.restore->read += succeeded;
        server->tally.chunks_borrowed +=
            task.restore->is_measured && succeeded && task.file.is_borrowed;
        end_restore_if_done(server, task.restore, now_ns);
    } else if (task.call == KV_REMOVE) {
        shelf_end_removal(&server->shelf, chunk, succeeded);
    } else if (task.call == KV_WRITE && succeeded && server->is_buffered) {
        TAILQ_INSERT_TAIL(&server->unflushed, chunk, link);
    } else {
        leave_backlog(server, chunk, succeeded, now_ns);
        shelf_end_write(&server->shelf, chunk, succeeded || task.call == KV_FLUSH);
    }
}

/* The oldest of those that are waiting or being written. */
static uint64_t oldest_due_ns(const struct shelf *shelf)
{
    uint64_t due_ns = shelf->waiting_count ? TAILQ_FIRST(&shelf->waiting)->due_ns : NEVER;
    for (uint32_t slot = 0; slot < shelf->used_slots; slot++)
        if (shelf->slots[slot] && shelf->slots[slot]->state == CHUNK_WRITING)
            due_ns = MIN(due_ns, shelf->slots[slot]->due_ns);
    return due_ns;
}

struct kv_tally server_outcome(const struct server *server, uint64_t now_ns)
{
    struct kv_tally tally = server->tally;
    tally.most_files = server->shelf.stock_files + (uint64_t)server->shelf.used_slots;
    const struct restore *restore;
    TAILQ_FOREACH(restore, &server->restores, link)
    count_restore(&tally, restore, now_ns);
    if (!server->backlog)
        return tally;
    tally.writing_ns += busy_ns(server, now_ns);
    const double left_ns = (double)server->backlog * (double)tally.writing_ns /
                           (double)MAX(tally.chunks_drained, (uint64_t)1);
    tally.longest_wait_ns = MAX(tally.longest_wait_ns, now_ns - oldest_due_ns(&server->shelf));
    tally.longest_wait_ns = MAX(tally.longest_wait_ns, (uint64_t)fmin(left_ns, 1e18));
    return tally;
}

uint64_t server_late_restores(const struct server *server, uint64_t now_ns)
{
    uint64_t count = server->tally.late_restores;
    const struct restore *restore;
    TAILQ_FOREACH(restore, &server->restores, link)
    count += restore->is_measured && now_ns > restore->deadline_ns;
    return count;
}

bool server_awaits_restore(const struct server *server, uint64_t now_ns)
{
    const struct restore *restore;
    TAILQ_FOREACH(restore, &server->restores, link)
    if (restore->is_measured && now_ns <= restore->deadline_ns)
        return true;
    return false;
}
