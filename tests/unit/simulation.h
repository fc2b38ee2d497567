/* The real generator in virtual time, with the same outcome in every run.
 *
 * Its threads are real, but only one runs at a time. It runs until it waits or performs an op, and
 * the clock then moves on to whichever thread wakes first. */
#pragma once

#include <errno.h>
#include <pthread.h>

#include "engine/io/thread.h"
#include "engine/kinds/checkpoint/checkpointer.h"
#include "engine/load/generator.h"
#include "reports/measure/measurement.h"

#define ORIGIN_NS (1000 * NS_PER_S)
#define MOST_ACTORS 256

struct scenario {
    struct workload workload;
    uint64_t warmup_s, runtime_s;
    uint64_t (*service_ns)(const struct io_request *request);
    uint32_t nodes;             /* to spread the jobs over; 0 for one */
    uint32_t jobs, max_threads; /* 0 for one job, and no cap */
    uint64_t clock_cost_ns;     /* of every other reading */
    uint32_t lanes;             /* 0 where the mount shares no ring */
    double lane_bytes;          /* 0 for no cap */
    uint64_t (*submit_ns)(const struct io_request *request); /* these two may be NULL */
    int (*result)(int wanted_bytes);
    bool submits_on_cpu, opens_block, lacks_ring;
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
    uint64_t now_ns, performed, submissions, registered_bytes;
    struct pass_outcome saves[8], restore;
    size_t save_count;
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
    if (request->at_once)
        return simulation.scenario->opens_block && !request->closes ? EAGAIN : 0;
    simulation.performed++;
    virtual_wait(NULL, simulation.now_ns + simulation.scenario->service_ns(request));
    return 0;
}

#include "engine/store/mount/calls.h"
#include "tests/unit/virtual_ring.h"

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

struct director {
    struct generator generator;
    struct checkpointer *checkpointer;
    struct tally *tally;
};

static inline struct pass_outcome make_pass(struct director *director, enum checkpoint_pass pass)
{
    struct pass_outcome outcome;
    while (!all_ranks_poll_pass(director->checkpointer, pass, director->tally, &outcome))
        virtual_wait(NULL, simulation.now_ns + NS_PER_MS);
    return outcome;
}

/* Stands in for the main thread. It opens the window at the time given, and sees to the
 * checkpoints. */
static inline void *direct(void *argument)
{
    struct director *director = argument;
    struct window *window = &simulation.window;
    generator_begin(&director->generator, window);
    while (window->halt_ns != NEVER) {
        virtual_wait(NULL, window->halt_ns);
        simulation.saves[simulation.save_count++] = make_pass(director, PASS_SAVE);
        window_resume(window, simulation.now_ns + NS_PER_MS);
        generator_follow(&director->generator, window);
    }
    if (director->checkpointer) {
        virtual_wait(NULL, window->end_ns + 100 * NS_PER_S);
        simulation.restore = make_pass(director, PASS_RESTORE);
    }
    return NULL;
}

static inline void run_generator(const struct scenario *scenario, struct director *director)
{
    static const struct backend backend = {
        .name = "virtual", .perform = virtual_perform, .release = calls_release};
    static const struct clock clock = {virtual_now, virtual_wait};
    static struct dataset target = {.path = ""};
    static int nodes[] = {NO_NODE, NO_NODE};
    static uint32_t node_cpus[] = {1, 1};
    static struct placement placement = {nodes, .node_cpus = node_cpus};
    static struct job_set targets[16];
    static struct point_setup setup;
    placement.count = scenario->nodes;
    target.capabilities.shares_ring = scenario->lanes > 0;
    for (uint32_t job = 0; job < COUNT_OF(targets); job++)
        targets[job] = (struct job_set){job, &target};
    const struct job_sets jobs = {targets, MAX(scenario->jobs, 1)};
    setup = (struct point_setup){&scenario->workload,
                                 &backend,
                                 &clock,
                                 &placement,
                                 1,
                                 scenario->max_threads ? scenario->max_threads : MOST_ACTORS,
                                 .dedicated_pools = MAX(scenario->lanes, 1),
                                 scenario->lanes > 0,
                                 scenario->lane_bytes > 0 ? scenario->lane_bytes : INFINITY,
                                 .sharing = jobs,
                                 .load = (uint32_t)jobs.count,
                                 .is_probe = true /* the director takes the checkpoints itself */};
    if (scenario->workload.checkpoint.size_bytes)
        director->checkpointer = checkpointer_new(&setup, jobs, IGNORED);
    pthread_t thread;
    assert_true(generator_launch(&director->generator, &setup, jobs, director->tally, IGNORED));
    thread_start(&thread, direct, director);
    pass_the_turn();
    sem_wait(&simulation.all_ended);
    pthread_join(thread, NULL);
    checkpointer_free(director->checkpointer);
}

static inline struct second_tally *seconds_of_window(const struct generator *generator)
{
    const uint64_t first = window_second_of(&simulation.window, simulation.window.start_ns);
    const uint64_t count =
        window_second_of(&simulation.window, simulation.window.end_ns) + 1 - first;
    struct second_tally *seconds = xcalloc(count, sizeof *seconds);
    for (uint64_t second = 0; second < count; second++) {
        struct second_tally components[MAX_COMPONENTS] = {{0}};
        EACH(pool, generator->pools)
            pool_take_second(*pool, first + second, components);
        EACH_IN_ARRAY(component, components)
            second_tally_merge(&seconds[second], component);
    }
    EACH(load, generator->loads)
        if (load->kind->fill)
            load->kind->fill(load, &simulation.window, (struct window_seconds){seconds, count},
                             NULL);
    return seconds;
}

static inline struct point simulate(const struct scenario *scenario)
{
    const struct checkpointing *checkpoint = &scenario->workload.checkpoint;
    memset(&simulation, 0, sizeof simulation);
    simulation.scenario = scenario;
    simulation.window = window_plan(ORIGIN_NS, scenario->warmup_s * NS_PER_S,
                                    scenario->runtime_s * NS_PER_S, checkpoint->every_ns);
    window_open(&simulation.window, ORIGIN_NS + scenario->warmup_s * NS_PER_S);
    sem_init(&simulation.all_ended, 0, 0);
    AUTO_FREE struct tally *tally = tally_new(scenario->workload.component_count);
    struct director director = {.tally = tally};
    run_generator(scenario, &director);
    generator_collect(&director.generator, tally);
    tally->cpu_wait_ns = 0; /* it is in real time */
    AUTO_FREE struct second_tally *seconds = seconds_of_window(&director.generator);
    generator_free(&director.generator);
    return point_from_measurement(&(struct measurement){
        .workload = &scenario->workload,
        .tally = tally,
        .seconds = seconds,
        .load = MAX(scenario->jobs, 1),
        .window_s = seconds_of(window_measured_ns(&simulation.window)),
        .parts.checkpoint = {simulation.save_count, .seconds = simulation.saves[0].seconds,
                             .halted_seconds = seconds_of(simulation.window.halts_ns)}});
}

/* A component of streams that read. */
#define READERS(name, instances, rate)                                                             \
    "<component name='" name "' instances='" #instances "' ops-per-second='" #rate                 \
    "'><files directories='1' per-directory='4' size='1M'/><op kind='read' percent='100' "         \
    "size='4K'/></component>"
