#include "engine/store/bucket/populate.h"

#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include "engine/progress/watchdog.h"
#include "engine/store/bucket/diagnosis.h"
#include "engine/store/bucket/listing.h"
#include "engine/store/bucket/removal.h"
#include "engine/store/bucket/task.h"

/* On each thread. A file that goes in parts counts as all that it has under way. */
#define REQUESTS_AT_ONCE 16
#define MAX_THREADS 16
/* Quick enough for a live line. */
#define TICK_NS (200 * NS_PER_MS)

struct file_cursor {
    size_t job; /* its place in the order */
    struct stream_id stream;
    uint32_t file;
};

struct team {
    const struct populate_order *order;
    uint8_t **found; /* for each job, a bit for each file that is there; NULL if all are */
    uint64_t missing_bytes;
    uint64_t started_ns;
    _Atomic uint64_t written_bytes, heard_ns;
    atomic_bool stops;
    sem_t finished;
    pthread_mutex_t lock; /* guards the rest */
    struct file_cursor next;
    bool has_failed;
    struct error *error;
};

struct uploader {
    struct team *team;
    pthread_t thread;
    void *context;
    uint32_t requests;
    struct upload {
        struct exchange exchange;
        struct uploader *uploader; /* NULL while it is free */
        char path[LAYOUT_PATH_SIZE];
    } uploads[REQUESTS_AT_ONCE];
};

static void show_progress(const struct team *team, const char *phase)
{
    const double written = (double)team->written_bytes;
    const double elapsed_s = seconds_of(clock_now_ns() - team->started_ns);
    const double done = written > 0 ? written / (double)team->missing_bytes : 0;
    team->order->observer->progress(&(struct progress){
        team->order->point, phase, done, NAN, done > 0 ? written / elapsed_s : NAN, NAN,
        done > 0 ? elapsed_s * (1 - done) / done : NAN, NULL});
}

static bool find_files(struct team *team, size_t index, struct populate_outcome *outcome)
{
    const struct workload *workload = team->order->workload;
    const struct job_set job = team->order->jobs.items[index];
    const struct object_set *set = job.set->handle;
    uint8_t *found = team->found[index] = xcalloc(divide_up(layout_job_files(workload), 8), 1);
    team->missing_bytes += layout_job_bytes(workload);
    AUTO(listing) listing =
        listing_of(set->bucket, LIST_OBJECTS, "%s/%s/", set->name, layout_job_folder(job.job).text);
    struct stream_id stream;
    uint32_t file = 0;
    uint64_t seen = 0;
    for (const struct listed *item; (item = listing_next(&listing, team->error));) {
        if (team->order->observer->should_stop())
            return fail_interrupted(team->error);
        if (++seen % 1000 == 0)
            show_progress(team, "checking files");
        if (!keys_locate(set, item->key, &stream, &file))
            continue;
        const uint64_t bit = layout_file_index(workload, stream, file);
        if (item->size_bytes !=
            file_set_size(&workload->components[stream.component].files, file)) {
            outcome->damaged_files++;
        } else if (!(found[bit / 8] >> bit % 8 & 1)) {
            found[bit / 8] |= (uint8_t)(1 << bit % 8);
            team->missing_bytes -= item->size_bytes;
        }
    }
    if (listing.has_failed)
        return diagnosis_fails(team->error, "cannot check the data set at %s", job.set->path);
    return true;
}

static void advance(struct file_cursor *next, const struct workload *workload)
{
    const struct component *component = &workload->components[next->stream.component];
    if (++next->file < component->files.count)
        return;
    next->file = 0;
    if (++next->stream.instance < component_sets(component))
        return;
    next->stream.instance = 0;
    if (++next->stream.component == workload->component_count)
        *next = (struct file_cursor){.job = next->job + 1};
}

static bool take_missing_file(struct team *team, struct file_cursor *taken)
{
    const struct populate_order *order = team->order;
    HOLD(&team->lock);
    while (team->next.job < order->jobs.count) {
        const uint8_t *found = team->found[team->next.job];
        if (!found) {
            team->next.job++;
            continue;
        }
        *taken = team->next;
        taken->stream.job = order->jobs.items[taken->job].job;
        advance(&team->next, order->workload);
        const uint64_t bit = layout_file_index(order->workload, taken->stream, taken->file);
        if (!(found[bit / 8] >> bit % 8 & 1))
            return true;
    }
    return false;
}

static uint32_t requests_of(const struct exchange *exchange)
{
    return exchange->in_parts ? bucket_exchanger.parts_at_once : 1;
}

static void on_request(struct exchange *exchange, const struct request_report *report)
{
    struct team *team = ((struct upload *)exchange->owner)->uploader->team;
    team->written_bytes += report->data_bytes;
    team->heard_ns = report->completed_ns;
}

static void on_end(struct exchange *exchange, const struct error *failure)
{
    struct upload *upload = exchange->owner;
    struct team *team = upload->uploader->team;
    upload->uploader->requests -= requests_of(exchange);
    upload->uploader = NULL;
    HOLD(&team->lock);
    if (!failure || team->has_failed)
        return;
    *team->error = *failure;
    diagnosis_fails(team->error, "cannot write the data set at %s/%s", exchange->set->path,
                    upload->path);
    team->has_failed = true;
    team->stops = true;
}

static void start_upload(struct uploader *uploader, struct file_cursor at)
{
    const struct populate_order *order = uploader->team->order;
    const struct file_set *files = &order->workload->components[at.stream.component].files;
    const uint64_t size_bytes = file_set_size(files, at.file);
    struct upload *upload = uploader->uploads;
    while (upload->uploader)
        upload++;
    upload->uploader = uploader;
    layout_file_path(order->workload, at.stream, at.file, upload->path);
    upload->exchange = (struct exchange){
        .action = IO_WRITE,
        .set = order->jobs.items[at.job].set,
        .path = upload->path,
        .place = {layout_file_identity(at.stream, at.file), 0, files->compress_percent},
        .size_bytes = size_bytes,
        .in_parts = size_bytes > LARGEST_WHOLE_UPLOAD_BYTES,
        .owner = upload,
        .on_request = on_request,
        .on_end = on_end};
    uploader->requests += requests_of(&upload->exchange);
    bucket_exchanger.start(uploader->context, &upload->exchange);
}

static void *run_uploader(void *argument)
{
    struct uploader *uploader = argument;
    struct team *team = uploader->team;
    while (!team->stops) {
        for (struct file_cursor at;
             uploader->requests < REQUESTS_AT_ONCE && take_missing_file(team, &at);)
            start_upload(uploader, at);
        if (!uploader->requests)
            break;
        bucket_exchanger.attend(uploader->context, clock_now_ns() + TICK_NS);
    }
    bucket_exchanger.close(uploader->context);
    sem_post(&team->finished);
    return NULL;
}

/* Returns 0 or an errno value. */
static int start_uploader(struct uploader *uploader, struct team *team)
{
    uploader->team = team;
    uploader->context = bucket_exchanger.open();
    if (!uploader->context)
        return errno;
    const int cause = thread_start(&uploader->thread, run_uploader, uploader);
    if (cause)
        bucket_exchanger.close(uploader->context);
    return cause;
}

static void watch(struct team *team, uint32_t running)
{
    const struct populate_order *order = team->order;
    AUTO_FREE char *what = xasprintf("populating %s", order->jobs.items[0].set->path);
    struct watchdog watchdog = {0};
    for (uint64_t tick_ns = clock_now_ns() + TICK_NS; running;) {
        if (clock_wait_for(&team->finished, tick_ns)) {
            running--;
            continue;
        }
        tick_ns = clock_now_ns() + TICK_NS;
        show_progress(team, "populating");
        /* Many large uploads can share a slow link, and then none ends for a long time. */
        watchdog_check(&watchdog, order->observer, what, WAIT_MAY_BE_LONG, team->heard_ns);
        if (!team->stops && (order->observer->should_stop() || order->failed_elsewhere()))
            team->stops = true;
    }
}

static bool upload_missing(struct team *team)
{
    const struct populate_order *order = team->order;
    const uint32_t wanted = MIN(order->threads, (uint32_t)MAX_THREADS);
    AUTO_FREE struct uploader *uploaders = xcalloc(wanted, sizeof *uploaders);
    team->heard_ns = team->started_ns = clock_now_ns();
    show_progress(team, "populating");
    uint32_t count = 0;
    int cause = 0;
    while (count < wanted && !(cause = start_uploader(&uploaders[count], team)))
        count++;
    if (count == 0)
        return fail(team->error, "cannot start a thread for the data set: %s; " THREAD_REMEDY,
                    strerror(cause));
    watch(team, count);
    for (uint32_t i = 0; i < count; i++)
        pthread_join(uploaders[i].thread, NULL);

    /* The parts of uploads that were cut off take space, and cost money. */
    for (size_t i = 0; i < order->jobs.count && i <= team->next.job; i++)
        if (team->found[i])
            removal_tidy(order->jobs.items[i].set->handle, order->jobs.items[i].job,
                         order->observer);
    if (!team->has_failed && order->observer->should_stop())
        return fail_interrupted(team->error);
    return !team->has_failed;
}

/* A read of an object that is gone or has another size fails by itself, so there is nothing for an
 * audit to find, and a job that was checked once is not listed again. */
bool bucket_populate(const struct populate_order *order, struct populate_outcome *outcome,
                     struct error *error)
{
    *outcome = (struct populate_outcome){0};
    if (order->only_audits)
        return true;
    const uint64_t started_ns = clock_now_ns();
    struct team team = {.order = order,
                        .found = xcalloc(order->jobs.count, sizeof *team.found),
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .error = error};
    sem_init(&team.finished, 0, 0);
    bool good = true;
    for (size_t i = 0; good && i < order->jobs.count; i++)
        if (!footprints_of(order->footprints, order->jobs.items[i].job))
            good = find_files(&team, i, outcome);
    if (good && team.missing_bytes)
        good = upload_missing(&team);
    for (size_t i = 0; i < order->jobs.count; i++)
        free(team.found[i]);
    free(team.found);
    outcome->written_bytes = team.written_bytes;
    outcome->seconds = seconds_of(clock_now_ns() - started_ns);
    return good;
}
