/* Which of a pool's idle threads wakes when.
 *
 * A few threads stand watch, each asleep until one of the next due times; the rest are parked.
 * If the thread that is serving stalls, the next watch comes anyway, so guarding against stalls
 * costs no wake-up of its own. The caller holds the pool's lock. */
#pragma once

#include "config/compat/libc.h"
#include "engine/load/queue.h"

/* Watches are at least this far apart, so that at high rates one wake-up serves several ops. It is
 * the most that an op starts late for that, which shows only in its time from schedule; and at
 * 12,500 wake-ups a second their cost stays a few percent of a CPU. */
#define WATCH_SPACING_NS (80 * NS_PER_US)
/* So many ops in a row can stall before a thread has to be summoned. The list has room for as many
 * again that are on their way. */
#define WATCHES_AHEAD 4
#define MAX_WATCHES 8

struct sleeper {
    sem_t bell;
    uint64_t wake_ns; /* NEVER if parked */
    struct sleeper *next_parked;
    bool listed;
};

struct idle_list {
    struct sleeper *watches[MAX_WATCHES]; /* earliest first */
    uint32_t watch_count;
    struct sleeper *parked;
    uint64_t last_wake_ns;
};

/* Gives the sleeper the first due time that no watch covers, or parks it. Either way, some watch
 * wakes by `latest_ns`, unless that is NEVER. `extra_ns` widens the spacing. */
void idle_list_enlist(struct idle_list *idle_list, struct sleeper *sleeper,
                      const struct queue *queue, uint64_t extra_ns, uint64_t latest_ns);
void idle_list_leave(struct idle_list *idle_list, struct sleeper *sleeper, uint64_t now_ns);

bool idle_list_covers(const struct idle_list *idle_list, uint64_t time_ns);
/* Lists a thread that is about to run as an immediate watch. */
void idle_list_expect(struct idle_list *idle_list, struct sleeper *sleeper);
/* Picks a sleeper to run at once, whose bell the caller rings; NULL if there is none. */
struct sleeper *idle_list_summon(struct idle_list *idle_list);
