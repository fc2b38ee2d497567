/* What pacing must cost: a workload's system calls with direct I/O, each at its due time, and
 * nothing else. The ops are worked out beforehand, and the data set must exist.
 *   bare WORKLOAD SIZE DIR JOBS SECONDS paced   one thread sleeps until each op is due
 *   bare WORKLOAD SIZE DIR JOBS SECONDS apart   a thread for each stream, so that none holds up
 *                                               another
 * SIZE is that of --dataset-per-job in MiB, or 0. It writes over the set's files with their own
 * kind of data, and prints its rate and CPU as JSON. */
#include <fcntl.h>
#include <sys/stat.h>

#include "config/base/files.h"
#include "engine/io/buffer.h"
#include "engine/io/clock.h"
#include "engine/io/request.h"
#include "engine/io/thread.h"
#include "engine/load/pacer.h"
#include "engine/load/queue.h"
#include "engine/store/mount/dataset.h"
#include "workloads/loader.h"
#include "workloads/payload.h"
#include "workloads/sequence.h"

struct step {
    uint64_t due_ns, offset_bytes, identity;
    uint32_t size_bytes, stream;
    uint8_t kind;
    bool syncs, closes;
    char path[45];
};

struct source {
    struct stream_id id;
    struct op_sequence sequence;
    struct pacer pacer;
    uint64_t slot;
};

struct loop {
    pthread_t thread;
    const struct workload *workload;
    int dir_fd;
    uint64_t length_ns;
    DECLARE_LIST(steps, struct step) steps;
    int *fds;
    struct buffer buffer;
};

static struct step step_of(const struct workload *workload, struct source *source)
{
    const struct op op = sequence_next(&source->sequence);
    struct step step = {pacer_due_ns(&source->pacer, source->slot++),
                        op.offset_bytes,
                        layout_file_identity(source->id, op.file),
                        (uint32_t)op.size_bytes,
                        .kind = (uint8_t)op.kind,
                        op.syncs,
                        op.closes};
    char path[LAYOUT_PATH_SIZE];
    layout_file_path(workload, source->id, op.file, path);
    text_copy(step.path, sizeof step.path, path);
    return step;
}

/* Takes every `stride`-th stream from `first`. */
static void plan_steps(struct loop *loop, uint32_t first, uint32_t stride, uint32_t jobs)
{
    const struct workload *workload = loop->workload;
    const size_t most = (size_t)workload_streams(workload) * jobs;
    AUTO_FREE struct source *sources = xcalloc(most, sizeof *sources);
    AUTO(queue) queue = queue_new((uint32_t)most);
    uint32_t count = 0;
    uint32_t number = 0;
    for (uint16_t c = 0; c < workload->component_count; c++) {
        for (uint32_t job = 0; job < jobs; job++) {
            for (uint16_t i = 0; i < workload->components[c].instances; i++) {
                if (number++ % stride != first)
                    continue;
                struct source *source = &sources[count];
                source->id = (struct stream_id){job, c, i};
                source->pacer = pacer_new(workload, source->id, 0);
                sequence_start(&source->sequence, workload, source->id, clock_now_ns(), 0);
                queue_push(&queue, count++, source->pacer.origin_ns, c);
            }
        }
    }
    loop->fds = memset(xcalloc(most, sizeof(int)), -1, most * sizeof(int));
    while (queue_first_ns(&queue) < loop->length_ns) {
        const uint32_t stream = queue_pop(&queue);
        struct source *source = &sources[stream];
        struct step *step = APPEND(loop->steps);
        *step = step_of(workload, source);
        step->stream = stream;
        queue_push(&queue, stream, pacer_due_ns(&source->pacer, source->slot),
                   source->id.component);
    }
}

static bool transfer(struct loop *loop, const struct step *step)
{
    int *fd = &loop->fds[step->stream];
    const bool writes = op_writes(step->kind);
    if (*fd < 0)
        *fd = io_open_beneath(loop->dir_fd, step->path, (writes ? O_WRONLY : O_RDONLY) | O_DIRECT);
    const off_t offset = (off_t)step->offset_bytes;
    const ssize_t moved = writes ? pwrite(*fd, loop->buffer.data, step->size_bytes, offset)
                                 : pread(*fd, loop->buffer.data, step->size_bytes, offset);
    if (step->syncs)
        fsync(*fd);
    if (step->closes) {
        close(*fd);
        *fd = -1;
    }
    return moved >= 0;
}

static bool perform(struct loop *loop, const struct step *step)
{
    struct stat status;
    if (step->kind == OP_STAT)
        return fstatat(loop->dir_fd, step->path, &status, AT_SYMLINK_NOFOLLOW) == 0;
    return step->kind == OP_ACCESS ? faccessat(loop->dir_fd, step->path, R_OK, 0) == 0
                                   : transfer(loop, step);
}

static void *run_loop(void *argument)
{
    struct loop *loop = argument;
    struct payload_source payload = payload_source_new();
    clock_sharpen_timers();
    const uint64_t began_ns = clock_now_ns();
    EACH(step, loop->steps) {
        clock_sleep_until(began_ns + step->due_ns);
        if (op_writes(step->kind))
            payload_fill(&payload, (struct payload_place){step->identity, step->offset_bytes, 0},
                         loop->buffer.data, step->size_bytes);
        clock_now_ns();
        if (!perform(loop, step)) {
            perror(step->path);
            exit(1);
        }
        clock_now_ns();
    }
    return NULL;
}

static void run_loops(struct loop pattern, uint32_t jobs, bool is_apart)
{
    const uint32_t count = is_apart ? workload_streams(pattern.workload) * jobs : 1;
    const size_t buffer_bytes = workload_largest_transfer(pattern.workload);
    struct loop *loops = xcalloc(count, sizeof *loops);
    for (uint32_t i = 0; i < count; i++) {
        loops[i] = pattern;
        plan_steps(&loops[i], i, count, jobs);
        buffer_create(&loops[i].buffer, buffer_bytes, true);
        buffer_prepare(&loops[i].buffer, buffer_bytes);
    }
    const double before_s = clock_process_cpu_s();
    for (uint32_t i = 0; i < count; i++)
        thread_start(&loops[i].thread, run_loop, &loops[i]);
    double ops = 0;
    for (uint32_t i = 0; i < count; i++) {
        pthread_join(loops[i].thread, NULL);
        ops += (double)loops[i].steps.count;
    }
    printf("{\"ops_per_s\": %.0f, \"cpu_us\": %.4f}\n", ops / seconds_of(pattern.length_ns),
           1e6 * (clock_process_cpu_s() - before_s) / ops);
    exit(0);
}

int main(int argc, char **argv)
{
    static struct workload workload;
    struct dataset set;
    struct error error = {.message = "usage: bare WORKLOAD SIZE DIR JOBS SECONDS paced|apart"};
    const uint64_t size_bytes = argc == 7 ? strtoull(argv[2], NULL, 10) * MIB : 0;
    if (argc == 7 && workload_load(&workload, argv[1], &error) &&
        (!size_bytes || layout_resize(&workload, size_bytes, &error)) &&
        dataset_find(&set, argv[3], &workload, &error))
        run_loops((struct loop){.workload = &workload,
                                dataset_fd(&set),

                                strtoull(argv[5], NULL, 10) * NS_PER_S},
                  (uint32_t)strtoul(argv[4], NULL, 10), text_equal(argv[6], "apart"));
    fprintf(stderr, "%s\n", error.message);
    return 2;
}
