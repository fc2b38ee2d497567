#include "engine/run/sampler.h"

#include <stdatomic.h>

#include "engine/host/cgroup.h"
#include "engine/host/drive_counters.h"
#include "engine/host/nfs_counters.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"

/* A pause is measured to within this; more wake-ups would show in the CPU of a light load. */
#define BEAT_NS (50 * NS_PER_MS)
/* A busy hypervisor delays a wake-up by tens of milliseconds, which is no pause. */
#define MIN_PAUSE_NS (150 * NS_PER_MS)

struct counters {
    uint64_t at_ns;
    double cpu_s;
    struct storage_bytes storage;
    struct cpu_ticks ticks;
    struct cgroup_periods periods;
    struct drive_samples drives;
    struct nfs_samples nfs;
    struct numbers limits_used;
};

struct sampler {
    struct mounts mounts;
    struct nfs_samples nfs_mounts;
    pthread_t thread;
    bool joined;
    sem_t bell;
    pthread_mutex_t lock;
    struct window window; /* guarded by the lock */
    atomic_bool stops;
    /* The thread's own, until it is joined: */
    struct counters at_start, at_halt, at_end; /* `at_halt` only while one lasts */
    uint64_t halts_ns; /* as the window had it after the last that was left out */

    double paused_ns, paused_after_ns, cpu_wait_ns;
};

static struct counters read_counters(const struct sampler *sampler)
{
    struct counters counters = {.at_ns = clock_now_ns(),
                                clock_process_cpu_s(),
                                resources_storage_bytes(),
                                resources_cpu_ticks(),
                                cgroup_cpu_periods(),
                                drives_sample(sampler->mounts),
                                nfs_sample(sampler->nfs_mounts)};
    EACH(mount, sampler->mounts)
        drives_sample_limits(mount->devices, &counters.limits_used);
    return counters;
}

static void counters_free(struct counters *counters)
{
    free(counters->drives.items);
    free(counters->nfs.items);
    free(counters->limits_used.items);
    *counters = (struct counters){0};
}

/* Moves the first reading on by all that was counted between two others. */
static void leave_out(struct counters *first, const struct counters *from,
                      const struct counters *to)
{
#define SKIP(member) (first->member += to->member - from->member)
    SKIP(at_ns), SKIP(cpu_s), SKIP(storage.read), SKIP(storage.written);
    SKIP(ticks.idle), SKIP(ticks.all), SKIP(periods.all), SKIP(periods.throttled);
    for (size_t i = 0; i < first->drives.count; i++) {
        SKIP(drives.items[i].reads), SKIP(drives.items[i].writes);
        SKIP(drives.items[i].op_ms), SKIP(drives.items[i].busy_ms);
        SKIP(drives.items[i].read_bytes), SKIP(drives.items[i].write_bytes);
    }
    for (size_t i = 0;
         i < MIN(first->limits_used.count, MIN(from->limits_used.count, to->limits_used.count));
         i++)
        SKIP(limits_used.items[i]);
#undef SKIP
    nfs_samples_add(first->nfs, from->nfs, to->nfs);
}

static struct window window_of(struct sampler *sampler)
{
    HOLD(&sampler->lock);
    return sampler->window;
}

/* The first that has not been left out yet. */
static uint64_t next_halt_ns(const struct sampler *sampler, const struct window *window)
{
    return window->halts_ns > sampler->halts_ns ? window->halted_ns : window->halt_ns;
}

/* When the next reading is due. */
static uint64_t next_edge_ns(const struct sampler *sampler, const struct window *window)
{
    if (!sampler->at_start.at_ns)
        return window->start_ns;
    if (sampler->at_halt.at_ns)
        return window->halts_ns > sampler->halts_ns ? window->resumed_ns : NEVER;
    return sampler->at_end.at_ns ? NEVER : MIN(next_halt_ns(sampler, window), window->end_ns);
}

static void take_reading(struct sampler *sampler, const struct window *window)
{
    struct counters now = read_counters(sampler);
    if (!sampler->at_start.at_ns) {
        sampler->at_start = now;
    } else if (sampler->at_halt.at_ns) {
        leave_out(&sampler->at_start, &sampler->at_halt, &now);
        counters_free(&sampler->at_halt);
        counters_free(&now);
        sampler->halts_ns = window->halts_ns;
    } else {
        if (next_halt_ns(sampler, window) < window->end_ns)
            sampler->at_halt = now;
        else
            sampler->at_end = now;
    }
}

/* Waking late is a pause, unless the time went on waiting for a CPU. The monotonic clock stands
 * still in a suspended machine, so that shows only against the clock of the boot. */
static void sleep_watchfully(struct sampler *sampler, uint64_t until_ns)
{
    const uint64_t due_ns = MAX(until_ns, clock_now_ns());
    const uint64_t suspended_ns = clock_suspended_ns();
    clock_wait_for(&sampler->bell, until_ns);
    const uint64_t now_ns = clock_now_ns();
    const struct window window = window_of(sampler);
    const double slept_ns = (double)clock_suspended_ns() - (double)suspended_ns;
    double late_ns = fmax(0, (double)now_ns - (double)due_ns);
    const double cpu_wait_ns = resources_thread_cpu_wait_ns();
    late_ns = fmax(0, late_ns - fmax(0, cpu_wait_ns - sampler->cpu_wait_ns));
    sampler->cpu_wait_ns = cpu_wait_ns;
    if (late_ns + slept_ns < MIN_PAUSE_NS || now_ns <= window.start_ns)
        return;
    late_ns = fmin(late_ns, (double)(now_ns - window.start_ns));
    const uint64_t stop_ns = MIN(window.end_ns, next_halt_ns(sampler, &window));
    const double after_ns =
        now_ns > stop_ns ? fmin(late_ns, (double)(now_ns - stop_ns)) + fmax(0, slept_ns) : 0;
    sampler->paused_after_ns += after_ns;
    sampler->paused_ns += late_ns + fmax(0, slept_ns) - after_ns;
}

static void *run_sampler(void *argument)
{
    struct sampler *sampler = argument;
    pthread_setname_np(pthread_self(), "aiload-sampler");
    for (;;) {
        const bool stops = sampler->stops;
        const struct window window = window_of(sampler);
        while (clock_now_ns() >= next_edge_ns(sampler, &window))
            take_reading(sampler, &window);
        if (stops)
            return NULL;
        sleep_watchfully(sampler, MIN(clock_now_ns() + BEAT_NS, next_edge_ns(sampler, &window)));
    }
}

struct sampler *sampler_start(struct mounts mounts, struct error *error)
{
    struct sampler *sampler = xcalloc(1, sizeof *sampler);
    *sampler = (struct sampler){.mounts = mounts,
                                .nfs_mounts = nfs_find_counted(mounts),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .window = window_plan(0, 0, 0, 0)};
    sem_init(&sampler->bell, 0, 0);
    const int cause = thread_start(&sampler->thread, run_sampler, sampler);
    if (!cause)
        return sampler;
    fail(error, "cannot start a thread to read the counters: %s; " THREAD_REMEDY, strerror(cause));
    free(sampler->nfs_mounts.items);
    free(sampler);
    return NULL;
}

void sampler_follow(struct sampler *sampler, const struct window *window)
{
    HOLD(&sampler->lock);
    sampler->window = *window;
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
static double drive_bytes_per_s(struct mounts mounts, struct drives drives, bool written)
{
    double sum = drives.count ? 0 : NAN;
    EACH(mount, mounts)
        sum += mount->devices.count ? 0 : NAN;
    EACH(drive, drives)
        sum += written ? drive->write_bytes_per_s : drive->read_bytes_per_s;
    return sum;
}

static double server_bytes(struct mounts mounts, struct nfs_traffics nfs, bool written)
{
    EACH(mount, mounts)
        if (!mount_is_nfs(mount))
            return NAN;
    double bytes = 0;
    EACH(traffic, nfs)
        bytes += written ? traffic->write_bytes : traffic->read_bytes;
    return nfs.count ? bytes : NAN;
}

/* NAN without a limit. */
static double most_used_limit(struct numbers before, struct numbers after)
{
    double seconds = NAN;
    for (size_t i = 0; i < MIN(before.count, after.count); i++)
        seconds = fmax(seconds, after.items[i] - before.items[i]);
    return seconds;
}

struct storage_work sampler_finish(struct sampler *sampler, const struct resources *resources,
                                   struct usage *usage)
{
    join(sampler);
    const struct counters *start = &sampler->at_start;
    const struct counters *end = &sampler->at_end;
    const double seconds = seconds_of(end->at_ns - start->at_ns);
    const struct drives drives = drives_between(start->drives, end->drives, seconds);
    const struct nfs_traffics nfs = nfs_between(start->nfs, end->nfs);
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
        .drive_read_bytes = drive_bytes_per_s(sampler->mounts, drives, false) * seconds,
        .drive_write_bytes = drive_bytes_per_s(sampler->mounts, drives, true) * seconds,
        .server_read_bytes = server_bytes(sampler->mounts, nfs, false),
        .server_write_bytes = server_bytes(sampler->mounts, nfs, true),
        .io_limit_share = most_used_limit(start->limits_used, end->limits_used) / seconds,
        .memory_bytes = resources->memory_bytes};
    return (struct storage_work){drives, nfs};
}

void sampler_free(struct sampler *sampler)
{
    if (!sampler)
        return;
    join(sampler);
    counters_free(&sampler->at_start);
    counters_free(&sampler->at_halt);
    counters_free(&sampler->at_end);
    free(sampler->nfs_mounts.items);
    free(sampler);
}
