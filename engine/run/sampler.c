#include "engine/run/sampler.h"

#include <stdatomic.h>

#include "engine/host/cgroup.h"
#include "engine/host/drive_counters.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include "reports/measure/drives.h"

/* A pause is measured to within this; more wake-ups would show in the CPU of a light load. */
#define BEAT_NS (50 * NS_PER_MS)
/* A busy hypervisor delays a wake-up by tens of milliseconds, which is no pause. */
#define LEAST_PAUSE_NS (150 * NS_PER_MS)

struct counters {
    uint64_t at_ns;
    double cpu_s;
    struct storage_bytes storage;
    struct cpu_ticks ticks;
    struct cgroup_periods periods;
    json_object *drives, *limited;
};

struct sampler {
    json_object *host;
    pthread_t thread;
    bool joined;
    sem_t bell;
    _Atomic uint64_t start_ns, end_ns; /* NEVER until the window is known */
    atomic_bool stops;
    /* The thread's own, until it is joined: */
    struct counters at_start, at_end;
    double paused_ns, paused_after_ns;
    double cpu_wait_ns;
};

static struct counters read_counters(json_object *host)
{
    return (struct counters){clock_now_ns(),
                             clock_process_cpu_s(),
                             resources_storage_bytes(),
                             resources_cpu_ticks(),
                             cgroup_cpu_periods(),
                             drives_sample("", host),
                             drives_sample_limits(host)};
}

/* Waking late is a pause, unless the time went on waiting for a CPU. The monotonic clock stands
 * still in a suspended machine, so that shows only against the clock of the boot. */
static void sleep_watchfully(struct sampler *sampler, uint64_t until_ns)
{
    const uint64_t due_ns = MAX(until_ns, clock_now_ns());
    const uint64_t suspended_ns = clock_suspended_ns();
    clock_wait_for(&sampler->bell, until_ns);
    const uint64_t now_ns = clock_now_ns();
    const double slept_ns = (double)clock_suspended_ns() - (double)suspended_ns;
    double late_ns = fmax(0, (double)now_ns - (double)due_ns);
    const double cpu_wait_ns = resources_thread_cpu_wait_ns();
    late_ns = fmax(0, late_ns - fmax(0, cpu_wait_ns - sampler->cpu_wait_ns));
    sampler->cpu_wait_ns = cpu_wait_ns;
    if (late_ns + slept_ns < LEAST_PAUSE_NS || now_ns <= sampler->start_ns)
        return;
    late_ns = fmin(late_ns, (double)(now_ns - sampler->start_ns));
    const double after_ns =
        now_ns > sampler->end_ns
            ? fmin(late_ns, (double)(now_ns - sampler->end_ns)) + fmax(0, slept_ns)
            : 0;
    sampler->paused_after_ns += after_ns;
    sampler->paused_ns += late_ns + fmax(0, slept_ns) - after_ns;
}

static void *run_sampler(void *argument)
{
    struct sampler *sampler = argument;
    pthread_setname_np(pthread_self(), "aiload-sampler");
    for (;;) {
        const bool stops = sampler->stops;
        const uint64_t now_ns = clock_now_ns();
        if (!sampler->at_start.at_ns && now_ns >= sampler->start_ns)
            sampler->at_start = read_counters(sampler->host);
        if (!sampler->at_end.at_ns && sampler->at_start.at_ns && now_ns >= sampler->end_ns)
            sampler->at_end = read_counters(sampler->host);
        if (stops)
            return NULL;
        const uint64_t edge_ns = sampler->at_start.at_ns ? sampler->end_ns : sampler->start_ns;
        sleep_watchfully(sampler, MIN(now_ns + BEAT_NS, sampler->at_end.at_ns ? NEVER : edge_ns));
    }
}

struct sampler *sampler_start(json_object *host, struct error *error)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    *sampler = (struct sampler){.host = host, .start_ns = NEVER, .end_ns = NEVER};
    sem_init(&sampler->bell, 0, 0);
    const int cause = thread_start(&sampler->thread, run_sampler, sampler);
    if (!cause)
        return sampler;
    fail(error, "cannot start a thread to read the counters: %s; " THREAD_REMEDY, strerror(cause));
    free(sampler);
    return NULL;
}

void sampler_begin(struct sampler *sampler, const struct window *window)
{
    sampler->start_ns = window->start_ns;
    sampler_cut(sampler, window->end_ns);
}

void sampler_cut(struct sampler *sampler, uint64_t end_ns)
{
    sampler->end_ns = end_ns;
    sem_post(&sampler->bell);
}

static void join(struct sampler *sampler)
{
    if (sampler->joined)
        return;
    sampler->stops = true;
    sem_post(&sampler->bell);
    pthread_join(sampler->thread, NULL);
    sampler->joined = true;
}

/* NAN unless every byte of every mount goes to a drive that is counted. */
static double drive_bytes(json_object *host, json_object *drives, const char *key, double seconds)
{
    double bytes_per_s = js_length(drives) ? 0 : NAN;
    JS_EACH(mount, js_get(host, "mounts"))
        bytes_per_s += js_length(js_get(mount, "devices")) ? 0 : NAN;
    JS_EACH(drive, drives)
        bytes_per_s += js_number(drive, key);
    return bytes_per_s * seconds;
}

/* NAN without a limit. */
static double most_used_limit(json_object *before, json_object *after)
{
    double seconds = NAN;
    JS_EACH(used, after)
        seconds = fmax(seconds, js_number(used, "") - js_number(js_at(before, used_index), ""));
    return seconds;
}

json_object *sampler_finish(struct sampler *sampler, const struct resources *resources,
                            struct usage *usage)
{
    join(sampler);
    const struct counters *start = &sampler->at_start;
    const struct counters *end = &sampler->at_end;
    const double seconds = seconds_of(end->at_ns - start->at_ns);
    json_object *drives = drive_figures(start->drives, end->drives, seconds);
    *usage = (struct usage){
        .seconds = seconds,
        .cpu_seconds = end->cpu_s - start->cpu_s,
        .cpus = resources->cpus,
        .busiest_cpu_share = (end->cpu_s - start->cpu_s) / seconds / resources->cpus,
        .host_cpu_share =
            1 - (end->ticks.idle - start->ticks.idle) / (end->ticks.all - start->ticks.all),
        .throttled_share = (end->periods.throttled - start->periods.throttled) /
                           (end->periods.all - start->periods.all),
        .paused_seconds = sampler->paused_ns / 1e9,
        .paused_after_seconds = sampler->paused_after_ns / 1e9,
        .storage_read_bytes = end->storage.read - start->storage.read,
        .storage_write_bytes = end->storage.written - start->storage.written,
        .drive_read_bytes = drive_bytes(sampler->host, drives, "read_bytes_per_s", seconds),
        .drive_write_bytes = drive_bytes(sampler->host, drives, "write_bytes_per_s", seconds),
        .io_limit_share = most_used_limit(start->limited, end->limited) / seconds,
        .memory_bytes = resources->memory_bytes,
    };
    return drives;
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    join(sampler);
    json_object_put(sampler->at_start.drives);
    json_object_put(sampler->at_start.limited);
    json_object_put(sampler->at_end.drives);
    json_object_put(sampler->at_end.limited);
    free(sampler);
}
