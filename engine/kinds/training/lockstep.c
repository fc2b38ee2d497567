#include "engine/kinds/training/lockstep.h"

#include <stdatomic.h>

#include "engine/cluster/transport.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"

/* Often enough that the readers lose only a small part of one step from their head start. */
#define EXCHANGES_PER_STEP 8
#define SHORTEST_INTERVAL_NS (250 * NS_PER_US)
#define LONGEST_INTERVAL_NS (5 * NS_PER_MS)
#define MAX_BATCHES_TOLD 64

struct lockstep {
    struct trainer *trainer;
    size_t batches; /* in each message */
    uint64_t interval_ns, origin_ns;
    pthread_t thread;
    sem_t bell;
    bool has_begun;
    atomic_bool is_ending;
};

/* Returns false once every client is ending. */
static bool exchange(struct lockstep *lockstep)
{
    const size_t count = lockstep->batches;
    uint64_t ready_ns[MAX_BATCHES_TOLD] = {0};
    int64_t message[MAX_BATCHES_TOLD + 1];
    message[count] = !lockstep->is_ending;
    if (lockstep->trainer)
        trainer_list_ready(lockstep->trainer, ready_ns, count);
    for (size_t i = 0; i < count; i++)
        message[i] = ready_ns[i] == NEVER
                         ? INT64_MAX
                         : (int64_t)(MAX(ready_ns[i], lockstep->origin_ns) - lockstep->origin_ns);

    transport_max_beside(message, count + 1);

    for (size_t i = 0; i < count; i++)
        ready_ns[i] = message[i] == INT64_MAX ? NEVER : lockstep->origin_ns + (uint64_t)message[i];
    if (lockstep->trainer)
        trainer_learn_ready(lockstep->trainer, ready_ns, count, clock_now_ns());
    return message[count] != 0;
}

static void *keep_in_step(void *argument)
{
    struct lockstep *lockstep = argument;
    while (!clock_wait_for(&lockstep->bell, NEVER))
        ;
    clock_sharpen_timers();
    /* All clients wake at the same distances from the origin, so that none polls long for another.
     */
    while (lockstep->has_begun && exchange(lockstep)) {
        const uint64_t elapsed_ns = MAX(clock_now_ns(), lockstep->origin_ns) - lockstep->origin_ns;
        clock_sleep_until(lockstep->origin_ns +
                          (elapsed_ns / lockstep->interval_ns + 1) * lockstep->interval_ns);
    }
    return NULL;
}

struct lockstep *lockstep_new(struct trainer *trainer, const struct training *training,
                              struct error *error)
{
    struct lockstep *lockstep = xcalloc(1, sizeof *lockstep);
    lockstep->trainer = trainer;
    lockstep->batches = MIN(training->prefetch, MAX_BATCHES_TOLD);
    lockstep->interval_ns =
        MIN(MAX(training->step.compute_ns / EXCHANGES_PER_STEP, SHORTEST_INTERVAL_NS),
            LONGEST_INTERVAL_NS);
    sem_init(&lockstep->bell, 0, 0);
    if (trainer)
        trainer_await_others(trainer);
    const int cause = thread_start(&lockstep->thread, keep_in_step, lockstep);
    if (!cause)
        return lockstep;
    free(lockstep);
    fail(error, "cannot start a thread to keep the clients in step: %s; " THREAD_REMEDY,
         strerror(cause));
    return NULL;
}

void lockstep_begin(struct lockstep *lockstep, uint64_t origin_ns)
{
    lockstep->origin_ns = origin_ns;
    lockstep->has_begun = true;
    sem_post(&lockstep->bell);
}

void lockstep_end(struct lockstep *lockstep)
{
    lockstep->is_ending = true;
    if (!lockstep->has_begun)
        sem_post(&lockstep->bell);
    pthread_join(lockstep->thread, NULL);
    free(lockstep);
}
