/* One rank's part of a checkpoint, and what the shards of one client share. */
#pragma once

#include "engine/load/issue.h"

/* All but the first are of the latest save. Verifying has its own, since read-ahead would go on
 * during it and shorten the restore. */
enum checkpoint_pass { PASS_SAVE, PASS_EVICT, PASS_RESTORE, PASS_VERIFY, PASS_REMOVE };

struct shard {
    struct checkpointer *all;
    struct job_set job;
    uint64_t size_bytes;
    int node;
    struct issuer issuer;
    pthread_t thread;
    bool has_thread, failed;
    int fd;                   /* of a file */
    struct exchange exchange; /* of an object */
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
    struct requests requests; /* of the pass, on a bucket */
};

/* How shards are kept on one kind of store. */
struct shard_method {
    /* False, with errno set, if what the passes need cannot be had. */
    bool (*reserve)(struct shard *shard);
    void (*release)(struct shard *shard);
    /* On the shard's own thread: makes the checkpointer's pass, and sets `done_ns`. A save ends by
     * removing the save that it outdates. */
    void (*make_pass)(struct shard *shard);
};

extern const struct shard_method shards_as_files, shards_as_objects;

static inline uint64_t shard_now_ns(const struct shard *shard)
{
    return shard->all->setup->clock->now_ns();
}

void shard_name(const struct shard *shard, uint32_t number, bool is_final,
                char path[LAYOUT_PATH_SIZE]);
/* The number of the save that the latest one outdates; 0 if there is none. */
uint32_t shard_outdated(const struct shard *shard);
struct payload_place shard_place(const struct shard *shard, uint64_t offset_bytes);
/* For the call that the shard is in, on its path. Returns false. */
bool shard_note_failure(struct shard *shard, const char *what);
/* A read or write, where the checkpointer counts those as ops. */
void shard_count_op(const struct shard *shard, enum io_call action, uint64_t size_bytes,
                    uint64_t latency_ns);
