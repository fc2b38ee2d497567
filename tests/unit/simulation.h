/* The real generator in virtual time, with the same outcome in every run.
 *
 * Its threads are real, but only one runs at a time. It runs until it waits or performs an op, and
 * the clock then moves on to whichever thread wakes first. */
#pragma once

#include <errno.h>
#include <pthread.h>

#include "engine/io/thread.h"
#include "engine/load/generator.h"
#include "reports/measure/measurement.h"

#define ORIGIN_NS (1000 * NS_PER_S)
#define MOST_ACTORS 256

struct scenario {
    struct workload workload;
    uint64_t warmup_s, runtime_s;
    uint64_t (*service_ns)(const struct io_request *request);
    uint32_t jobs, most_threads; /* 0 for one job, and no cap */
    uint64_t clock_cost_ns;      /* of every other reading */
};

struct actor {
    sem_t turn;
    sem_t *bell;
    uint64_t wake_ns;
    bool has_ended;
    void *(*run)(void *);
    void *argument;
};

static struct {
    const struct scenario *scenario;
    struct window window;
    uint64_t now_ns, performed;
    struct actor actors[MOST_ACTORS];
    size_t actor_count;
    sem_t all_ended;
} simulation;
static _Thread_local struct actor *self;

static inline uint64_t wake_time_of(const struct actor *actor)
{
    int rings = 0;
    if (actor->bell)
        sem_getvalue(actor->bell, &rings);
    return rings > 0 ? simulation.now_ns : MAX(actor->wake_ns, simulation.now_ns);
}

static inline void pass_the_turn(void)
{
    struct actor *next = NULL;
    for (struct actor *actor = simulation.actors;
         actor < simulation.actors + simulation.actor_count; actor++)
        if (!actor->has_ended && (!next || wake_time_of(actor) < wake_time_of(next)))
            next = actor;
    if (next && wake_time_of(next) == NEVER)
        abort(); /* every thread is parked, and none is left to wake them */
    if (next)
        simulation.now_ns = wake_time_of(next);
    sem_post(next ? &next->turn : &simulation.all_ended);
}
static inline bool virtual_wait(sem_t *bell, uint64_t deadline_ns)
{
    self->bell = bell;
    self->wake_ns = deadline_ns;
    pass_the_turn();
    sem_wait(&self->turn);
    return bell && sem_trywait(bell) == 0;
}

static inline uint64_t virtual_now(void)
{
    if (self && simulation.now_ns >= ORIGIN_NS && simulation.performed % 2)
        simulation.now_ns += simulation.scenario->clock_cost_ns;
    return simulation.now_ns;
}

static inline int virtual_perform(void *context, const struct io_request *request)
{
    (void)context;
    simulation.performed++;
    virtual_wait(NULL, simulation.now_ns + simulation.scenario->service_ns(request));
    return 0;
}

static inline void *act(void *actor)
{
    self = actor;
    sem_wait(&self->turn);
    self->run(self->argument);
    self->has_ended = true;
    pass_the_turn();
    return NULL;
}

/* The linker takes this in place of the engine's own. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    if (simulation.actor_count == MOST_ACTORS)
        return EAGAIN;
    struct actor *actor = &simulation.actors[simulation.actor_count++];
    *actor = (struct actor){.run = run, .argument = argument};
    sem_init(&actor->turn, 0, 0);
    return pthread_create(thread, NULL, act, actor);
}

static inline void run_generator(const struct scenario *scenario, struct generator *generator)
{
    static const struct backend backend = {.name = "virtual", .perform = virtual_perform};
    static const struct clock clock = {virtual_now, virtual_wait};
    static const struct target target = {.dir_fd = -1, .path = ""};
    static const struct placement anywhere;
    static struct point_setup setup;
    setup = (struct point_setup){&scenario->workload,
                                 &backend,
                                 &clock,
                                 &anywhere,
                                 .pools = 1,
                                 .most_threads =
                                     scenario->most_threads ? scenario->most_threads : MOST_ACTORS};
    struct generator_job jobs[16];
    for (uint32_t job = 0; job < COUNT_OF(jobs); job++)
        jobs[job] = (struct generator_job){job, &target};
    struct error error;
    assert_true(generator_launch(generator, &setup, jobs, MAX(scenario->jobs, 1), &error));
    generator_begin(generator, &simulation.window);
    pass_the_turn();
    sem_wait(&simulation.all_ended);
}

static inline struct point simulate(const struct scenario *scenario)
{
    const uint64_t start_ns = ORIGIN_NS + scenario->warmup_s * NS_PER_S;
    memset(&simulation, 0, sizeof simulation);
    simulation.scenario = scenario;
    simulation.window =
        (struct window){ORIGIN_NS, start_ns, start_ns + scenario->runtime_s * NS_PER_S};
    sem_init(&simulation.all_ended, 0, 0);
    struct generator generator;
    run_generator(scenario, &generator);
    AUTO_FREE struct tally *tally = tally_new(scenario->workload.component_count);
    generator_collect(&generator, tally);
    tally->cpu_wait_ns = 0; /* it is in real time */
    AUTO_FREE struct second_tally *seconds =
        xcalloc(scenario->warmup_s + scenario->runtime_s, sizeof *seconds);
    for (uint64_t second = 0; second < scenario->warmup_s + scenario->runtime_s; second++) {
        struct second_tally components[MAX_COMPONENTS] = {{0}};
        pool_take_second(generator.pools[0], second, components);
        for (uint32_t c = 0; c < scenario->workload.component_count; c++)
            second_tally_merge(&seconds[second], &components[c]);
    }
    generator_free(&generator);
    return point_from_measurement(&(struct measurement){.workload = &scenario->workload,
                                                        .tally = tally,
                                                        .seconds = seconds + scenario->warmup_s,
                                                        .load = MAX(scenario->jobs, 1),
                                                        .window_s = (double)scenario->runtime_s});
}

/* A component of streams that read. */
#define READERS(name, instances, rate)                                                             \
    "<component name='" name "' instances='" #instances "' ops-per-second='" #rate                 \
    "'><files directories='1' per-directory='4' size='1M'/><op kind='read' percent='100' "         \
    "size='4K'/></component>"
