/* <checkpoint>: the accelerators halt now and then, while each saves its shard of their state.
 * Without <training>, the ranks only save and restore. */
#include "workloads/kinds/checkpoint.h"
#include "config/base/json.h"
#include "config/limits.h"
#include "workloads/kinds/training.h"
#include "workloads/load_kind.h"
#include "workloads/models/models.h"

/* Far above real use. */
#define MAX_KEPT 1000
#define MAX_REPEATS 1000

/* One for each accelerator of a usual node. */
#define USUAL_RANKS 8
#define MIN_SLICE_NS (10 * NS_PER_S)

static const struct checkpointing usual_checkpoint = {.name = "STATE",
                                                      .every_ns = 1800 * NS_PER_S,
                                                      .transfer_bytes = 4 * MIB,
                                                      .keep = 1,
                                                      .repeats = 10};

/* Each rank gets one small file, on which aiload tries direct I/O and the kernel's counters. The
 * component also counts the rank's writes and reads. */
static void add_ranks(struct workload *workload)
{
    struct checkpointing *checkpoint = &workload->checkpoint;
    struct component *ranks = &workload->components[workload->component_count++];
    *ranks = (struct component){.kind = LOAD_CHECKPOINT,
                                .instances = 1,
                                .files = {.count = 1,
                                          .per_directory = 1,
                                          .min_bytes = BLOCK_BYTES,
                                          .max_bytes = BLOCK_BYTES,
                                          .step_bytes = BLOCK_BYTES},
                                .ops = {{OP_WRITE, SYNC_CLOSE, checkpoint->transfer_bytes, 1},
                                        {OP_READ, SYNC_NEVER, checkpoint->transfer_bytes, 1}},
                                .op_count = 2,
                                .deck_size = 2,
                                .reads_whole_files = true,
                                .only_counts = true};
    text_copy(ranks->name, NAME_SIZE, checkpoint->name);
    checkpoint->every_ns = 0;
    checkpoint->keep = 0;
    checkpoint->max_part_bytes = UINT64_MAX;
    if (!*workload->metric)
        text_copy(workload->metric, NAME_SIZE, "Ranks");
}

static bool read_schedule(const struct element *at, struct workload *workload)
{
    struct checkpointing *checkpoint = &workload->checkpoint;
    if (!checkpoint->is_alone && element_has(at, "repeats"))
        return reject(at, "repeats",
                      "in training, `every` sets the number of checkpoints; remove this attribute");
    if (element_has(at, "every-steps") && (checkpoint->is_alone || element_has(at, "every")))
        return reject(at, "every-steps", "this needs a <training>, and stands in place of `every`");
    if (!checkpoint->is_alone)
        return read_count(at, "every-steps", 1, UINT32_MAX, &checkpoint->every_steps) &&
               read_time(at, "every", MIN_CHECKPOINT_EVERY_NS, MAX_PHASE_SECONDS * NS_PER_S,
                         &checkpoint->every_ns) &&
               read_count(at, "keep", 1, MAX_KEPT, &checkpoint->keep);
    if (element_has(at, "every") || element_has(at, "keep"))
        return reject(at, element_has(at, "every") ? "every" : "keep", NEEDS_TRAINING_ELEMENT);
    add_ranks(workload);
    return read_count(at, "repeats", 1, MAX_REPEATS, &checkpoint->repeats);
}

static bool read_checkpoint(const struct element *at, struct workload *workload,
                            struct component *none)
{
    (void)none;
    struct checkpointing *checkpoint = &workload->checkpoint;
    const bool is_alone = !xml_child(at->node->parent, "training");
    if (is_alone && xml_child(at->node->parent, "component"))
        return reject(at, "", NEEDS_TRAINING_ELEMENT);
    if (workload->has[LOAD_CHECKPOINT])
        return reject(at, "", "a workload has at most one <checkpoint>");
    *checkpoint = usual_checkpoint;
    checkpoint->is_alone = is_alone;
    AUTO_FREE char *size = xml_attribute(at->node, "size");
    uint64_t transfer_bytes = checkpoint->transfer_bytes;
    if (!read_name(at, "name", checkpoint->name))
        return false;
    if (!model_parse_size(size, MODEL_CHECKPOINT, &checkpoint->size_bytes, at->error))
        return element_locate(at, "size");
    if (!read_size(at, "transfer", BLOCK_BYTES, MAX_TRANSFER_BYTES, &transfer_bytes))
        return false;
    checkpoint->transfer_bytes = (uint32_t)transfer_bytes;
    return read_schedule(at, workload);
}

static bool apply_options(struct workload *workload, const struct load_options *options,
                          struct error *error)
{
    const bool takes_model = workload->has[LOAD_TRAINING] || workload->has[LOAD_CHECKPOINT];
    const char *size = text_or(options->checkpoint, takes_model ? options->model : NULL);
    if (options->model && !takes_model && !workload->has[LOAD_MODEL_LOAD] &&
        !workload->has[LOAD_KV_CACHE])
        return refuse(error, "no-effect",
                      "--model (MODEL) has no effect on %s; give a --workload such as LOAD_MMAP, "
                      "KV_LMCACHE or CHECKPOINT",
                      workload->name);
    if (options->checkpoint && options->model && takes_model)
        return refuse(error, "conflicting-options",
                      "--checkpoint and --model both give the size of a checkpoint; give one");
    if (!size && !options->checkpoint_every_ns)
        return true;
    if (!workload->has[LOAD_TRAINING] && options->checkpoint_every_ns)
        return refuse(error, "no-effect", NEEDS_TRAINING_WORKLOAD,
                      "--checkpoint-every (CHECKPOINT_EVERY)", workload->name);
    if (!workload->has[LOAD_TRAINING] && !workload->has[LOAD_CHECKPOINT])
        return refuse(error, "no-effect",
                      "--checkpoint (CHECKPOINT) has no effect on %s; give --workload CHECKPOINT, "
                      "or a training workload such as UNET3D",
                      workload->name);
    if (!workload->has[LOAD_CHECKPOINT]) {
        if (!size)
            return refuse(
                error, "missing-option",
                "--checkpoint-every needs --checkpoint SIZE, since %s has no <checkpoint>",
                workload->name);
        workload->checkpoint = usual_checkpoint;
        workload->has[LOAD_CHECKPOINT] = true;
    }
    if (options->checkpoint_every_ns) {
        workload->checkpoint.every_ns = options->checkpoint_every_ns;
        workload->checkpoint.every_steps = 0;
    }
    if (size && !model_parse_size(size, MODEL_CHECKPOINT, &workload->checkpoint.size_bytes, error))
        return fail_at(error, options->checkpoint ? "--checkpoint" : "--model");
    return true;
}

uint64_t checkpoint_largest_part(const struct checkpointing *checkpoint)
{
    uint64_t bytes = checkpoint->size_bytes;
    while (bytes > checkpoint->max_part_bytes && bytes / 2 >= MIN_TASK_BYTES)
        bytes /= 2;
    return bytes;
}

static uint64_t interval_ns(const struct workload *workload)
{
    const double of_steps_ns =
        (double)workload->checkpoint.every_steps * (double)workload->training.step.compute_ns;
    if (of_steps_ns == 0)
        return workload->checkpoint.every_ns;
    return MAX(MIN_CHECKPOINT_EVERY_NS, (uint64_t)fmin(of_steps_ns, MAX_PHASE_SECONDS * NS_PER_S));
}

/* The oldest checkpoint is removed only once the new one is whole. */
static void add_demands(const struct workload *workload, struct demands *demands)
{
    const struct checkpointing *checkpoint = &workload->checkpoint;
    demands->writes = demands->stretches_window = true;
    demands->side = (struct side_files){.noun = "checkpoints",
                                        .option = "--checkpoint",
                                        .bytes = checkpoint->size_bytes,
                                        .batches = checkpoint->keep + 1,
                                        .transfer_bytes = checkpoint->transfer_bytes,
                                        .every_ns = interval_ns(workload)};
    if (!checkpoint->is_alone)
        return;
    demands->side.bytes = checkpoint_largest_part(checkpoint);
    demands->side.rounds = checkpoint->repeats;
    demands->is_a_task = demands->prefers_buffered = true;
    demands->usual_load = USUAL_RANKS;
    demands->has_no_highest_load = true;
    demands->min_slice_ns = MIN_SLICE_NS;
}

static void fit_to_space(struct workload *workload, double bytes)
{
    workload->checkpoint.max_part_bytes = (uint64_t)fmax(0, fmin(bytes, MAX_CHECKPOINT_BYTES));
}

static void add_to_result(const struct workload *workload, json_object *stored)
{
    json_object *checkpoint = js_set(stored, "checkpoint", js_new_object());
    js_set_count(checkpoint, "size_bytes", workload->checkpoint.size_bytes);
    js_set_number(checkpoint, "every_s",
                  workload->checkpoint.is_alone ? NAN : seconds_of(interval_ns(workload)));
    js_set_count(checkpoint, "transfer_bytes", workload->checkpoint.transfer_bytes);
    js_set_count(checkpoint, "keep", workload->checkpoint.keep);
    if (!workload->checkpoint.is_alone)
        return;
    js_set_count(checkpoint, "repeats", workload->checkpoint.repeats);
    js_set_count(checkpoint, "largest_part_bytes", checkpoint_largest_part(&workload->checkpoint));
}

const struct kind_spec checkpoint_spec = {.element = "checkpoint",
                                          .read = read_checkpoint,
                                          .apply_options = apply_options,
                                          .add_demands = add_demands,
                                          .fit_to_space = fit_to_space,
                                          .add_to_result = add_to_result};
