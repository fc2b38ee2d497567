#include "engine/run/window_loop.h"

#include "engine/cluster/cluster.h"
#include "engine/cluster/merge.h"
#include "engine/progress/watchdog.h"
#include "engine/run/monitor.h"

/* Time to schedule every stream and wake the threads before the first op is due. */
#define LEAD_NS (30 * NS_PER_MS)
#define LEAD_NS_PER_STREAM 300
/* How soon Ctrl-C is noticed; and how soon the end of the last ops, which usually comes at once. */
#define POLL_NS (100 * NS_PER_MS)
#define DRAIN_POLL_NS (2 * NS_PER_MS)
/* Time for the threads to credit the ops that completed just before a second ended. */
#define CREDIT_NS (20 * NS_PER_MS)

/* A probe ends early only when it is so far out that the rest of its window could not save it. */
#define PLAIN_SHORTFALL_POINTS 10
#define PLAIN_LATENCY_RATIO 3
#define LEAST_FAILING_SECONDS 2
/* Time for every client to hear of a cut before it comes. */
#define CUT_NOTICE_NS (250 * NS_PER_MS)

/* Likewise for the window's opening and its resuming, which come at calmer moments. */
#define NOTICE_NS (20 * NS_PER_MS)

struct window_loop {
    struct testbed *testbed;
    const struct generator *generator;
    struct sampler *sampler;
    struct checkpoints *checkpoints;
    const struct point_order *order;
    struct window window;
    time_t origin_utc; /* of the timeline's seconds */
    struct window_outcome *kept;
    struct watchdog watchdog;
    uint32_t failing_seconds; /* in a row */
    struct error *error;
};

static bool wait_until(const struct window_loop *loop, uint64_t deadline_ns)
{
    do {
        if (loop->testbed->observer->should_stop())
            return fail_interrupted(loop->error);
        clock_sleep_until(MIN(deadline_ns, clock_now_ns() + POLL_NS));
    } while (clock_now_ns() < deadline_ns);
    return true;
}

static void publish(const struct window_loop *loop)
{
    generator_follow(loop->generator, &loop->window);
    sampler_follow(loop->sampler, &loop->window);
}

/* The time on the client that is furthest on. */
static uint64_t all_ranks_now_ns(const struct window_loop *loop)
{
    const uint64_t begin_ns = loop->window.warmup_ns;
    return begin_ns + (uint64_t)all_ranks_most((double)(MAX(clock_now_ns(), begin_ns) - begin_ns));
}

/* The part of a stretch, close to now, that lies in a halt. */
static uint64_t halted_ns(const struct window *window, uint64_t from_ns, uint64_t to_ns)
{
    return from_ns < window->start_ns ? 0
                                      : to_ns - from_ns - window_overlap_ns(window, from_ns, to_ns);
}

/* An op's description starts with the call that it is in. On NFS, a close writes the file back. */
static enum wait_kind wait_kind_of(const struct oldest_op *op)
{
    if (text_starts_with(op->description, io_call_names[IO_FSYNC]) ||
        text_starts_with(op->description, io_call_names[IO_CLOSE]))
        return WAIT_MAY_BE_LONG;
    return WAIT_BRIEF;
}

static void watch_for_stalls(struct window_loop *loop)
{
    struct oldest_op oldest = {0};
    EACH(pool, loop->generator->pools)
        pool_find_oldest(*pool, &oldest);
    if (loop->checkpoints->own)
        checkpointer_find_oldest(loop->checkpoints->own, &oldest);
    if (oldest.in_flight)
        watchdog_check(&loop->watchdog, loop->testbed->observer, oldest.description,
                       wait_kind_of(&oldest), oldest.started_ns);
}

/* Ops issued inside the window are waited for, however long they take. */
static bool drain(struct window_loop *loop)
{
    while (!generator_is_done(loop->generator)) {
        const bool overdue = clock_now_ns() > loop->window.end_ns + NS_PER_S;
        if (!wait_until(loop, clock_now_ns() + (overdue ? POLL_NS : DRAIN_POLL_NS)))
            return false;
        if (overdue)
            observer_phase(loop->testbed->observer, loop->order->title,
                           "waiting for ops in flight");
        watch_for_stalls(loop);
    }
    return true;
}

static void show_progress(const struct window_loop *loop, const struct second_tally *sum,
                          uint64_t from_ns, uint64_t to_ns)
{
    const struct window *window = &loop->window;
    const struct point_order *order = loop->order;
    const bool measuring = from_ns >= window->start_ns;
    const bool overdue = !measuring && from_ns >= window->warmup_ns + order->warmup_ns;
    const double warmed_s = seconds_of(to_ns - window->warmup_ns);
    const double measured_s =
        measuring ? fmax(0, seconds_of(MIN(to_ns, window->halt_ns) - window->start_ns) -
                                seconds_of(window->halts_ns))
                  : 0;
    const double length_s = seconds_of(to_ns - from_ns);
    const double runtime_s =
        seconds_of(window->end_ns == NEVER ? order->runtime_ns : window_measured_ns(window));
    const char *phase = measuring ? "measuring"
                        : overdue ? "waiting for the first batch"
                                  : "warming up";
    loop->testbed->observer->progress(&(struct progress){
        order->title, loop->checkpoints->is_under_way ? "saving a checkpoint" : phase,
        measuring ? measured_s / runtime_s
        : overdue ? NAN
                  : warmed_s / seconds_of(order->warmup_ns),
        (double)sum->ops / length_s, (double)sum->bytes / length_s, second_tally_mean_ms(sum),
        fmax(0, seconds_of(order->warmup_ns) - warmed_s) + runtime_s - measured_s +
            order->seconds_after,
        NULL});
}

static struct second_tally *kept_second(const struct window_loop *loop, uint64_t time_ns)
{
    const uint64_t second = (time_ns - loop->window.start_ns) / NS_PER_S;
    while (loop->kept->seconds.count <= second)
        *APPEND(loop->kept->seconds) = (struct second_tally){0};
    return &loop->kept->seconds.items[second];
}

static bool take_second(struct window_loop *loop, uint64_t from_ns, uint64_t to_ns,
                        struct second_tally *sum)
{
    const struct workload *workload = loop->order->workload;
    const struct window *window = &loop->window;
    const uint64_t index = window_second_of(window, from_ns);
    struct second_tally components[MAX_COMPONENTS] = {{0}};
    EACH(pool, loop->generator->pools)
        pool_take_second(*pool, index, components);
    all_ranks_merge_second(components, workload->component_count);
    for (uint32_t c = 0; c < workload->component_count; c++)
        second_tally_merge(sum, &components[c]);
    const bool measuring = from_ns >= window->start_ns;
    if (measuring)
        second_tally_merge(kept_second(loop, from_ns), sum);
    const int64_t second =
        (int64_t)index - (int64_t)window_second_of(
                             window, window->start_ns == NEVER
                                         ? MAX(to_ns, window->warmup_ns + loop->order->warmup_ns)
                                         : window->start_ns);
    const char *phase = halted_ns(window, from_ns, to_ns) ? "checkpoint" : "measure";
    const struct timeline_second row = {loop->origin_utc + (time_t)index,
                                        loop->order->load,
                                        measuring ? phase : "warmup",
                                        second,
                                        workload,
                                        components};
    return !cluster_leads() || loop->order->slicing ||
           timeline_append(&loop->testbed->timeline, &row, loop->error);
}

/* A monitor that fails is a warning: hours of measuring should not end over it. */
static void open_window(struct window_loop *loop)
{
    struct testbed *testbed = loop->testbed;
    const struct monitor_point point = {testbed->result_folder, ++testbed->points_begun,
                                        loop->order->load, seconds_of(loop->order->runtime_ns)};

    if (cluster_leads())
        monitor_start(testbed->plan->spec.settings, &point, &loop->kept->monitor_error);
}

static bool pass_boundary(struct window_loop *loop, uint64_t boundary_ns)
{
    if (!wait_until(loop, boundary_ns))
        return false;
    if (boundary_ns == loop->window.start_ns)
        open_window(loop);
    if (boundary_ns < loop->window.end_ns)
        return wait_until(loop, boundary_ns + CREDIT_NS);
    monitor_stop(&loop->kept->monitor_error);
    return drain(loop);
}

static bool falls_short(const struct window_loop *loop, const struct second_tally *sum)
{
    const struct workload *workload = loop->order->workload;
    const double requested = workload_ops_per_s(workload) * loop->order->load;
    const double streams = (double)workload_streams(workload) * loop->order->load;
    return (double)sum->ops + streams <
               requested * (workload->limits.overall_rate - PLAIN_SHORTFALL_POINTS) / 100 ||
           (workload->limits.max_latency_ms > 0 &&
            second_tally_mean_ms(sum) > PLAIN_LATENCY_RATIO * workload->limits.max_latency_ms);
}

/* Whether this client's accelerators have waited plainly longer than the whole window allows. */
static bool has_starved(const struct window_loop *loop, uint64_t now_ns)
{
    if (!loop->generator->trainer)
        return false;
    const double allowed =
        (100 - loop->order->workload->limits.utilisation + PLAIN_SHORTFALL_POINTS) / 100;
    const double waited_s = seconds_of(now_ns - loop->window.start_ns) -
                            seconds_of(trainer_stepping_ns(loop->generator->trainer, now_ns));
    return waited_s > fmax(LEAST_FAILING_SECONDS, allowed * seconds_of(loop->order->runtime_ns));
}

static void end_early_if_failing(struct window_loop *loop, const struct second_tally *sum,
                                 uint64_t now_ns)
{
    loop->failing_seconds = falls_short(loop, sum) ? loop->failing_seconds + 1 : 0;
    /* A brief stall late in a good window is not plain failure. */
    const bool plain = loop->failing_seconds >= LEAST_FAILING_SECONDS &&
                       2 * loop->failing_seconds * NS_PER_S >= now_ns - loop->window.start_ns;
    if (!all_ranks_any((cluster_leads() && plain) || has_starved(loop, now_ns)))
        return;
    /* At a whole second that is still ahead on every client, however long this thread was held up.
     */
    const uint64_t ahead_s = divide_up(all_ranks_now_ns(loop) + CUT_NOTICE_NS - now_ns, NS_PER_S);
    loop->window.end_ns = MIN(loop->window.end_ns, now_ns + ahead_s * NS_PER_S);
    publish(loop);
}
/* Opens the window at the end of this second, if the warm-up is over then and steps have begun on
 * every client. */
static bool consider_opening(struct window_loop *loop, uint64_t at_ns)
{
    struct trainer *trainer = loop->generator->trainer;
    if (loop->window.start_ns != NEVER || at_ns < loop->window.warmup_ns + loop->order->warmup_ns)
        return true;
    if (!all_ranks_agree(wait_until(loop, at_ns - 3 * NOTICE_NS), loop->error))
        return false;
    if (all_ranks_any(trainer && !trainer_has_stepped(trainer, clock_now_ns())) ||
        all_ranks_now_ns(loop) + NOTICE_NS > at_ns)
        return true;
    window_open(&loop->window, at_ns);
    publish(loop);
    return true;
}

static void resume(struct window_loop *loop, uint64_t at_ns)
{
    for (uint64_t from_ns = loop->window.halt_ns, to_ns = 0; from_ns < at_ns; from_ns = to_ns) {
        to_ns = MIN(at_ns, loop->window.origin_ns +
                               (window_second_of(&loop->window, from_ns) + 1) * NS_PER_S);
        kept_second(loop, from_ns)->halted_s += seconds_of(to_ns - from_ns);
    }
    window_resume(&loop->window, at_ns);
    publish(loop);
}

/* Begins, follows and ends the checkpoints that fall before `until_ns`. */
static bool attend_to_halts(struct window_loop *loop, uint64_t until_ns)
{
    while (loop->window.halt_ns < until_ns) {
        if (!all_ranks_agree(
                wait_until(loop, MAX(loop->window.halt_ns, clock_now_ns() + DRAIN_POLL_NS)),
                loop->error))
            return false;
        const bool saved = all_ranks_carry_on(loop->checkpoints, PASS_SAVE);
        const uint64_t now_ns = all_ranks_now_ns(loop);
        if (saved)
            resume(loop, now_ns + NOTICE_NS);
        else if (now_ns >= until_ns)
            break;
    }
    return true;
}

static bool follow_window(struct window_loop *loop)
{
    const struct window *window = &loop->window;
    if (!all_ranks_agree(pass_boundary(loop, window->warmup_ns), loop->error))
        return false;
    for (uint64_t from_ns = window->warmup_ns, to_ns = 0; from_ns < window->end_ns;
         from_ns = to_ns) {
        to_ns = window->origin_ns + (window_second_of(window, from_ns) + 1) * NS_PER_S;
        if (!consider_opening(loop, to_ns) || !attend_to_halts(loop, to_ns))
            return false;
        to_ns = MIN(to_ns, window->end_ns);
        struct second_tally sum = {0};
        if (!all_ranks_agree(pass_boundary(loop, to_ns), loop->error) ||
            !all_ranks_agree(take_second(loop, from_ns, to_ns, &sum), loop->error))
            return false;
        show_progress(loop, &sum, from_ns, to_ns);
        watch_for_stalls(loop);
        if (loop->order->is_probe && from_ns >= window->start_ns && to_ns < window->end_ns)
            end_early_if_failing(loop, &sum, to_ns);
    }
    return true;
}

static bool restore(struct window_loop *loop)
{
    const bool verifies = loop->testbed->plan->spec.settings->verify;
    for (enum checkpoint_pass pass = PASS_EVICT; pass <= (verifies ? PASS_VERIFY : PASS_RESTORE);
         pass++) {
        for (uint64_t shown_ns = 0; !all_ranks_carry_on(loop->checkpoints, pass);) {
            if (!all_ranks_agree(wait_until(loop, clock_now_ns() + DRAIN_POLL_NS), loop->error))
                return false;
            if (clock_now_ns() < shown_ns + NS_PER_S)
                continue;
            shown_ns = clock_now_ns();
            observer_phase(loop->testbed->observer, loop->order->title, "restoring the checkpoint");
            watch_for_stalls(loop);
        }
    }
    return true;
}

/* The timeline shows the slowest client's steps, second by second. */
static void keep_outcome(const struct window_loop *loop)
{
    const struct window *window = &loop->window;
    const uint64_t first = window_second_of(window, window->start_ns);
    struct window_outcome *kept = loop->kept;
    kept->warmup_s = seconds_of(window->start_ns - window->warmup_ns);
    kept->window_s = seconds_of(window_measured_ns(window));
    kept->started = loop->origin_utc + (time_t)first;
    loop->checkpoints->figures.halted_seconds = seconds_of(window->halts_ns);
    if (!loop->order->workload->training.batch)
        return;
    AUTO_FREE struct numbers stepping_s = {0};
    for (size_t i = 0; i < kept->seconds.count; i++)
        *APPEND(stepping_s) = loop->generator->trainer
                                  ? trainer_stepping_s(loop->generator->trainer, first + i)
                                  : NAN;
    all_ranks_least_of_each(stepping_s);
    for (size_t i = 0; i < kept->seconds.count; i++)
        kept->seconds.items[i].stepping_s = stepping_s.items[i];
}

bool window_loop_run(struct testbed *testbed, struct machinery machinery,
                     const struct point_order *order, struct window_outcome *kept,
                     struct error *error)
{
    const struct workload *workload = order->workload;
    const uint64_t lead_ns =
        LEAD_NS + (uint64_t)LEAD_NS_PER_STREAM * workload_streams(workload) * order->load;
    /* Clients start together by counting from the same message, whatever their clocks say. */
    all_ranks_least(0);
    const uint64_t begin_ns = clock_now_ns() + lead_ns;
    struct window_loop loop = {
        testbed,
        machinery.generator,
        machinery.sampler,
        machinery.checkpoints,
        order,
        window_plan(begin_ns, order->warmup_ns, order->runtime_ns,
                    machinery.checkpoints->own ? workload->checkpoint.every_ns : 0),
        .kept = kept,
        .error = error};
    loop.origin_utc =
        (time_t)((clock_utc_ns() + lead_ns - (begin_ns - loop.window.origin_ns)) / NS_PER_S);
    if (!workload->training.batch)
        window_open(&loop.window, begin_ns + order->warmup_ns);
    sampler_follow(loop.sampler, &loop.window);
    generator_begin(loop.generator, &loop.window);
    if (!follow_window(&loop)) {
        generator_stop(loop.generator);
        monitor_stop(&kept->monitor_error);
        return false;
    }
    keep_outcome(&loop);
    return !loop.checkpoints->own || isnan(loop.checkpoints->figures.seconds) || restore(&loop);
}
