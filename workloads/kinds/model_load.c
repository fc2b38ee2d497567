/* <model-load>: each server reads the shards of a model of its own, from a cold cache. */
#include "workloads/kinds/model_load.h"

#include "config/base/json.h"
#include "workloads/layout.h"
#include "workloads/load_kind.h"
#include "workloads/models/models.h"

#define USUAL_SHARD_BYTES (5 * GIB)
#define USUAL_TRANSFER_BYTES (2 * MIB)
#define USUAL_RUNTIME_NS (60 * NS_PER_S)
#define USUAL_SEARCH_BOUND_NS (60 * NS_PER_S)
#define MAX_SHARDS 100000

enum method { METHOD_READ, METHOD_MMAP };
static const char *const method_names[] = {"read", "mmap", NULL};

/* The shards are equal, and of whole blocks. A load leaves out what that adds to the last. */
static bool lay_out_shards(struct workload *workload, struct error *error)
{
    const struct model_loading *model = &workload->model_load;
    struct component *shards = &workload->components[0];
    const uint64_t count = divide_up(model->size_bytes, model->shard_bytes);
    if (count > MAX_SHARDS)
        return refuse(error, "too-large",
                      "%s in shards of %s would be more than the limit of %d files; give a larger "
                      "shard in the workload",
                      format_size((double)model->size_bytes).text,
                      format_size((double)model->shard_bytes).text, MAX_SHARDS);
    const uint64_t bytes = divide_up(model->size_bytes, count * BLOCK_BYTES) * BLOCK_BYTES;
    shards->files = (struct file_set){.count = (uint32_t)divide_up(model->size_bytes, bytes),
                                      .per_directory = MAX_SHARDS,
                                      .min_bytes = bytes,
                                      .max_bytes = bytes,
                                      .step_bytes = BLOCK_BYTES,
                                      .sharing = SHARED_BY_COMPONENT};
    shards->instances = model->of_files.readers;
    shards->ops[0] = (struct op_spec){model->maps ? OP_MMAP_READ : OP_READ, SYNC_NEVER,
                                      model->of_files.transfer_bytes, 1};
    workload->full_bytes = layout_job_bytes(workload);
    workload->least_bytes = MAX(workload->least_bytes, MIN_TASK_BYTES);
    return true;
}

static bool read_pattern(const struct element *at, const char *readers, const char *transfer,
                         struct read_pattern *pattern)
{
    uint64_t bytes = pattern->transfer_bytes;
    if (!read_count(at, readers, 1, MAX_READERS, &pattern->readers) ||
        !read_size(at, transfer, BLOCK_BYTES, MAX_TRANSFER_BYTES, &bytes))
        return false;
    pattern->transfer_bytes = (uint32_t)bytes;
    return true;
}

static bool read_model_load(const struct element *at, struct workload *workload,
                            struct component *shards)
{
    struct model_loading *model = &workload->model_load;
    *model = (struct model_loading){.shard_bytes = USUAL_SHARD_BYTES,
                                    .of_files = {1, USUAL_TRANSFER_BYTES}};
    unsigned method = METHOD_READ;
    AUTO_FREE char *size = xml_attribute(at->node, "size");
    if (!element_stands_alone(at))
        return false;
    if (!model_parse_size(size, MODEL_WEIGHTS, &model->size_bytes, at->error))
        return element_locate(at, "size");
    if (!read_size(at, "shard", BLOCK_BYTES, MAX_FILE_BYTES, &model->shard_bytes) ||
        !read_choice(at, "method", CHOICES(method_names), &method) ||
        !read_pattern(at, "readers", "transfer", &model->of_files))
        return false;
    model->maps = method == METHOD_MMAP;
    model->of_objects = model->of_files;
    if (!read_pattern(at, "bucket-readers", "bucket-transfer", &model->of_objects))
        return false;
    shards->op_count = shards->deck_size = 1;
    shards->reads_whole_files = shards->only_counts = shards->is_always_cold = true;
    if (!*workload->metric)
        text_copy(workload->metric, NAME_SIZE, "Servers");
    return lay_out_shards(workload, at->error) || element_locate(at, "");
}

static bool apply_options(struct workload *workload, const struct load_options *options,
                          struct error *error)
{
    struct model_loading *model = &workload->model_load;
    if (!workload->has[LOAD_MODEL_LOAD] && options->max_load_time_ns)
        return refuse(error, "no-effect",
                      "--max-load-time (MAX_LOAD_TIME) has no effect on %s; give --workload "
                      "LOAD_MMAP or LOAD_STREAM",
                      workload->name);
    if (!workload->has[LOAD_MODEL_LOAD])
        return true;
    if (options->model &&
        !model_parse_size(options->model, MODEL_WEIGHTS, &model->size_bytes, error))
        return fail_at(error, "--model");
    if (options->readers)
        model->of_files.readers = model->of_objects.readers = (uint32_t)options->readers;
    model->within_ns = options->max_load_time_ns;
    if (!model->within_ns && options->is_for_search)
        model->within_ns = USUAL_SEARCH_BOUND_NS;
    return lay_out_shards(workload, error);
}

static bool resize(struct workload *workload, uint64_t bytes, struct error *error)
{
    return lay_out_shards(workload, error) && layout_resize(workload, bytes, error);
}

uint64_t model_load_measured_bytes(const struct workload *workload)
{
    return MIN(workload->model_load.size_bytes, layout_job_bytes(workload));
}

static void add_demands(const struct workload *workload, struct demands *demands)
{
    const struct model_loading *model = &workload->model_load;
    demands->dedicated_streams = MAX(model->of_files.readers, model->of_objects.readers);
    demands->is_a_task = demands->sizes_its_set = true;
    demands->prefers_buffered = demands->shares_no_ring = demands->stretches_window = true;
    demands->min_job_read_bytes = model_load_measured_bytes(workload);
    demands->usual_runtime_ns = USUAL_RUNTIME_NS;
    if (model->within_ns)
        demands->unpaced_bytes_per_s = (double)model->size_bytes / seconds_of(model->within_ns);
    if (model->maps)
        demands->why_not_on_bucket = "reads its files through mmap";
}

static void add_to_result(const struct workload *workload, json_object *stored)
{
    const struct model_loading *model = &workload->model_load;
    json_object *object = js_set(stored, "model_load", js_new_object());
    js_set_count(object, "size_bytes", model->size_bytes);
    js_set_count(object, "measured_bytes", model_load_measured_bytes(workload));
    js_set_count(object, "shards", workload->components[0].files.count);
    js_set_text(object, "method", method_names[model->maps ? METHOD_MMAP : METHOD_READ]);
    js_set_count(object, "readers", model->of_files.readers);
    js_set_count(object, "transfer_bytes", model->of_files.transfer_bytes);
    js_set_count(object, "bucket_readers", model->of_objects.readers);
    js_set_count(object, "bucket_transfer_bytes", model->of_objects.transfer_bytes);
    js_set_number(object, "within_s", model->within_ns ? seconds_of(model->within_ns) : NAN);
}

const struct kind_spec model_load_spec = {.element = "model-load",
                                          .is_component = true,
                                          .read = read_model_load,
                                          .apply_options = apply_options,
                                          .add_demands = add_demands,
                                          .resize = resize,
                                          .add_to_result = add_to_result};
