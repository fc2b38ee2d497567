#include "engine/precondition/overwrite.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

#include "engine/io/buffer.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include "engine/progress/watchdog.h"
#include "workloads/payload.h"

#define TICK_NS (200 * NS_PER_MS)
#define SAVE_EVERY_NS (10 * NS_PER_S)

struct overwriter {
    const struct overwrite_order *order;
    atomic_bool *is_called_off;
    sem_t *finished;
    pthread_t thread;
    uint32_t job;
    struct buffer buffer;
    _Atomic uint64_t position_bytes;
    _Atomic uint64_t write_began_ns; /* NEVER once it has ended */

    /* The main thread reads these two only after the thread has ended. */
    int cause;
    char path[LAYOUT_PATH_SIZE];
};
DECLARE_LIST(overwriters, struct overwriter);

static void *run_overwriter(void *argument)
{
    struct overwriter *own = argument;
    const struct overwrite_order *order = own->order;
    const struct plan *plan = order->testbed->plan;
    const struct file_set *files = &plan->workload.components[0].files;
    const struct stream_id stream = {.job = own->job};
    struct payload_source payload = payload_source_new();
    struct io_times times = {.now_ns = clock_now_ns};
    _Atomic enum io_call call = IO_OPEN;
    int fd = -1;
    struct io_request request = {.action = IO_WRITE,
                                 .set = order->testbed->sets,
                                 .path = own->path,
                                 .fd = &fd,
                                 .open_flags = O_WRONLY | order->testbed->sets->open_flags,
                                 .buffer = own->buffer.data,
                                 .size_bytes = order->write_bytes,
                                 .call = &call,
                                 .times = &times};

    while (own->position_bytes < order->to_bytes && !*own->is_called_off) {
        const uint32_t file = (uint32_t)(own->position_bytes / files->max_bytes % files->count);
        request.offset_bytes = own->position_bytes % files->max_bytes;
        request.closes = request.offset_bytes + request.size_bytes == files->max_bytes;
        layout_file_path(&plan->workload, stream, file, own->path);
        const struct payload_place place = {.file_identity = layout_file_identity(stream, file),
                                            .offset_bytes = request.offset_bytes};
        payload_fill(&payload, place, request.buffer, request.size_bytes);
        own->write_began_ns = clock_now_ns();
        own->cause = plan->path_choice.backend->perform(NULL, &request);
        if (own->cause)
            *own->is_called_off = true;
        else
            own->position_bytes += request.size_bytes;
    }
    close_indirect(&fd);
    own->write_began_ns = NEVER;
    sem_post(own->finished);
    return NULL;
}

static uint64_t lowest_position(struct overwriters team)
{
    uint64_t lowest = UINT64_MAX;
    EACH(writer, team)
        lowest = MIN(lowest, (uint64_t)writer->position_bytes);
    return lowest;
}

static void show_progress(const struct overwrite_order *order, struct overwriters team,
                          uint64_t started_ns, struct watchdog *watchdog)
{
    double position_bytes = 0;
    uint64_t oldest_ns = NEVER;
    EACH(writer, team) {
        position_bytes += (double)writer->position_bytes;
        oldest_ns = MIN(oldest_ns, (uint64_t)writer->write_began_ns);
    }
    const double end_bytes = (double)order->to_bytes * order->jobs;
    const double bytes_per_s = (position_bytes - (double)order->from_bytes * order->jobs) /
                               seconds_of(clock_now_ns() - started_ns);
    const struct observer *observer = order->testbed->observer;
    observer->progress(&(struct progress){
        .point = order->title,
        .phase = "overwriting",
        .fraction_done = position_bytes / end_bytes,
        .ops_per_s = NAN,
        .bytes_per_s = bytes_per_s,
        .latency_ms = NAN,
        .seconds_left = bytes_per_s > 0
                            ? (end_bytes - position_bytes) / bytes_per_s + order->seconds_after
                            : NAN});
    AUTO_FREE char *what = xasprintf("a write in %s", order->testbed->sets->path);
    if (oldest_ns != NEVER)
        watchdog_check(watchdog, observer, what, WAIT_BRIEF, oldest_ns);
}

/* Returns once the first `running` threads have ended. */
static bool watch(const struct overwrite_order *order, struct overwriters team, size_t running,
                  struct error *error)
{
    const uint64_t started_ns = clock_now_ns();
    uint64_t saved_ns = started_ns;
    struct watchdog watchdog = {0};
    bool good = true;
    while (running > 0) {
        if (clock_wait_for(team.items->finished, clock_now_ns() + TICK_NS)) {
            running--;
            continue;
        }
        show_progress(order, team, started_ns, &watchdog);
        if (good && order->testbed->observer->should_stop())
            good = fail_interrupted(error);
        if (good && clock_now_ns() > saved_ns + SAVE_EVERY_NS) {
            saved_ns = clock_now_ns();
            good = order->save_position(order->context, lowest_position(team), error);
        }
        if (!good)
            *team.items->is_called_off = true;
    }
    return good;
}

static int start_overwriter(struct overwriter *writer)
{
    if (!buffer_create(&writer->buffer, writer->order->write_bytes, true))
        return ENOMEM;
    const int cause = thread_start(&writer->thread, run_overwriter, writer);
    if (cause)
        buffer_destroy(&writer->buffer);
    return cause;
}

bool overwrite(const struct overwrite_order *order, struct error *error)
{
    atomic_bool is_called_off = false;
    sem_t finished;
    sem_init(&finished, 0, 0);
    AUTO_FREE struct overwriters team = {0};
    for (uint32_t job = 0; job < order->jobs; job++)
        *APPEND(team) = (struct overwriter){.order = order,
                                            .is_called_off = &is_called_off,
                                            .finished = &finished,
                                            .job = job,
                                            .position_bytes = order->from_bytes,
                                            .write_began_ns = NEVER};
    size_t running = 0;
    int cause = 0;
    while (running < team.count && (cause = start_overwriter(&team.items[running])) == 0)
        running++;
    if (cause)
        is_called_off = true;

    bool good = watch(order, team, running, error);
    if (cause)
        good = fail(error, "cannot start a thread to overwrite the files: %s; " THREAD_REMEDY,
                    strerror(cause));
    for (struct overwriter *writer = team.items; writer < team.items + running; writer++) {
        pthread_join(writer->thread, NULL);
        buffer_destroy(&writer->buffer);
        if (writer->cause && good)
            good = fail(error, "cannot overwrite %s/%s: %s", order->testbed->sets->path,
                        writer->path, io_error_text(writer->cause));
    }
    const bool saved =
        order->save_position(order->context, lowest_position(team), good ? error : IGNORED);
    return good && saved;
}
