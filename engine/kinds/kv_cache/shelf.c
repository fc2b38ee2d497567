#include "engine/kinds/kv_cache/shelf.h"

#include "workloads/random.h"

#define BUCKETS (1 << 18)

void shelf_start(struct shelf *shelf, uint32_t stock_files, uint32_t slot_count)
{
    *shelf = (struct shelf){.buckets = xcalloc(BUCKETS, sizeof(struct chunk *)),
                            .slots = xcalloc(slot_count, sizeof(struct chunk *)),
                            .free_slots = xcalloc(slot_count, sizeof(uint32_t)),
                            .slot_count = slot_count,
                            .stock_files = stock_files};
    TAILQ_INIT(&shelf->waiting);
    TAILQ_INIT(&shelf->stored);
    TAILQ_INIT(&shelf->doomed);
}

void shelf_free(struct shelf *shelf)
{
    for (struct chunk *chunk = TAILQ_FIRST(&shelf->waiting), *next; chunk; chunk = next) {
        next = TAILQ_NEXT(chunk, link);
        free(chunk);
    }
    for (uint32_t slot = 0; slot < shelf->used_slots; slot++)
        free(shelf->slots[slot]);
    free(shelf->buckets);
    free(shelf->slots);
    free(shelf->free_slots);
}

/* The pointer to its chunk, or the NULL that ends its bucket. */
static struct chunk **place_of(const struct shelf *shelf, uint64_t key)
{
    struct chunk **place = &shelf->buckets[random_mix(key) % BUCKETS];
    while (*place && (*place)->key != key)
        place = &(*place)->next_in_bucket;
    return place;
}

struct chunk *shelf_find(const struct shelf *shelf, uint64_t key)
{
    return *place_of(shelf, key);
}

struct chunk *shelf_add(struct shelf *shelf, uint64_t key)
{
    struct chunk *chunk = xcalloc(1, sizeof *chunk);
    chunk->key = key;
    *place_of(shelf, key) = chunk;
    TAILQ_INSERT_TAIL(&shelf->waiting, chunk, link);
    shelf->waiting_count++;
    return chunk;
}

/* Its key may then come again, for a new chunk. */
static void forget(struct shelf *shelf, struct chunk *chunk)
{
    if (!chunk->is_dropped)
        *place_of(shelf, chunk->key) = chunk->next_in_bucket;
    chunk->is_dropped = true;
}

static void doom(struct shelf *shelf, struct chunk *chunk)
{
    forget(shelf, chunk);
    if (chunk->state == CHUNK_STORED)
        TAILQ_REMOVE(&shelf->stored, chunk, link);
    chunk->state = CHUNK_DOOMED;
    shelf->doomed_count++;
    if (!chunk->readers)
        TAILQ_INSERT_TAIL(&shelf->doomed, chunk, link);
}

void shelf_drop(struct shelf *shelf, uint64_t key)
{
    struct chunk *chunk = shelf_find(shelf, key);
    if (chunk && chunk->state == CHUNK_STORED)
        doom(shelf, chunk);
    else if (chunk)
        forget(shelf, chunk);
}

static bool is_stored(const struct chunk *chunk)
{
    return chunk && chunk->state == CHUNK_STORED;
}

struct chunk_file shelf_begin_read(struct shelf *shelf, uint64_t key)
{
    struct chunk_file file = {.chunk = shelf_find(shelf, key)};
    while (!is_stored(file.chunk)) {
        shelf->lending = (shelf->lending + 1) % (shelf->stock_files + (uint64_t)shelf->used_slots);
        if (shelf->lending < shelf->stock_files)
            return (struct chunk_file){.stock_file = (uint32_t)shelf->lending, .is_borrowed = true};
        file = (struct chunk_file){shelf->slots[shelf->lending - shelf->stock_files],
                                   .is_borrowed = true};
    }
    file.chunk->readers++;
    return file;
}

void shelf_end_read(struct shelf *shelf, struct chunk_file file)
{
    if (file.chunk && --file.chunk->readers == 0 && file.chunk->state == CHUNK_DOOMED)
        TAILQ_INSERT_TAIL(&shelf->doomed, file.chunk, link);
}

static uint32_t slots_left(const struct shelf *shelf)
{
    return shelf->free_count + shelf->slot_count - shelf->used_slots;
}

static struct chunk *take_waiting(struct shelf *shelf)
{
    struct chunk *chunk = TAILQ_FIRST(&shelf->waiting);
    TAILQ_REMOVE(&shelf->waiting, chunk, link);
    shelf->waiting_count--;
    return chunk;
}

struct chunk *shelf_begin_write(struct shelf *shelf)
{
    if (!shelf->waiting_count || !slots_left(shelf))
        return NULL;
    struct chunk *chunk = take_waiting(shelf);
    chunk->state = CHUNK_WRITING;
    chunk->serial = shelf->serials++;
    chunk->is_first_in_slot = !shelf->free_count;
    chunk->slot = shelf->free_count ? shelf->free_slots[--shelf->free_count] : shelf->used_slots++;
    shelf->slots[chunk->slot] = chunk;
    return chunk;
}

static void give_slot_back(struct shelf *shelf, struct chunk *chunk)
{
    shelf->slots[chunk->slot] = NULL;
    shelf->free_slots[shelf->free_count++] = chunk->slot;
    free(chunk);
}

void shelf_end_write(struct shelf *shelf, struct chunk *chunk, bool is_whole)
{
    chunk->may_lack_file = !is_whole;
    if (!is_whole || chunk->is_dropped) {
        doom(shelf, chunk);
    } else {
        chunk->state = CHUNK_STORED;
        TAILQ_INSERT_TAIL(&shelf->stored, chunk, link);
    }
}

void shelf_skip_write(struct shelf *shelf)
{
    struct chunk *chunk = take_waiting(shelf);
    forget(shelf, chunk);
    free(chunk);
}

struct chunk *shelf_begin_removal(struct shelf *shelf)
{
    if (!slots_left(shelf) && shelf->waiting_count > shelf->doomed_count &&
        TAILQ_EMPTY(&shelf->doomed) && !TAILQ_EMPTY(&shelf->stored))
        doom(shelf, TAILQ_FIRST(&shelf->stored));
    struct chunk *chunk = TAILQ_FIRST(&shelf->doomed);
    if (chunk)
        TAILQ_REMOVE(&shelf->doomed, chunk, link);
    return chunk;
}

void shelf_end_removal(struct shelf *shelf, struct chunk *chunk, bool is_gone)
{
    shelf->doomed_count--;
    if (is_gone)
        give_slot_back(shelf, chunk);
}
