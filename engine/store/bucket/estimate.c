#include "engine/store/bucket/estimate.h"

#include "engine/store/bucket/populate.h"
#include "engine/store/bucket/task.h"
#include "workloads/load_kind.h"

#define KEYS_PER_PAGE 1000
/* The note of an upload, its start and its completion. */
#define PUTS_AROUND_PARTS 3
/* A task reads as fast as it can, which is taken to be this. */
#define TASK_BYTES_PER_S 1e9
/* Enough to average over the sizes of a set's files. */
#define MAX_SAMPLED_FILES 1000

struct estimate {
    double of_kind[REQUEST_KIND_COUNT];
};

static void add_uploads(struct estimate *sum, double count, uint64_t size_bytes, bool in_parts)
{
    const double parts = (double)divide_up(size_bytes, task_upload_part_bytes(size_bytes));
    sum->of_kind[REQUEST_PUT] += count * (in_parts ? parts + PUTS_AROUND_PARTS : 1);
    sum->of_kind[REQUEST_DELETE] += in_parts ? count : 0;
}

static void add_populating(struct estimate *sum, const struct component *component, double jobs)
{
    const struct file_set *files = &component->files;
    const uint32_t sampled = MIN(files->count, (uint32_t)MAX_SAMPLED_FILES);
    for (uint32_t i = 0; i < sampled; i++)
        add_uploads(sum, jobs * component_sets(component) * files->count / sampled,
                    file_set_size(files, i), file_set_size(files, i) > LARGEST_WHOLE_UPLOAD_BYTES);
}

static double gets_of_a_file(const struct file_set *files)
{
    const uint32_t sampled = MIN(files->count, (uint32_t)MAX_SAMPLED_FILES);
    double gets = 0;
    for (uint32_t i = 0; i < sampled; i++)
        gets += (double)divide_up(file_set_size(files, i), PART_BYTES);
    return gets / sampled;
}

/* Scratch files come and go in equal numbers, since chores make up any difference. */
static void add_paced_ops(struct estimate *sum, const struct component *component, double ops)
{
    const struct file_set *files = &component->files;
    double creates = 0;
    double unlinks = 0;
    EACH_OP(op, component) {
        const double count = ops * op->cards / component->deck_size;
        const enum io_call call = op_kinds[op->kind].call;
        if (call == IO_READ)
            sum->of_kind[REQUEST_GET] +=
                count * (op->kind == OP_READ_FILE ? gets_of_a_file(files) : 1);
        else if (call == IO_LIST)
            sum->of_kind[REQUEST_LIST] +=
                count * (double)divide_up(MIN(files->per_directory, files->count), KEYS_PER_PAGE);
        else if (call == IO_WRITE)
            creates += count;
        else if (call == IO_UNLINK)
            unlinks += count;
        else
            sum->of_kind[REQUEST_HEAD] += count;
    }
    sum->of_kind[REQUEST_PUT] += fmax(creates, unlinks);
    sum->of_kind[REQUEST_DELETE] += fmax(creates, unlinks);
}

struct requests estimate_requests(const struct usage_forecast *forecast)
{
    const struct workload *workload = forecast->workload;
    const struct demands demands = workload_demands(workload);
    const double job_seconds =
        forecast->jobs * seconds_of(forecast->warmup_ns + forecast->runtime_ns);
    struct estimate sum = {0};
    EACH_COMPONENT(component, workload) {
        const struct file_set *files = &component->files;
        add_populating(&sum, component, forecast->missing_jobs);
        if (demands.min_job_read_bytes)
            sum.of_kind[REQUEST_GET] += fmax(seconds_of(forecast->runtime_ns) * TASK_BYTES_PER_S,
                                             (double)demands.min_job_read_bytes * forecast->jobs) /
                                        PART_BYTES;
        else if (component->reads_whole_files)
            sum.of_kind[REQUEST_GET] += job_seconds * demands.unpaced_bytes_per_s /
                                        file_set_mean_bytes(files) * gets_of_a_file(files);
        else
            add_paced_ops(&sum, component, job_seconds * component_ops_per_s(component));
    }
    if (demands.side.bytes) {
        const uint64_t shard_bytes = divide_up(demands.side.bytes, forecast->jobs);
        const double shards =
            (double)side_files_writes(demands.side, forecast->runtime_ns) * forecast->jobs;
        const double shards_read = demands.side.every_ns ? forecast->jobs : shards;
        add_uploads(&sum, shards, shard_bytes, true);
        sum.of_kind[REQUEST_DELETE] += shards;
        sum.of_kind[REQUEST_GET] += shards_read * (double)divide_up(shard_bytes, PART_BYTES);
    }
    struct requests requests = {0};
    for (enum request_kind kind = 0; kind < REQUEST_KIND_COUNT; kind++)
        requests.of_kind[kind] = (uint64_t)round(sum.of_kind[kind]);
    return requests;
}
