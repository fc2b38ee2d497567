#include "engine/kinds/training/trainer.h"

#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include "engine/kinds/training/fetch.h"

/* Above this, what the accelerators waited says nothing of what held them back. */
#define FED_SHARE 0.99

struct reader {
    struct trainer *trainer;
    struct stream *stream;
    struct fetcher fetcher;
    uint64_t batch;          /* the one that it is fetching, or waiting to begin */
    uint64_t samples;        /* in hand */
    uint32_t samples_coming; /* with the op in flight */
};

struct batch {
    uint32_t delivered; /* for so many accelerators */
    uint64_t ready_ns;
    uint64_t agreed_ns; /* when this client learnt that it was ready on all the others */
    uint64_t held_ns;   /* for which its reads could not begin, for want of such news */
};

struct trainer {
    pthread_mutex_t lock;
    const struct workload *workload;
    uint64_t seed;
    uint32_t accelerators, readers_each, sharing_jobs;
    struct reader *readers; /* all the first readers, then all the second, and so on */
    uint32_t *added;        /* of each of those */
    struct batch *batches;  /* a ring of those that may be in the making */
    struct stream *stepper;
    struct window window;

    uint64_t steps_started;
    uint64_t batches_agreed;          /* as ready on all clients; UINT64_MAX if there is no other */
    uint64_t at_ns;                   /* how far the accelerators' time is accounted for */
    uint64_t left_ns;                 /* of the step under way then */
    uint64_t stalled_ns;              /* before a halt, in the wait for the next step */
    struct counts stepping_by_second; /* these two within the window */
    struct training_tally tally;
    uint64_t lost_to_messages_ns;      /* at most, of the stalls */
    uint64_t fetched, fetched_in_halt; /* samples; the second count only if steps follow the halt */
};

struct trainer *trainer_new(const struct workload *workload, uint32_t accelerators, uint64_t seed,
                            uint32_t sharing_jobs)
{
    struct trainer *trainer = xcalloc(1, sizeof *trainer);
    trainer->lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    trainer->workload = workload;
    trainer->seed = seed;
    trainer->batches_agreed = UINT64_MAX;
    trainer->accelerators = accelerators;
    trainer->readers_each = workload_component_of(workload, LOAD_TRAINING)->instances;
    trainer->sharing_jobs = sharing_jobs;
    trainer->readers =
        xcalloc((size_t)accelerators * trainer->readers_each, sizeof *trainer->readers);
    trainer->added = xcalloc(trainer->readers_each, sizeof *trainer->added);
    trainer->batches = xcalloc(workload->training.prefetch, sizeof *trainer->batches);
    return trainer;
}

void trainer_free(struct trainer *trainer)
{
    if (!trainer)
        return;
    counts_free(&trainer->stepping_by_second);
    free(trainer->readers);
    free(trainer->added);
    free(trainer->batches);
    free(trainer);
}

pthread_mutex_t *trainer_lock(struct trainer *trainer)
{
    return &trainer->lock;
}

static struct batch *batch_of(const struct trainer *trainer, uint64_t number)
{
    return &trainer->batches[number % trainer->workload->training.prefetch];
}

/* Delivers the batches that the reader has the samples for, and gives it its next op or has it
 * wait. */
static void proceed(struct reader *reader, uint64_t time_ns)
{
    struct trainer *trainer = reader->trainer;
    const struct training *training = &trainer->workload->training;
    reader->stream->due_ns = NEVER;
    for (; reader->batch < trainer->steps_started + training->prefetch;
         reader->batch += trainer->readers_each) {
        if (reader->samples < training->batch) {
            reader->stream->op =
                fetcher_next(&reader->fetcher, (uint32_t)(training->batch - reader->samples),
                             &reader->samples_coming);
            reader->stream->due_ns = time_ns;
            return;
        }
        struct batch *batch = batch_of(trainer, reader->batch);
        batch->delivered++;
        batch->ready_ns = MAX(batch->ready_ns, time_ns);
        reader->samples -= training->batch;
    }
}

static uint64_t stepping_ns(const struct trainer *trainer)
{
    uint64_t sum_ns = 0;
    EACH(second, trainer->stepping_by_second)
        sum_ns += *second;
    return sum_ns;
}

static void count_stepping(struct trainer *trainer, uint64_t from_ns, uint64_t to_ns)
{
    const struct window *window = &trainer->window;
    for (from_ns = MAX(from_ns, window->start_ns); from_ns < to_ns;) {
        const uint64_t second = window_second_of(window, from_ns);
        const uint64_t length_ns =
            MIN(to_ns, window->origin_ns + (second + 1) * NS_PER_S) - from_ns;
        while (trainer->stepping_by_second.count <= second)
            *APPEND(trainer->stepping_by_second) = 0;
        trainer->stepping_by_second.items[second] += length_ns;

        from_ns += length_ns;
    }
}

/* NEVER while its batch is not known to be complete. */
static uint64_t next_start_ns(const struct trainer *trainer)
{
    const struct batch *batch = batch_of(trainer, trainer->steps_started);
    if (batch->delivered < trainer->accelerators ||
        trainer->steps_started >= trainer->batches_agreed)
        return NEVER;
    return MAX(trainer->at_ns + trainer->left_ns, batch->ready_ns);
}

static void start_step(struct trainer *trainer, uint64_t start_ns)
{
    const struct training *training = &trainer->workload->training;
    struct batch *batch = batch_of(trainer, trainer->steps_started);
    if (start_ns >= trainer->window.start_ns) {
        const uint64_t stall_ns =
            trainer->stalled_ns + window_overlap_ns(&trainer->window, trainer->at_ns, start_ns);
        histogram_record(&trainer->tally.stalls, stall_ns);
        trainer->lost_to_messages_ns += MIN(stall_ns, batch->held_ns);
        trainer->tally.steps++;
    }
    trainer->at_ns = start_ns;
    trainer->left_ns = training->step.compute_ns;
    trainer->stalled_ns = 0;
    /* Waiting for news from other clients is a wait for aiload, but no sign of busy CPUs. */
    const uint64_t release_ns = MAX(start_ns, batch->agreed_ns);
    *batch = (struct batch){.held_ns = release_ns - start_ns};
    const uint64_t allowed = trainer->steps_started++ + training->prefetch;
    struct reader *first =
        &trainer->readers[allowed % trainer->readers_each * trainer->accelerators];
    for (struct reader *reader = first; reader < first + trainer->accelerators; reader++) {
        if (reader->batch != allowed)
            continue;
        const uint64_t could_begin_ns = MAX(start_ns, reader->stream->free_ns);
        if (start_ns >= trainer->window.start_ns && release_ns > could_begin_ns)
            reader->stream->waiting_ns += release_ns - could_begin_ns;
        proceed(reader, MAX(release_ns, could_begin_ns));
        reader->stream->wake(reader->stream);
    }
}

/* Steps are taken only as far as now, since the window may yet change beyond that. A halt stops a
 * step where it is. */
static void take_steps(struct trainer *trainer, uint64_t now_ns)
{
    const uint64_t stop_ns = MIN(trainer->window.halt_ns, trainer->window.end_ns);
    for (const uint64_t until_ns = MIN(now_ns, stop_ns);;) {
        const uint64_t run_ns =
            until_ns > trainer->at_ns ? MIN(trainer->left_ns, until_ns - trainer->at_ns) : 0;
        count_stepping(trainer, trainer->at_ns, trainer->at_ns + run_ns);
        trainer->at_ns += run_ns;
        trainer->left_ns -= run_ns;
        const uint64_t start_ns = next_start_ns(trainer);
        if (start_ns > until_ns || start_ns >= stop_ns) {
            trainer->stepper->due_ns = start_ns < stop_ns ? start_ns : NEVER;
            return;
        }
        start_step(trainer, start_ns);
    }
}

static void keep_up(struct trainer *trainer, uint64_t now_ns)
{
    take_steps(trainer, now_ns);
    trainer->stepper->wake(trainer->stepper);
}

static void reader_begin(struct stream *stream, const struct workload *workload)
{
    (void)workload;
    proceed(stream->state, stream->free_ns);
}

static void count_fetched(struct trainer *trainer, uint32_t samples, uint64_t done_ns)
{
    const struct window *window = &trainer->window;
    if (done_ns < window->start_ns || done_ns >= window->end_ns)
        return;
    if (done_ns < window->halt_ns)
        trainer->fetched += samples;
    else
        trainer->fetched_in_halt += samples;
}

/* A read that failed counts as an error, and the loop goes on without waiting for it. */
static void reader_advance(struct stream *stream, uint64_t done_ns)
{
    struct reader *reader = stream->state;
    const uint64_t batch = reader->batch;
    reader->samples += reader->samples_coming;
    count_fetched(reader->trainer, reader->samples_coming, done_ns);
    proceed(reader, done_ns);
    if (reader->batch != batch)
        keep_up(reader->trainer, done_ns);
}

static void reader_settle(struct stream *stream, const struct window *window, struct tally *tally)
{
    (void)window;
    const struct trainer *trainer = ((struct reader *)stream->state)->trainer;
    tally->parts.training.reading_ns += stream->in_storage_ns;
    if (fmin(trainer->tally.stepping_share, trainer->tally.supply_share) < FED_SHARE)
        stream_fell_behind(stream, tally);
}

void trainer_add_reader(struct trainer *trainer, struct stream *stream, uint32_t place)
{
    static const struct source source = {
        .begin = reader_begin, .advance = reader_advance, .settle = reader_settle};
    const uint32_t number = stream->id.instance;
    struct reader *reader =
        &trainer->readers[number * trainer->accelerators + trainer->added[number]++];
    *reader = (struct reader){trainer,
                              stream,
                              {trainer->workload, trainer->seed, place, trainer->sharing_jobs,
                               .reader = number,
                               .range_bytes = stream->set ? stream->set->range_bytes : 0},
                              .batch = number};
    stream->source = &source;
    stream->state = reader;
}

static void stepper_begin(struct stream *stream, const struct workload *workload)
{
    (void)workload;
    ((struct trainer *)stream->state)->at_ns = stream->free_ns;
    stream->due_ns = NEVER;
}

static bool stepper_is_ready(struct stream *stream, const struct window *window, uint64_t now_ns)
{
    (void)window;
    take_steps(stream->state, now_ns);
    return false;
}

static void stepper_follow(struct stream *stream, const struct window *before,
                           const struct window *window)
{
    struct trainer *trainer = stream->state;
    if (window->halts_ns != before->halts_ns) {
        take_steps(trainer, before->halt_ns);
        trainer->stalled_ns += window_overlap_ns(before, trainer->at_ns, before->halt_ns);
        trainer->at_ns = window->resumed_ns;
        trainer->fetched += window->resumed_ns < window->end_ns ? trainer->fetched_in_halt : 0;
        trainer->fetched_in_halt = 0;
    }
    trainer->window = *window;
    keep_up(trainer, 0);
}

static void stepper_settle(struct stream *stream, const struct window *window, struct tally *tally)
{
    struct trainer *trainer = stream->state;
    const struct training *training = &trainer->workload->training;
    take_steps(trainer, window->end_ns);
    trainer->tally.accelerators = trainer->accelerators;
    trainer->tally.stepping_share =
        (double)stepping_ns(trainer) / (double)window_measured_ns(window);
    trainer->tally.message_share =
        (double)trainer->lost_to_messages_ns / (double)window_measured_ns(window);
    /* The window's edges may cut off a batch, and the samples that each reader has in flight. */
    const double in_flight = trainer->readers_each * fetcher_overshoot(&trainer->readers->fetcher);
    trainer->tally.supply_share =
        ((double)trainer->fetched / trainer->accelerators + training->batch + in_flight) /
        training->batch * (double)training->step.compute_ns / (double)window_measured_ns(window);
    trainer->tally.samples = (double)stepping_ns(trainer) / (double)training->step.compute_ns *
                             training->batch * trainer->accelerators;
    trainer->tally.corpus_files =
        (uint64_t)workload_component_of(trainer->workload, LOAD_TRAINING)->files.count *
        trainer->sharing_jobs;
    tally->parts.training = trainer->tally;
}

/* It is the first stream of the trainer's first pool, so it learns the window, and is settled,
 * before any reader. */
void trainer_add_stepper(struct trainer *trainer, struct stream *stream)
{
    static const struct source source = {.begin = stepper_begin,
                                         .is_ready = stepper_is_ready,
                                         .follow = stepper_follow,
                                         .settle = stepper_settle};
    stream->source = &source;
    stream->state = trainer;
    trainer->stepper = stream;
}

bool trainer_has_stepper(const struct trainer *trainer)
{
    return trainer->stepper != NULL;
}

void trainer_await_others(struct trainer *trainer)
{
    trainer->batches_agreed = 0;
}

void trainer_list_ready(struct trainer *trainer, uint64_t *ready_ns, size_t count)
{
    HOLD(&trainer->lock);
    const uint64_t end = trainer->steps_started + trainer->workload->training.prefetch;
    for (size_t i = 0; i < count; i++) {
        const uint64_t number = trainer->batches_agreed + i;
        const struct batch *batch = batch_of(trainer, number);
        ready_ns[i] =
            number < end && batch->delivered == trainer->accelerators ? batch->ready_ns : NEVER;
    }
}

void trainer_learn_ready(struct trainer *trainer, const uint64_t *ready_ns, size_t count,
                         uint64_t now_ns)
{
    if (ready_ns[0] == NEVER)
        return;
    HOLD(&trainer->lock);
    for (size_t i = 0; i < count && ready_ns[i] != NEVER; i++) {
        struct batch *batch = batch_of(trainer, trainer->batches_agreed++);
        batch->ready_ns = ready_ns[i];
        batch->agreed_ns = now_ns;
    }
    keep_up(trainer, now_ns);
}

bool trainer_has_stepped(struct trainer *trainer, uint64_t now_ns)
{
    HOLD(&trainer->lock);
    keep_up(trainer, now_ns);
    return trainer->steps_started > 0;
}

uint64_t trainer_stepping_ns(struct trainer *trainer, uint64_t now_ns)
{
    HOLD(&trainer->lock);
    keep_up(trainer, now_ns);
    return stepping_ns(trainer);
}

double trainer_stepping_s(struct trainer *trainer, uint64_t second)
{
    HOLD(&trainer->lock);
    take_steps(trainer, trainer->window.end_ns);
    return second < trainer->stepping_by_second.count
               ? seconds_of(trainer->stepping_by_second.items[second])
               : 0;
}
