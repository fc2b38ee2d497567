/* Accelerators and their readers, as a kind of load. trainer.c has the loop itself. */
#include "engine/cluster/cluster.h"
#include "engine/kinds/training/lockstep.h"
#include "engine/kinds/training/trainer.h"
#include "engine/load/load_kind.h"

struct training_load {
    struct trainer *trainer;   /* NULL on a client that has no job */
    struct lockstep *lockstep; /* NULL if there is no other client, and once the steps are over */
};

static struct trainer *trainer_of(const struct load *load)
{
    return ((struct training_load *)load->state)->trainer;
}

static bool start(struct load *load, struct error *error)
{
    const struct point_setup *setup = load->setup;
    struct training_load *own = load->state = xcalloc(1, sizeof *own);
    if (load->jobs.count)
        own->trainer = trainer_new(setup->workload, (uint32_t)load->jobs.count,
                                   setup->seed + setup->walk, (uint32_t)setup->sharing.count);
    if (!cluster_has_several())
        return true;
    own->lockstep = lockstep_new(own->trainer, &setup->workload->training, error);
    return own->lockstep != NULL;
}

static void begin(struct load *load, const struct window *window)
{
    struct training_load *own = load->state;
    if (own->lockstep)
        lockstep_begin(own->lockstep, window->warmup_ns);
}

static void stop(struct load *load)
{
    struct training_load *own = load->state;
    if (own->lockstep)
        lockstep_end(own->lockstep);
    own->lockstep = NULL;
}

/* Every reader may have a call in flight, so each may have a thread. */
static void add_streams(struct load *load, const struct node_share *share, struct pools *pools)
{
    const struct point_setup *setup = load->setup;
    struct trainer *trainer = trainer_of(load);
    const struct component *readers = workload_component_of(setup->workload, LOAD_TRAINING);
    const uint16_t component = (uint16_t)(readers - setup->workload->components);
    const uint64_t count = MAX(share_of(load, share, setup->dedicated_pools), 1);
    const size_t first = pools->count;
    for (uint64_t i = 0; i < count; i++) {
        const bool has_stepper = !trainer_has_stepper(trainer);
        const uint32_t streams =
            (uint32_t)divide_up(readers->instances * share->jobs.count, count) + has_stepper;
        struct pool *pool = pool_new(&(struct pool_spec){.setup = setup,
                                                         .stream_count = streams,
                                                         .max_threads = streams,
                                                         .lock = trainer_lock(trainer),
                                                         .node = share->node});
        *APPEND(*pools) = pool;
        if (has_stepper)
            trainer_add_stepper(
                trainer, pool_add_stream(pool, (struct stream_id){.component = component}, NULL));
    }
    uint32_t place = 0;
    size_t next = 0;
    EACH(job, share->jobs) {
        while (setup->sharing.items[place].job != job->job)
            place++;
        for (uint16_t i = 0; i < readers->instances; i++) {
            const struct stream_id id = {job->job, component, i};
            trainer_add_reader(trainer,
                               pool_add_stream(pools->items[first + next++ % count], id, job->set),
                               place);
        }
    }
}

static bool is_warm(struct load *load, uint64_t now_ns)
{
    return !trainer_of(load) || trainer_has_stepped(trainer_of(load), now_ns);
}

/* Whether the accelerators have waited plainly longer than the whole window allows. */
static bool is_failing(struct load *load, const struct window *window, uint64_t now_ns)
{
    if (!trainer_of(load))
        return false;
    const double allowed =
        (100 - load->setup->workload->limits.utilisation + CLEAR_SHORTFALL_PERCENT) / 100;
    const double waited_s = seconds_of(now_ns - window->start_ns) -
                            seconds_of(trainer_stepping_ns(trainer_of(load), now_ns));
    return waited_s > fmax(MIN_FAILING_SECONDS, allowed * seconds_of(window->runtime_ns));
}

/* A client without accelerators has no steps for the timeline, so it takes the others'. */
static void fill(struct load *load, const struct window *window, struct window_seconds seconds,
                 struct measurement *measurement)
{
    (void)measurement;
    stop(load);
    const uint64_t first = window_second_of(window, window->start_ns);
    AUTO_FREE struct numbers stepping_s = {0};
    for (size_t i = 0; i < seconds.count; i++)
        *APPEND(stepping_s) =
            trainer_of(load) ? trainer_stepping_s(trainer_of(load), first + i) : NAN;
    all_ranks_min_of_each(stepping_s);
    for (size_t i = 0; i < seconds.count; i++)
        seconds.items[i].stepping_s = stepping_s.items[i];
}

static void free_trainer(struct load *load)
{
    trainer_free(trainer_of(load));
    free(load->state);
}

const struct load_kind training_kind = {.start = start,
                                        .add_streams = add_streams,
                                        .begin = begin,
                                        .stop = stop,
                                        .is_warm = is_warm,
                                        .warming_phase = "reading the first batch",
                                        .is_failing = is_failing,
                                        .fill = fill,
                                        .free = free_trainer};
