#include "engine/load/idle_list.h"

#include "engine/io/clock.h"

static void insert_watch(struct idle_list *idle_list, struct sleeper *sleeper, uint64_t wake_ns)
{
    /* A watch that drops off the list still wakes at its time; it just no longer counts as cover.
     */
    if (idle_list->watch_count == MAX_WATCHES)
        idle_list->watches[--idle_list->watch_count]->listed = false;
    uint32_t at = idle_list->watch_count++;
    for (; at > 0 && idle_list->watches[at - 1]->wake_ns > wake_ns; at--)
        idle_list->watches[at] = idle_list->watches[at - 1];
    idle_list->watches[at] = sleeper;
    sleeper->wake_ns = wake_ns;
    sleeper->listed = true;
}

/* The n-th watch is there for the n-th op, in case all the ops before it stall. */
static uint64_t first_uncovered_ns(const struct idle_list *idle_list, const struct queue *queue,
                                   uint64_t spacing_ns)
{
    uint64_t due_ns[WATCHES_AHEAD];
    const uint32_t count = queue_earliest(queue, due_ns, WATCHES_AHEAD);
    uint64_t previous_ns = idle_list->last_wake_ns;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t wanted_ns = MAX(due_ns[i], previous_ns + spacing_ns);
        if (i == idle_list->watch_count ||
            idle_list->watches[i]->wake_ns > wanted_ns + spacing_ns / 2)
            return wanted_ns;
        previous_ns = MAX(previous_ns, idle_list->watches[i]->wake_ns);
    }
    return NEVER;
}

void idle_list_enlist(struct idle_list *idle_list, struct sleeper *sleeper,
                      const struct queue *queue, uint64_t extra_ns, uint64_t latest_ns)
{
    const uint64_t wake_ns = MIN(first_uncovered_ns(idle_list, queue, WATCH_SPACING_NS + extra_ns),
                                 idle_list_covers(idle_list, latest_ns) ? NEVER : latest_ns);
    if (wake_ns == NEVER) {
        sleeper->wake_ns = NEVER;
        sleeper->next_parked = idle_list->parked;
        sleeper->listed = true;
        idle_list->parked = sleeper;
    } else {
        insert_watch(idle_list, sleeper, wake_ns);
    }
}

static void unlist(struct idle_list *idle_list, struct sleeper *sleeper)
{
    if (sleeper->listed && sleeper->wake_ns == NEVER) {
        struct sleeper **link = &idle_list->parked;
        while (*link && *link != sleeper)
            link = &(*link)->next_parked;
        *link = sleeper->next_parked;
    } else if (sleeper->listed) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < idle_list->watch_count; i++)
            if (idle_list->watches[i] != sleeper)
                idle_list->watches[kept++] = idle_list->watches[i];
        idle_list->watch_count = kept;
    }
    sleeper->listed = false;
}

void idle_list_leave(struct idle_list *idle_list, struct sleeper *sleeper, uint64_t now_ns)
{
    /* The planned time, so that the kernel's delay in waking us does not widen the spacing. */
    const bool on_time =
        sleeper->wake_ns <= now_ns && now_ns - sleeper->wake_ns < WATCH_SPACING_NS / 2;
    idle_list->last_wake_ns = MAX(idle_list->last_wake_ns, on_time ? sleeper->wake_ns : now_ns);
    unlist(idle_list, sleeper);
}

bool idle_list_covers(const struct idle_list *idle_list, uint64_t time_ns)
{
    return idle_list->watch_count > 0 && idle_list->watches[0]->wake_ns <= time_ns;
}

void idle_list_expect(struct idle_list *idle_list, struct sleeper *sleeper)
{
    insert_watch(idle_list, sleeper, 0);
}

struct sleeper *idle_list_summon(struct idle_list *idle_list)
{
    struct sleeper *sleeper = idle_list->parked;
    if (!sleeper && idle_list->watch_count > 0)
        sleeper = idle_list->watches[idle_list->watch_count - 1];
    if (sleeper) {
        unlist(idle_list, sleeper);
        idle_list_expect(idle_list, sleeper);
    }
    return sleeper;
}
