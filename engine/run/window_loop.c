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

struct window_loop {
    struct testbed *testbed;
    const struct generator *generator;
    const struct point_order *order;
    struct window window;
    time_t start_utc; /* of the window */
    struct second_tally *seconds;
    struct sampler *sampler;
    struct watchdog watchdog;
    struct error monitor_error;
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

static void watch_for_stalls(struct window_loop *loop)
{
    struct oldest_op oldest = {0};
    for (uint32_t i = 0; i < loop->generator->count; i++)
        pool_find_oldest(loop->generator->pools[i], &oldest);
    if (oldest.in_flight)
        watchdog_check(&loop->watchdog, loop->testbed->observer, oldest.description,
                       oldest.started_ns);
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
    const bool measuring = from_ns >= window->start_ns;
    const uint64_t phase_start_ns = measuring ? window->start_ns : window->warmup_ns;
    const uint64_t phase_end_ns = measuring ? window->end_ns : window->start_ns;
    const double length_s = seconds_of(to_ns - from_ns);
    loop->testbed->observer->progress(&(struct progress){
        loop->order->title, measuring ? "measuring" : "warming up",
        seconds_of(to_ns - phase_start_ns) / seconds_of(phase_end_ns - phase_start_ns),
        (double)sum->ops / length_s, (double)sum->bytes / length_s, second_tally_mean_ms(sum),
        seconds_of(window->end_ns - to_ns) + loop->order->seconds_after});
}

static bool take_second(struct window_loop *loop, uint64_t index, struct second_tally *sum)
{
    const struct workload *workload = loop->order->workload;
    struct second_tally components[MAX_COMPONENTS] = {{0}};
    for (uint32_t i = 0; i < loop->generator->count; i++)
        pool_take_second(loop->generator->pools[i], index, components);
    all_ranks_merge_second(components, workload->component_count);
    for (uint32_t c = 0; c < workload->component_count; c++)
        second_tally_merge(sum, &components[c]);
    const int64_t second = (int64_t)index - (int64_t)window_warmup_seconds(&loop->window);
    if (second >= 0)
        loop->seconds[second] = *sum;
    const struct timeline_second row = {loop->start_utc + second,
                                        loop->order->load,
                                        second < 0 ? "warmup" : "measure",
                                        second,
                                        workload,
                                        components};
    return !cluster_leads() || timeline_append(&loop->testbed->timeline, &row, loop->error);
}

/* A monitor that fails is a warning: hours of measuring should not end over it. */
static void open_window(struct window_loop *loop)
{
    struct testbed *testbed = loop->testbed;
    const struct monitor_point point = {testbed->result_folder, ++testbed->points_begun,
                                        loop->order->load, seconds_of(loop->order->runtime_ns)};

    if (cluster_leads())
        monitor_start(testbed->plan->spec.settings, &point, &loop->monitor_error);
}

static bool pass_boundary(struct window_loop *loop, uint64_t boundary_ns)
{
    if (!wait_until(loop, boundary_ns))
        return false;
    if (boundary_ns == loop->window.start_ns)
        open_window(loop);
    if (boundary_ns < loop->window.end_ns)
        return wait_until(loop, boundary_ns + CREDIT_NS);
    monitor_stop(&loop->monitor_error);
    return drain(loop);
}

static void end_early_if_failing(struct window_loop *loop, const struct second_tally *sum,
                                 uint64_t now_ns)
{
    const struct workload *workload = loop->order->workload;
    const double requested = workload_ops_per_s(workload) * loop->order->load;
    const double streams = (double)workload_streams(workload) * loop->order->load;
    const bool failing =
        (double)sum->ops + streams <
            requested * (workload->limits.overall_rate - PLAIN_SHORTFALL_POINTS) / 100 ||
        (workload->limits.max_latency_ms > 0 &&
         second_tally_mean_ms(sum) > PLAIN_LATENCY_RATIO * workload->limits.max_latency_ms);
    loop->failing_seconds = failing ? loop->failing_seconds + 1 : 0;
    /* A brief stall late in a good window is not plain failure. */
    const bool plain = loop->failing_seconds >= LEAST_FAILING_SECONDS &&
                       2 * loop->failing_seconds * NS_PER_S >= now_ns - loop->window.start_ns;
    if (!all_ranks_any(cluster_leads() && plain))
        return;
    /* At a whole second that is still ahead on every client, however long this thread was held up.
     */
    const double ahead_s =
        -all_ranks_least(-ceil(seconds_of(clock_now_ns() + CUT_NOTICE_NS - now_ns)));
    loop->window.end_ns = MIN(loop->window.end_ns, now_ns + (uint64_t)ahead_s * NS_PER_S);
    generator_cut(loop->generator, loop->window.end_ns);
    sampler_cut(loop->sampler, loop->window.end_ns);
}

static bool follow_window(struct window_loop *loop)
{
    const struct window *window = &loop->window;
    uint64_t from_ns = window->warmup_ns;
    if (!all_ranks_agree(pass_boundary(loop, from_ns), loop->error))
        return false;
    for (uint64_t index = 0; from_ns < window->end_ns; index++) {
        const uint64_t to_ns = MIN(window->start_ns + (index + 1) * NS_PER_S -
                                       window_warmup_seconds(window) * NS_PER_S,
                                   window->end_ns);
        struct second_tally sum = {0};
        if (!all_ranks_agree(pass_boundary(loop, to_ns), loop->error) ||
            !all_ranks_agree(take_second(loop, index, &sum), loop->error))
            return false;
        show_progress(loop, &sum, from_ns, to_ns);
        watch_for_stalls(loop);
        if (loop->order->is_probe && from_ns >= window->start_ns && to_ns < window->end_ns)
            end_early_if_failing(loop, &sum, to_ns);
        from_ns = to_ns;
    }
    return true;
}

bool window_loop_run(struct testbed *testbed, const struct generator *generator,
                     struct sampler *sampler, const struct point_order *order,
                     struct window_outcome *kept, struct error *error)
{
    kept->seconds = xcalloc(divide_up(order->runtime_ns, NS_PER_S), sizeof *kept->seconds);
    const uint64_t lead_ns =
        LEAD_NS + (uint64_t)LEAD_NS_PER_STREAM * workload_streams(order->workload) * order->load;
    /* Clients start together by counting from the same message, whatever their clocks say. */
    all_ranks_least(0);
    const uint64_t begin_ns = clock_now_ns() + lead_ns;
    struct window_loop loop = {
        .testbed = testbed,
        .generator = generator,
        .sampler = sampler,
        .order = order,
        .window = {begin_ns, begin_ns + order->warmup_ns,
                   begin_ns + order->warmup_ns + order->runtime_ns},
        .start_utc = (time_t)((clock_utc_ns() + lead_ns + order->warmup_ns) / NS_PER_S),
        .seconds = kept->seconds,
        .error = error};
    sampler_begin(sampler, &loop.window);
    generator_begin(generator, &loop.window);
    if (!follow_window(&loop)) {
        generator_cut(generator, 0);
        monitor_stop(&loop.monitor_error);
        return false;
    }
    kept->window_s = seconds_of(loop.window.end_ns - loop.window.start_ns);
    kept->started = loop.start_utc;
    kept->monitor_error = loop.monitor_error;
    return true;
}
