#include "engine/store/mount/populate.h"

#include "config/base/files.h"
#include "engine/io/clock.h"
#include "engine/io/thread.h"
#include "engine/progress/watchdog.h"
#include "engine/store/mount/data_root.h"
#include "engine/store/mount/datafile.h"

/* A batch's ledger entries fill one block, and its bytes are few enough that threads end together.
 */
#define MAX_BATCH_FILES 256
#define BATCH_BYTES (16 * MIB)
/* Quick enough for a live line. */
#define TICK_NS (200 * NS_PER_MS)

/* Neighbouring files of one directory. */
struct batch {
    const struct job_set *site;
    struct stream_id stream;
    uint32_t first, count;
    uint64_t ledger_index;
};

struct team {
    const struct populate_order *order;
    pthread_mutex_t lock; /* guards all below, and each populator's path */
    sem_t finished;
    struct batch next;
    uint64_t handled_files;
    struct populate_outcome *outcome;
    bool failed;
    struct error *error;
};

struct populator {
    struct team *team;
    pthread_t thread;
    struct writer writer;
    const struct dataset *set; /* NULL while idle */
    char path[LAYOUT_PATH_SIZE];
};

static void advance(struct batch *next, const struct workload *workload, uint32_t files)
{
    const struct component *component = &workload->components[next->stream.component];
    next->first += files;
    next->ledger_index += files;
    if (next->first < component->files.count)
        return;
    next->first = 0;
    if (++next->stream.instance < component_sets(component))
        return;
    next->stream.instance = 0;
    if (++next->stream.component == workload->component_count)
        *next = (struct batch){.site = next->site + 1};
}

static bool is_wanted(const struct team *team, const struct batch *batch, uint32_t index)
{
    return footprint_covers(footprints_of(team->order->footprints, batch->stream.job),
                            batch->ledger_index + index);
}

static bool take_batch(struct team *team, struct batch *batch)
{
    const struct populate_order *order = team->order;
    HOLD(&team->lock);
    while (!team->failed && team->next.site < order->jobs.items + order->jobs.count) {
        *batch = team->next;
        batch->stream.job = batch->site->job;
        const struct file_set *files = &order->workload->components[batch->stream.component].files;
        const uint32_t left = MIN(files->count - batch->first,
                                  files->per_directory - batch->first % files->per_directory);
        batch->count =
            (uint32_t)MIN(MIN(left, MAX_BATCH_FILES), divide_up(BATCH_BYTES, files->max_bytes));
        advance(&team->next, order->workload, batch->count);
        uint32_t wanted = 0;
        for (uint32_t i = 0; i < batch->count; i++)
            wanted += is_wanted(team, batch, i);
        team->handled_files += batch->count - wanted;
        if (wanted)
            return true;
    }
    return false;
}

static void show_path(struct populator *populator, const struct dataset *set, const char *path)
{
    HOLD(&populator->team->lock);
    populator->set = set;
    text_copy(populator->path, sizeof populator->path, path);
    atomic_store(&populator->writer.last_step_ns, clock_now_ns());
}

/* Opens or makes the first `depth` folders of the file's path, one at a time. */
static int open_folders(struct populator *populator, const struct batch *batch, int depth)
{
    char path[LAYOUT_PATH_SIZE];
    layout_file_path(populator->team->order->workload, batch->stream, batch->first, path);
    int fd = dataset_fd(batch->site->set);
    char *name = path;
    for (int level = 0; level < depth && fd >= 0; level++) {
        char *slash = strchrnul(name, '/');
        *slash = 0;
        show_path(populator, batch->site->set, path);
        const int parent_fd = fd;
        fd = data_root_open_folder(parent_fd, name, !populator->team->order->only_audits);
        if (level > 0)
            close_indirect(&parent_fd);
        *slash = '/';
        name = slash + 1;
    }
    return fd;
}

static void count_file(const struct populator *populator, bool damaged, uint64_t damage_utc_ns)
{
    struct team *team = populator->team;
    HOLD(&team->lock);
    team->handled_files++;
    team->outcome->last_damage_utc_ns = MAX(team->outcome->last_damage_utc_ns, damage_utc_ns);
    if (damaged && team->outcome->damaged_files++ == 0)
        snprintf(team->outcome->first_damaged, sizeof team->outcome->first_damaged, "%s/%s",
                 populator->set->path, populator->path);
}

/* When a missing file went, at the latest: the last change to the nearest folder that is left. */
static uint64_t removal_ns(struct populator *populator, const struct batch *batch)
{
    for (int depth = 3; depth > 0; depth--) {
        AUTO_CLOSE const int fd = open_folders(populator, batch, depth);
        if (fd >= 0)
            return datafile_changed_ns(fd, ".");
    }
    return datafile_changed_ns(dataset_fd(batch->site->set), ".");
}

/* In an audit, `dir_fd` is negative if the file's folder has gone. */
static int handle_file(struct populator *populator, const struct batch *batch, int dir_fd,
                       uint32_t index, struct ledger_entry *entry)
{
    const struct populate_order *order = populator->team->order;
    const struct component *component = &order->workload->components[batch->stream.component];
    char path[LAYOUT_PATH_SIZE];
    layout_file_path(order->workload, batch->stream, index, path);
    show_path(populator, batch->site->set, path);
    const struct datafile file = {
        dir_fd,
        strrchr(path, '/') + 1,
        file_set_size(&component->files, index),
        {layout_file_identity(batch->stream, index), 0, component->files.compress_percent},
        entry,
        component_calls(component, IO_WRITE)};
    if (order->observer->should_stop())
        return ECANCELED;
    if (order->only_audits) {
        const bool damaged = dir_fd < 0 || datafile_was_damaged(&populator->writer, &file);
        uint64_t changed_ns = damaged ? datafile_changed_ns(dir_fd, file.name) : 0;
        if (changed_ns == UINT64_MAX) {
            changed_ns = removal_ns(populator, batch);
            show_path(populator, batch->site->set, path);
        }
        count_file(populator, damaged, changed_ns);
        return 0;
    }
    const bool was_finished = entry->size_bytes != 0;
    const int cause = datafile_check(&populator->writer, &file);
    count_file(populator, was_finished && entry->size_bytes == 0, 0);
    return cause || entry->size_bytes ? cause : datafile_write(&populator->writer, &file);
}

static int handle_files(struct populator *populator, const struct batch *batch,
                        struct ledger_entry *entries)
{
    AUTO_CLOSE const int dir_fd = open_folders(populator, batch, 3);
    int cause = dir_fd < 0 && !(errno == ENOENT && populator->team->order->only_audits) ? errno : 0;
    for (uint32_t i = 0; !cause && i < batch->count; i++)
        if (is_wanted(populator->team, batch, i))
            cause = handle_file(populator, batch, dir_fd, batch->first + i, &entries[i]);
    return cause;
}

/* Without its ledger every file looks changed, and so is looked into. */
static int audit_batch(struct populator *populator, const struct batch *batch)
{
    const struct populate_order *order = populator->team->order;
    if (!order->audits_all &&
        !component_calls(&order->workload->components[batch->stream.component], IO_READ))
        return 0;
    struct ledger_entry entries[MAX_BATCH_FILES] = {{0}};
    AUTO_CLOSE const int job_fd = open_folders(populator, batch, 1);
    AUTO_CLOSE const int ledger_fd = data_root_open_file(job_fd, LEDGER_FILE, O_RDONLY);
    if (file_read_at(ledger_fd, entries, batch->count * sizeof *entries,
                     batch->ledger_index * sizeof *entries) < 0)
        memset(entries, 0, sizeof entries);
    /* Storage that has failed shows in the point's own errors, which must not be lost over it. */
    return handle_files(populator, batch, entries) == ECANCELED ? ECANCELED : 0;
}

static int ready_batch(struct populator *populator, const struct batch *batch)
{
    AUTO_CLOSE const int job_fd = open_folders(populator, batch, 1);
    if (job_fd < 0)
        return errno;
    const struct label ledger_path =
        label_of("%s/" LEDGER_FILE, layout_job_folder(batch->stream.job).text);
    show_path(populator, batch->site->set, ledger_path.text);
    struct ledger_entry before[MAX_BATCH_FILES] = {{0}};
    struct ledger_entry after[MAX_BATCH_FILES];
    const size_t size = batch->count * sizeof *before;
    const uint64_t offset = batch->ledger_index * sizeof *before;
    const bool read_only = batch->site->set->read_only;
    AUTO_CLOSE const int ledger_fd =
        data_root_open_file(job_fd, LEDGER_FILE, read_only ? O_RDONLY : O_RDWR | O_CREAT);
    if (ledger_fd < 0 || file_read_at(ledger_fd, before, size, offset) < 0)
        return errno;
    memcpy(after, before, size);
    const int cause = handle_files(populator, batch, after);
    if (read_only || memcmp(before, after, size) == 0)
        return cause;
    /* The files that were finished are recorded even if a later one failed. */
    const int ledger_cause = file_write_at(ledger_fd, after, size, offset);
    if (cause || !ledger_cause)
        return cause;
    show_path(populator, batch->site->set, ledger_path.text);
    return ledger_cause;
}

static void report_failure(const struct populator *populator, int cause)
{
    struct team *team = populator->team;
    HOLD(&team->lock);
    if (!team->failed && cause == ECANCELED)
        fail_interrupted(team->error);
    else if (!team->failed)
        fail(team->error, "cannot write the data set at %s/%s: %s", populator->set->path,
             populator->path, data_root_error_text(cause));
    team->failed = true;
}

static void *run_populator(void *argument)
{
    struct populator *populator = argument;

    populator->writer.payload = payload_source_new();
    for (struct batch batch; take_batch(populator->team, &batch);) {
        const int cause = populator->team->order->only_audits ? audit_batch(populator, &batch)
                                                              : ready_batch(populator, &batch);
        if (cause)
            report_failure(populator, cause);
    }
    show_path(populator, NULL, "");
    buffer_destroy(&populator->writer.buffer);
    sem_post(&populator->team->finished);
    return NULL;
}

struct watcher {
    struct team *team;
    struct populator *populators;
    uint32_t count;
    uint64_t started_ns, missing_bytes;
    struct watchdog watchdog;
    bool called_off;
};

static uint64_t written_bytes(const struct watcher *watcher)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < watcher->count; i++)
        bytes += atomic_load(&watcher->populators[i].writer.written_bytes);
    return bytes;
}

static void watch_for_stalls(struct watcher *watcher)
{
    uint64_t since_ns = NEVER;
    AUTO_FREE char *what = NULL;
    enum wait_kind kind = WAIT_BRIEF;
    pthread_mutex_lock(&watcher->team->lock);
    for (struct populator *populator = watcher->populators;
         populator < watcher->populators + watcher->count; populator++) {
        if (!populator->set || atomic_load(&populator->writer.last_step_ns) >= since_ns)
            continue;
        since_ns = atomic_load(&populator->writer.last_step_ns);
        kind = atomic_load(&populator->writer.is_syncing) ? WAIT_MAY_BE_LONG : WAIT_BRIEF;
        free(what);
        what = xasprintf("%s %s/%s", watcher->team->order->only_audits ? "checking" : "populating",
                         populator->set->path, populator->path);
    }
    pthread_mutex_unlock(&watcher->team->lock);
    if (what)
        watchdog_check(&watcher->watchdog, watcher->team->order->observer, what, kind, since_ns);
}

static void show_progress(const struct watcher *watcher)
{
    const struct populate_order *order = watcher->team->order;
    const double elapsed_s = seconds_of(clock_now_ns() - watcher->started_ns);
    const double written = (double)written_bytes(watcher);
    pthread_mutex_lock(&watcher->team->lock);
    double done = (double)watcher->team->handled_files /
                  (double)(layout_job_files(order->workload) * order->jobs.count);
    pthread_mutex_unlock(&watcher->team->lock);
    const bool writing = written > 0 && watcher->missing_bytes > 0;
    if (writing)
        done = fmin(written / (double)watcher->missing_bytes, 1);
    order->observer->progress(
        &(struct progress){order->point, watcher->missing_bytes ? "populating" : "checking files",
                           done, NAN, writing ? written / elapsed_s : NAN, NAN,
                           done > 0 ? elapsed_s * (1 - done) / done : NAN, NULL});
}

static uint64_t missing_bytes(const struct populate_order *order)
{
    const uint64_t all = layout_job_bytes(order->workload);
    uint64_t missing = 0;
    for (const struct job_set *site = order->jobs.items;
         site < order->jobs.items + order->jobs.count; site++) {
        const uint64_t held = footprints_of(order->footprints, site->job)
                                  ? all
                                  : dataset_holdings(site->set, order->workload, site->job).bytes;
        missing += all - MIN(all, held);
    }
    return missing;
}

static void watch(struct watcher *watcher)
{
    for (uint32_t running = watcher->count; running > 0;) {
        if (clock_wait_for(&watcher->team->finished, clock_now_ns() + TICK_NS)) {
            running--;
            continue;
        }
        show_progress(watcher);
        watch_for_stalls(watcher);
        if (!watcher->called_off && watcher->team->order->failed_elsewhere()) {
            pthread_mutex_lock(&watcher->team->lock);
            watcher->team->next.site =
                watcher->team->order->jobs.items + watcher->team->order->jobs.count;
            pthread_mutex_unlock(&watcher->team->lock);
            watcher->called_off = true;
        }
    }
    for (uint32_t i = 0; i < watcher->count; i++)
        pthread_join(watcher->populators[i].thread, NULL);
}

/* New metadata would otherwise be written back in the middle of the point. */
static bool settle(const struct populate_order *order, struct error *error)
{
    observer_phase(order->observer, order->point, PHASE_SYNCING);
    AUTO(strings) synced = {0};
    for (size_t i = 0; i < order->jobs.count; i++) {
        const struct dataset *set = order->jobs.items[i].set;
        if (!strings_contain(&synced, set->path) && syncfs(dataset_fd(set)) < 0)
            return fail(error, "cannot sync %s: %m", set->path);
        strings_add_once(&synced, set->path);
    }
    return true;
}

static int start_populator(struct populator *populator, struct team *team)
{
    *populator = (struct populator){.team = team, .writer.observer = team->order->observer};
    if (!buffer_create(&populator->writer.buffer, POPULATE_CHUNK_BYTES, true))
        return ENOMEM;
    const int cause = thread_start(&populator->thread, run_populator, populator);
    if (cause)
        buffer_destroy(&populator->writer.buffer);
    return cause;
}

bool populate(const struct populate_order *order, struct populate_outcome *outcome,
              struct error *error)
{
    *outcome = (struct populate_outcome){0};
    struct team team = {.order = order,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .next.site = order->jobs.items,
                        .outcome = outcome,
                        .error = error};
    sem_init(&team.finished, 0, 0);
    AUTO_FREE struct populator *populators = xcalloc(order->threads, sizeof *populators);
    struct watcher watcher = {.team = &team,
                              .populators = populators,
                              .missing_bytes = order->only_audits ? 0 : missing_bytes(order),
                              .started_ns = clock_now_ns()};
    if (!order->only_audits)
        order->observer->progress(&(struct progress){
            order->point, watcher.missing_bytes ? "populating" : "checking files", 0, NAN, NAN, NAN,
            NAN, NULL});
    int cause = 0;
    for (; watcher.count < order->threads && !cause; watcher.count += !cause)
        cause = start_populator(&populators[watcher.count], &team);
    if (watcher.count == 0)
        return fail(error, "cannot start a thread for the data set: %s; " THREAD_REMEDY,
                    strerror(cause));
    watch(&watcher);
    outcome->written_bytes = written_bytes(&watcher);
    const bool good = !team.failed && (outcome->written_bytes == 0 || settle(order, error));
    outcome->seconds = seconds_of(clock_now_ns() - watcher.started_ns);
    return good;
}
