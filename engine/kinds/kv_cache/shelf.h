/* The chunks of a KV cache that have a file, or are to get one. They may be far fewer than those
 * that the cache holds. Nothing here makes a call or reads a clock. */
#pragma once

#include <sys/queue.h>

#include "config/base/units.h"

enum chunk_state {
    CHUNK_WAITING, /* to be written */
    CHUNK_WRITING, /* until it has reached the storage */
    CHUNK_STORED,
    CHUNK_DOOMED /* Its file is to be removed, once nobody reads it. */
};

struct chunk {
    uint64_t key;
    enum chunk_state state;
    bool is_dropped;  /* by the cache, before it was written */
    bool is_measured; /* Its request arrived within the window. */
    uint32_t slot;    /* these two once it is being written */
    uint64_t serial;
    bool may_lack_file; /* Its write failed. */
    bool is_first_in_slot;
    uint32_t readers;
    uint64_t due_ns;
    TAILQ_ENTRY(chunk) link;
    struct chunk *next_in_bucket;
};
TAILQ_HEAD(chunk_queue, chunk);

struct shelf {
    struct chunk **buckets;
    /* Oldest first. A chunk that a thread is working on is in none. */
    struct chunk_queue waiting, stored, doomed;
    uint64_t waiting_count, doomed_count; /* The second has those that are being removed too. */
    uint64_t serials;

    /* A file needs a slot, of which there are only so many. */
    struct chunk **slots;
    uint32_t *free_slots;
    uint32_t slot_count, used_slots, free_count;

    uint32_t stock_files; /* in the data set */
    uint64_t lending;     /* goes round the stock and the slots */
};

/* `shelf` then points into itself. */
void shelf_start(struct shelf *shelf, uint32_t stock_files, uint32_t slot_count);
void shelf_free(struct shelf *shelf);

/* NULL if it has no file, and is to get none. */
struct chunk *shelf_find(const struct shelf *shelf, uint64_t key);
struct chunk *shelf_add(struct shelf *shelf, uint64_t key);
/* The cache no longer holds it. One that is waiting is still written first. */
void shelf_drop(struct shelf *shelf, uint64_t key);

/* What to read for a hit: its own file, or else the next in turn of all that there are. */
struct chunk_file {
    struct chunk *chunk; /* NULL for a file of the stock */
    uint32_t stock_file;
    bool is_borrowed;
};
struct chunk_file shelf_begin_read(struct shelf *shelf, uint64_t key);
void shelf_end_read(struct shelf *shelf, struct chunk_file file);

/* The oldest that is waiting, now with a slot. NULL if there is none, or no slot for it. */
struct chunk *shelf_begin_write(struct shelf *shelf);
void shelf_end_write(struct shelf *shelf, struct chunk *chunk, bool is_whole);
/* Gives up the oldest that is waiting. */
void shelf_skip_write(struct shelf *shelf);

/* One that was dropped, or the oldest if a write needs its slot. NULL if none need go. */
struct chunk *shelf_begin_removal(struct shelf *shelf);
/* A file that stays keeps its slot for good, so that the files stay within their space. */
void shelf_end_removal(struct shelf *shelf, struct chunk *chunk, bool is_gone);
