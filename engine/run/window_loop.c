#include "engine/run/window_loop.h"

#include "engine/cluster/cluster.h"
#include "engine/cluster/merge.h"
#include "engine/progress/watchdog.h"
#include "engine/run/monitor.h"
#include "engine/run/settling.h"

/* Time to schedule every stream and wake the threads before the first op is due. */
#define LEAD_NS (30 * NS_PER_MS)
#define LEAD_NS_PER_STREAM 300
/* How soon Ctrl-C is noticed; and how soon the end of the last ops, which usually comes at once. */
#define POLL_NS (100 * NS_PER_MS)
#define DRAIN_POLL_NS (2 * NS_PER_MS)
/* Time for the threads to credit the ops that completed just before a second ended. */
#define CREDIT_NS (20 * NS_PER_MS)

/* Beside CLEAR_SHORTFALL_PERCENT, for a bound on latency. */
#define CLEAR_LATENCY_RATIO 3
/* Time for every client to hear of a cut before it comes. */
#define CUT_NOTICE_NS (250 * NS_PER_MS)

/* Likewise for the window's opening and its resuming, which come at calmer moments. */
#define NOTICE_NS (20 * NS_PER_MS)

/* A task closes its window itself, long before this. */
#define LONGEST_TASK_NS (NS_PER_S * 365 * 86400)

struct window_loop {
    struct testbed *testbed;
    const struct generator *generator;
    struct sampler *sampler;
    /* The load that halts the window, and one that delays its opening. Each may be NULL. */
    struct load *halting, *warming;
    struct load *working; /* a task that is not done yet, or NULL */
    bool is_task, is_halted;
    const struct point_order *order;
    struct window window;
    time_t origin_utc; /* of the timeline's seconds */
    struct window_outcome *kept;
    struct watchdog watchdog;
    struct settling settling; /* valid on the leader only, which has all clients' seconds */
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
    return begin_ns + (uint64_t)all_ranks_max((double)(MAX(clock_now_ns(), begin_ns) - begin_ns));
}

/* The part of a stretch, close to now, that lies in a halt. */
static uint64_t halted_ns(const struct window *window, uint64_t from_ns, uint64_t to_ns)
{
    return from_ns < window->start_ns ? 0
                                      : to_ns - from_ns - window_overlap_ns(window, from_ns, to_ns);
}

static void watch_for_stalls(struct window_loop *loop)
{
    struct oldest_op oldest = {0};
    EACH(pool, loop->generator->pools)
        pool_find_oldest(*pool, &oldest);
    EACH(load, loop->generator->loads)
        if (load->kind->find_oldest)
            load->kind->find_oldest(load, &oldest);
    if (oldest.in_flight)
        watchdog_check(&loop->watchdog, loop->testbed->observer, oldest.description,
                       oldest.may_be_long ? WAIT_MAY_BE_LONG : WAIT_BRIEF, oldest.started_ns);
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
    struct progress progress = {.point = order->title,
                                .phase = "measuring",
                                .fraction_done = measured_s / runtime_s,
                                .ops_per_s = (double)sum->ops / length_s,
                                .bytes_per_s = (double)sum->bytes / length_s,
                                .latency_ms = second_tally_mean_ms(sum),
                                .seconds_left = fmax(0, seconds_of(order->warmup_ns) - warmed_s) +
                                                runtime_s - measured_s + order->seconds_after};
    const struct label work =
        loop->working ? loop->working->kind->describe_work(loop->working) : label_of("finishing");
    if (loop->is_task) {
        progress.phase = work.text;
        progress.fraction_done = progress.ops_per_s = progress.latency_ms = progress.seconds_left =
            NAN;
    } else if (loop->is_halted) {
        progress.phase = loop->halting->kind->halt_phase;
    } else if (overdue && !loop->settling.is_over) {
        progress.phase = "warming up until the latency is steady";
        progress.fraction_done = NAN;
    } else if (overdue && loop->warming) {
        progress.phase = loop->warming->kind->warming_phase;
        progress.fraction_done = NAN;
    } else if (!measuring) {
        progress.phase = "warming up";
        progress.fraction_done = fmin(1, warmed_s / seconds_of(order->warmup_ns));
    }
    loop->testbed->observer->progress(&progress);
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
    EACH(load, loop->generator->loads)
        if (load->kind->take_second)
            load->kind->take_second(load, components);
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
    const bool halted = loop->halting && halted_ns(window, from_ns, to_ns);
    const char *phase = halted ? loop->halting->kind->halt_name : "measure";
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
        monitor_start(&testbed->plan->options.monitor, &point, &loop->kept->monitor_error);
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
               requested * (workload->limits.overall_rate - CLEAR_SHORTFALL_PERCENT) / 100 ||
           (workload->limits.max_latency_ms > 0 &&
            second_tally_mean_ms(sum) > CLEAR_LATENCY_RATIO * workload->limits.max_latency_ms);
}

static bool any_load_is_failing(const struct window_loop *loop, uint64_t now_ns)
{
    EACH(load, loop->generator->loads)
        if (load->kind->is_failing && load->kind->is_failing(load, &loop->window, now_ns))
            return true;
    return false;
}

static void end_early_if_failing(struct window_loop *loop, const struct second_tally *sum,
                                 uint64_t now_ns)
{
    loop->failing_seconds = falls_short(loop, sum) ? loop->failing_seconds + 1 : 0;
    /* A brief stall late in a good window is not plain failure. */
    const bool plain = loop->failing_seconds >= MIN_FAILING_SECONDS &&
                       2 * loop->failing_seconds * NS_PER_S >= now_ns - loop->window.start_ns;
    if (!all_ranks_any((cluster_leads() && plain) || any_load_is_failing(loop, now_ns)))
        return;
    /* At a whole second that is still ahead on every client, however long this thread was held up.
     */
    const uint64_t ahead_s = divide_up(all_ranks_now_ns(loop) + CUT_NOTICE_NS - now_ns, NS_PER_S);
    loop->window.end_ns = MIN(loop->window.end_ns, now_ns + ahead_s * NS_PER_S);
    publish(loop);
}
/* Opens the window at the end of this second, if the warm-up is over then and the load is warm on
 * every client. */
static bool consider_opening(struct window_loop *loop, uint64_t at_ns)
{
    if (loop->window.start_ns != NEVER || at_ns < loop->window.warmup_ns + loop->order->warmup_ns)
        return true;
    if (!all_ranks_agree(wait_until(loop, at_ns - 3 * NOTICE_NS), loop->error))
        return false;
    bool is_warm = !cluster_leads() || loop->settling.is_over;
    EACH(load, loop->generator->loads)
        is_warm &= !load->kind->is_warm || load->kind->is_warm(load, clock_now_ns());
    if (all_ranks_any(!is_warm))
        return true;
    /* Slow messages would miss the end of every second, so a later one then has to do. */
    const uint64_t ready_ns = all_ranks_now_ns(loop) + NOTICE_NS;
    at_ns += divide_up(ready_ns - MIN(ready_ns, at_ns), NS_PER_S) * NS_PER_S;
    window_open(&loop->window, at_ns);
    publish(loop);
    if (cluster_leads() && loop->order->settling_round_ns && !loop->settling.steadiness.reached)
        observer_say(loop->testbed->observer,
                     "%s: the latency was still not steady after %s, so the warm-up ends without "
                     "that [never-settled]",
                     loop->order->title,
                     format_duration(seconds_of(at_ns - loop->window.warmup_ns)).text);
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

/* Begins, follows and ends the halts that fall before `until_ns`. */
static bool attend_to_halts(struct window_loop *loop, uint64_t until_ns)
{
    while (loop->halting && loop->window.halt_ns < until_ns) {
        if (!all_ranks_agree(
                wait_until(loop, MAX(loop->window.halt_ns, clock_now_ns() + DRAIN_POLL_NS)),
                loop->error))
            return false;
        loop->is_halted = !loop->halting->kind->work_in_halt(loop->halting);
        const uint64_t now_ns = all_ranks_now_ns(loop);
        if (!loop->is_halted)
            resume(loop, now_ns + NOTICE_NS);
        else if (now_ns >= until_ns)
            break;
    }
    return true;
}

/* Keeps a task going through the second that starts at `from_ns`, and closes the window once it is
 * done. Before the window is open, it leaves time to agree on that. */
static bool attend_to_task(struct window_loop *loop, uint64_t from_ns, uint64_t to_ns)
{
    const bool is_measured = from_ns >= loop->window.start_ns;
    const uint64_t until_ns = is_measured ? to_ns : to_ns - 4 * NOTICE_NS;
    while (loop->working) {
        const bool is_done = loop->working->kind->work(loop->working, is_measured);
        const uint64_t now_ns = all_ranks_now_ns(loop);
        if (is_done) {
            loop->working = NULL;
            loop->window.end_ns = now_ns + NOTICE_NS;
            publish(loop);
        } else if (now_ns >= until_ns) {
            break;
        } else if (!all_ranks_agree(wait_until(loop, clock_now_ns() + DRAIN_POLL_NS),
                                    loop->error)) {
            return false;
        }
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
        if (!attend_to_task(loop, from_ns, to_ns) || !consider_opening(loop, to_ns) ||
            !attend_to_halts(loop, to_ns))
            return false;
        to_ns = MIN(to_ns, window->end_ns);
        struct second_tally sum = {0};
        if (!all_ranks_agree(pass_boundary(loop, to_ns), loop->error) ||
            !all_ranks_agree(take_second(loop, from_ns, to_ns, &sum), loop->error))
            return false;
        settling_add_second(&loop->settling, &sum);
        show_progress(loop, &sum, from_ns, to_ns);
        watch_for_stalls(loop);
        if (loop->order->is_probe && from_ns >= window->start_ns && to_ns < window->end_ns)
            end_early_if_failing(loop, &sum, to_ns);
    }
    return true;
}

static bool see_to_work_after(struct window_loop *loop, struct load *load)
{
    for (uint64_t shown_ns = 0; !load->kind->work_after_window(load);) {
        if (!all_ranks_agree(wait_until(loop, clock_now_ns() + DRAIN_POLL_NS), loop->error))
            return false;
        if (clock_now_ns() < shown_ns + NS_PER_S)
            continue;
        shown_ns = clock_now_ns();
        observer_phase(loop->testbed->observer, loop->order->title, load->kind->after_phase);
        watch_for_stalls(loop);
    }
    return true;
}

bool window_loop_run(struct testbed *testbed, const struct generator *generator,
                     struct sampler *sampler, const struct point_order *order,
                     struct window_outcome *kept, struct error *error)
{
    struct window_loop loop = {.testbed = testbed,
                               .generator = generator,
                               .sampler = sampler,
                               .order = order,
                               .kept = kept,
                               .settling = {.round_s = order->settling_round_ns / NS_PER_S,
                                            .is_over = !order->settling_round_ns},
                               .error = error};
    EACH(load, generator->loads) {
        if (load->kind->work_in_halt)
            loop.halting = load;
        if (load->kind->is_warm)
            loop.warming = load;
        if (load->kind->work)
            loop.working = load;
    }
    loop.is_task = loop.working != NULL;
    const uint64_t every_ns = loop.halting ? workload_demands(order->workload).side.every_ns : 0;
    const uint64_t lead_ns = LEAD_NS + (uint64_t)LEAD_NS_PER_STREAM *
                                           workload_streams(order->workload) *
                                           workload_jobs(order->workload, order->load);

    /* Clients start together by counting from the same message, whatever their clocks say. */
    all_ranks_barrier();
    const uint64_t begin_ns = clock_now_ns() + lead_ns;
    loop.window = window_plan(begin_ns, order->warmup_ns,
                              loop.is_task ? LONGEST_TASK_NS : order->runtime_ns, every_ns);
    loop.origin_utc =
        (time_t)((clock_utc_ns() + lead_ns - (begin_ns - loop.window.origin_ns)) / NS_PER_S);
    if (!loop.warming && !order->settling_round_ns)
        window_open(&loop.window, begin_ns + order->warmup_ns);
    sampler_follow(sampler, &loop.window);
    generator_begin(generator, &loop.window);
    if (!follow_window(&loop)) {
        generator_stop(generator);
        monitor_stop(&kept->monitor_error);
        return false;
    }
    kept->window = loop.window;
    kept->started = loop.origin_utc + (time_t)window_second_of(&loop.window, loop.window.start_ns);
    EACH(load, generator->loads)
        if (load->kind->work_after_window && !see_to_work_after(&loop, load))
            return false;
    return true;
}
