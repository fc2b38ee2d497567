/* What an inference server asks of its KV cache: which call is to be made next, and how the
 * requests fared. Nothing here makes a call, takes a lock or reads a clock. */
#pragma once

#include "engine/kinds/kv_cache/shelf.h"
#include "reports/kinds/kv_cache/parts.h"
#include "workloads/inference/lru.h"
#include "workloads/workload.h"

struct restore;

struct server {
    const struct kv_caching *cache;
    struct lru lru;
    struct shelf shelf;
    bool is_buffered;               /* A write then reaches the storage only with a flush. */
    TAILQ_HEAD(, restore) restores; /* that have not ended, oldest first */
    struct chunk_queue unflushed;
    uint32_t reading, writing; /* threads; those that remove files are among the second */
    uint64_t backlog;          /* of chunks that have not reached the storage */
    uint64_t measured_backlog;
    uint64_t start_ns, end_ns; /* of the window; NEVER until they are known */
    uint64_t busy_since_ns;    /* while there is a backlog */
    struct kv_tally tally;
};

/* The cache is then as the prompts before `first` left it. `server` points into itself. */
void server_start(struct server *server, const struct workload *workload,
                  const struct prompts *prompts, size_t first, bool is_buffered);
void server_free(struct server *server);

void server_receive(struct server *server, const struct prompt *prompt, uint64_t due_ns);

enum kv_call { KV_NOTHING, KV_READ, KV_WRITE, KV_FLUSH, KV_REMOVE };

struct kv_task {
    enum kv_call call;
    struct chunk_file file;
    struct restore *restore; /* of a read */
};

/* For one of the server's own threads. Reads come first. */
struct kv_task server_next_task(struct server *server, uint64_t now_ns);
/* For a thread that stands in for the kernel's write-back. */
struct kv_task server_next_flush(struct server *server);
void server_end_task(struct server *server, struct kv_task task, bool succeeded, uint64_t now_ns);

/* The counts if it ended now. A restore that has not ended is late, and what is still to be written
 * is taken to go at the rate so far. */
struct kv_tally server_outcome(const struct server *server, uint64_t now_ns);
/* Of the window's restores, those that are late whatever happens next. */
uint64_t server_late_restores(const struct server *server, uint64_t now_ns);
/* Whether one of the window's restores is under way, and could still end in time. */
bool server_awaits_restore(const struct server *server, uint64_t now_ns);
