#include "engine/load/idle_list.h"

#include <sys/param.h>

static void insert_watch(struct roster *roster, struct sleeper *sleeper, uint64_t wake_ns)
{
    /* A watch that drops off the list still wakes at its time; it just no longer counts as cover.
     */
    if (roster->watch_count == MOST_WATCHES)
        roster->watches[--roster->watch_count]->listed = false;
    uint32_t at = roster->watch_count++;
    for (; at > 0 && roster->watches[at - 1]->wake_ns > wake_ns; at--)
        roster->watches[at] = roster->watches[at - 1];
    roster->watches[at] = sleeper;
    sleeper->wake_ns = wake_ns;
    sleeper->listed = true;
}

/* The n-th watch is there for the n-th op, in case all the ops before it stall. */
static uint64_t first_uncovered_ns(const struct roster *roster, const struct queue *queue)
{
    uint64_t due_ns[WATCHES_AHEAD];
    const uint32_t count = queue_earliest(queue, due_ns, WATCHES_AHEAD);
    uint64_t previous_ns = roster->last_wake_ns;
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t wanted_ns = MAX(due_ns[i], previous_ns + WATCH_SPACING_NS);
        if (i == roster->watch_count ||
            roster->watches[i]->wake_ns > wanted_ns + WATCH_SPACING_NS / 2)
            return wanted_ns;
        previous_ns = MAX(previous_ns, roster->watches[i]->wake_ns);
    }
    return NEVER;
}

void roster_enlist(struct roster *roster, struct sleeper *sleeper, const struct queue *queue)
{
    const uint64_t wake_ns = first_uncovered_ns(roster, queue);
    if (wake_ns == NEVER) {
        sleeper->wake_ns = NEVER;
        sleeper->next_parked = roster->parked;
        sleeper->listed = true;
        roster->parked = sleeper;
    } else {
        insert_watch(roster, sleeper, wake_ns);
    }
}

static void unlist(struct roster *roster, struct sleeper *sleeper)
{
    if (sleeper->listed && sleeper->wake_ns == NEVER) {
        struct sleeper **link = &roster->parked;
        while (*link && *link != sleeper)
            link = &(*link)->next_parked;
        *link = sleeper->next_parked;
    } else if (sleeper->listed) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < roster->watch_count; i++)
            if (roster->watches[i] != sleeper)
                roster->watches[kept++] = roster->watches[i];
        roster->watch_count = kept;
    }
    sleeper->listed = false;
}

void roster_leave(struct roster *roster, struct sleeper *sleeper, uint64_t now_ns)
{
    /* The planned time, so that the kernel's delay in waking us does not widen the spacing. */
    const bool on_time =
        sleeper->wake_ns <= now_ns && now_ns - sleeper->wake_ns < WATCH_SPACING_NS / 2;
    roster->last_wake_ns = MAX(roster->last_wake_ns, on_time ? sleeper->wake_ns : now_ns);
    unlist(roster, sleeper);
}

bool roster_covers(const struct roster *roster, uint64_t time_ns)
{
    return roster->watch_count > 0 && roster->watches[0]->wake_ns <= time_ns;
}

void roster_expect(struct roster *roster, struct sleeper *sleeper)
{
    insert_watch(roster, sleeper, 0);
}

struct sleeper *roster_summon(struct roster *roster)
{
    struct sleeper *sleeper = roster->parked;
    if (!sleeper && roster->watch_count > 0)
        sleeper = roster->watches[roster->watch_count - 1];
    if (sleeper) {
        unlist(roster, sleeper);
        roster_expect(roster, sleeper);
    }
    return sleeper;
}
