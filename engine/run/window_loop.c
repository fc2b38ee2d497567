#include "engine/run/window_loop.h"

#include "engine/cluster/cluster.h"
#include "engine/cluster/merge.h"
#include "engine/progress/watchdog.h"
#include "engine/run/monitor.h"

#define LEAD_NS (30 * NS_PER_MS)
#define LEAD_NS_PER_STREAM 300
#define POLL_NS (100 * NS_PER_MS)
#define DRAIN_POLL_NS (2 * NS_PER_MS)
/* Time for the threads to credit the ops that completed just before a second ended. */
#define CREDIT_NS (20 * NS_PER_MS)

#define PLAIN_SHORTFALL_POINTS 10
#define PLAIN_LATENCY_RATIO 3
#define LEAST_FAILING_SECONDS 2
#define CUT_NOTICE_NS (250 * NS_PER_MS)

struct timekeeper {
    struct rig *rig;
    const struct crew *crew;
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

static bool wait_until(const struct timekeeper *keeper, uint64_t deadline_ns)
{
    do {
        if (keeper->rig->observer->should_stop())
            return fail_interrupted(keeper->error);
        clock_sleep_until(MIN(deadline_ns, clock_now_ns() + POLL_NS));
    } while (clock_now_ns() < deadline_ns);
    return true;
}

static void watch_for_stalls(struct timekeeper *keeper)
{
    struct oldest_op oldest = {0};
    for (uint32_t i = 0; i < keeper->crew->count; i++)
        worker_find_oldest(keeper->crew->workers[i], &oldest);
    if (oldest.in_flight)
        watchdog_check(&keeper->watchdog, keeper->rig->observer, oldest.description,
                       oldest.started_ns);
}

/* Ops issued inside the window are waited for, however long they take. */
static bool drain(struct timekeeper *keeper)
{
    while (!crew_is_done(keeper->crew)) {
        const bool overdue = clock_now_ns() > keeper->window.end_ns + NS_PER_S;
        if (!wait_until(keeper, clock_now_ns() + (overdue ? POLL_NS : DRAIN_POLL_NS)))
            return false;
        if (overdue)
            keeper->rig->observer->progress(&(struct progress){
                keeper->order->title, "waiting for ops in flight", NAN, NAN, NAN, NAN, NAN});
        watch_for_stalls(keeper);
    }
    return true;
}

static void show_progress(const struct timekeeper *keeper, const struct second_tally *sum,
                          uint64_t from_ns, uint64_t to_ns)
{
    const struct window *window = &keeper->window;
    const bool measuring = from_ns >= window->start_ns;
    const uint64_t phase_start_ns = measuring ? window->start_ns : window->warmup_ns;
    const uint64_t phase_end_ns = measuring ? window->end_ns : window->start_ns;
    const double length_s = seconds_of(to_ns - from_ns);
    keeper->rig->observer->progress(&(struct progress){
        keeper->order->title, measuring ? "measuring" : "warming up",
        seconds_of(to_ns - phase_start_ns) / seconds_of(phase_end_ns - phase_start_ns),
        (double)sum->ops / length_s, (double)sum->bytes / length_s, second_tally_mean_ms(sum),
        seconds_of(window->end_ns - to_ns) + keeper->order->seconds_after});
}

static bool take_second(struct timekeeper *keeper, uint64_t index, struct second_tally *sum)
{
    const struct workload *workload = keeper->order->workload;
    struct second_tally components[MAX_COMPONENTS] = {{0}};
    for (uint32_t i = 0; i < keeper->crew->count; i++)
        worker_take_second(keeper->crew->workers[i], index, components);
    pool_second(components, workload->component_count);
    for (uint32_t c = 0; c < workload->component_count; c++)
        second_tally_merge(sum, &components[c]);
    const int64_t second = (int64_t)index - (int64_t)window_warmup_seconds(&keeper->window);
    if (second >= 0)
        keeper->seconds[second] = *sum;
    const struct timeline_second row = {keeper->start_utc + second,
                                        keeper->order->load,
                                        second < 0 ? "warmup" : "measure",
                                        second,
                                        workload,
                                        components};
    return !cluster_leads() || timeline_append(&keeper->rig->timeline, &row, keeper->error);
}

/* A monitor that fails is a warning: hours of measuring should not end over it. */
static void open_window(struct timekeeper *keeper)
{
    struct rig *rig = keeper->rig;
    const struct monitor_point point = {rig->result_folder, ++rig->points_begun,
                                        keeper->order->load, seconds_of(keeper->order->runtime_ns)};

    if (cluster_leads())
        monitor_start(rig->plan->settings, &point, &keeper->monitor_error);
}

static bool pass_boundary(struct timekeeper *keeper, uint64_t boundary_ns)
{
    if (!wait_until(keeper, boundary_ns))
        return false;
    if (boundary_ns == keeper->window.start_ns)
        open_window(keeper);
    if (boundary_ns < keeper->window.end_ns)
        return wait_until(keeper, boundary_ns + CREDIT_NS);
    monitor_stop(&keeper->monitor_error);
    return drain(keeper);
}

static void end_early_if_failing(struct timekeeper *keeper, const struct second_tally *sum,
                                 uint64_t now_ns)
{
    const struct workload *workload = keeper->order->workload;
    const double requested = workload_ops_per_s(workload) * keeper->order->load;
    const double streams = (double)workload_streams(workload) * keeper->order->load;
    const bool failing =
        (double)sum->ops + streams <
            requested * (workload->limits.overall_rate - PLAIN_SHORTFALL_POINTS) / 100 ||
        (workload->limits.max_latency_ms > 0 &&
         second_tally_mean_ms(sum) > PLAIN_LATENCY_RATIO * workload->limits.max_latency_ms);
    keeper->failing_seconds = failing ? keeper->failing_seconds + 1 : 0;
    /* A brief stall late in a good window is not plain failure. */
    const bool plain = keeper->failing_seconds >= LEAST_FAILING_SECONDS &&
                       2 * keeper->failing_seconds * NS_PER_S >= now_ns - keeper->window.start_ns;
    if (!cluster_any(cluster_leads() && plain))
        return;
    /* At a whole second that is still ahead on every client, however long this thread was held up.
     */
    const double ahead_s =
        -cluster_least(-ceil(seconds_of(clock_now_ns() + CUT_NOTICE_NS - now_ns)));
    keeper->window.end_ns = MIN(keeper->window.end_ns, now_ns + (uint64_t)ahead_s * NS_PER_S);
    crew_cut(keeper->crew, keeper->window.end_ns);
    sampler_cut(keeper->sampler, keeper->window.end_ns);
}

static bool keep_time(struct timekeeper *keeper)
{
    const struct window *window = &keeper->window;
    uint64_t from_ns = window->warmup_ns;
    if (!cluster_agree(pass_boundary(keeper, from_ns), keeper->error))
        return false;
    for (uint64_t index = 0; from_ns < window->end_ns; index++) {
        const uint64_t to_ns = MIN(window->start_ns + (index + 1) * NS_PER_S -
                                       window_warmup_seconds(window) * NS_PER_S,
                                   window->end_ns);
        struct second_tally sum = {0};
        if (!cluster_agree(pass_boundary(keeper, to_ns), keeper->error) ||
            !cluster_agree(take_second(keeper, index, &sum), keeper->error))
            return false;
        show_progress(keeper, &sum, from_ns, to_ns);
        watch_for_stalls(keeper);
        if (keeper->order->may_end_early && from_ns >= window->start_ns && to_ns < window->end_ns)
            end_early_if_failing(keeper, &sum, to_ns);
        from_ns = to_ns;
    }
    return true;
}

bool timekeeper_run(struct rig *rig, const struct crew *crew, struct sampler *sampler,
                    const struct point_order *order, struct kept_time *kept, struct error *error)
{
    kept->seconds = xcalloc(divide_up(order->runtime_ns, NS_PER_S), sizeof *kept->seconds);
    const uint64_t lead_ns =
        LEAD_NS + (uint64_t)LEAD_NS_PER_STREAM * workload_streams(order->workload) * order->load;
    /* Clients start together by counting from the same message, whatever their clocks say. */
    cluster_least(0);
    const uint64_t begin_ns = clock_now_ns() + lead_ns;
    struct timekeeper keeper = {
        .rig = rig,
        .crew = crew,
        .sampler = sampler,
        .order = order,
        .window = {begin_ns, begin_ns + order->warmup_ns,
                   begin_ns + order->warmup_ns + order->runtime_ns},
        .start_utc = (time_t)((clock_utc_ns() + lead_ns + order->warmup_ns) / NS_PER_S),
        .seconds = kept->seconds,
        .error = error,
    };
    sampler_begin(sampler, &keeper.window);
    crew_begin(crew, &keeper.window);
    if (!keep_time(&keeper)) {
        crew_cut(crew, 0);
        monitor_stop(&keeper.monitor_error);
        return false;
    }
    kept->window_s = seconds_of(keeper.window.end_ns - keeper.window.start_ns);
    kept->started = keeper.start_utc;
    kept->monitor_error = keeper.monitor_error;
    return true;
}
