/* <checkpoint>: the accelerators halt now and then, while each saves its shard of their state. */
#include "config/base/json.h"
#include "config/limits.h"
#include "workloads/kinds/training.h"
#include "workloads/load_kind.h"

/* Far above real use. */
#define MAX_KEPT 1000
#define MAX_CHECKPOINT_BYTES (1024 * TIB)

static const struct checkpointing usual_checkpoint = {
    .name = "STATE", .every_ns = 1800 * NS_PER_S, .transfer_bytes = 4 * MIB, .keep = 1};

/* 14 bytes a parameter, as MLPerf Storage counts them. */
static const struct {
    const char *name;
    double gibibytes;
} checkpoint_models[] = {{"llama3-8b", 104.70}, {"llama3-70b", 911.21}, {"llama3-405b", 5292}, {0}};

static bool parse_checkpoint_size(const char *text, uint64_t *bytes, struct error *error)
{
    unsigned model = 0;
    if (parse_choice(text, CHOICES(checkpoint_models), &model, error))
        *bytes = (uint64_t)(checkpoint_models[model].gibibytes * GIB);
    else if (!isdigit((unsigned char)*text))
        return refuse(error, "not-a-choice", "%s, nor a size such as 2G", error->message);
    else if (!parse_size(text, bytes, error))
        return false;
    if (*bytes >= BLOCK_BYTES && *bytes <= MAX_CHECKPOINT_BYTES)
        return true;
    return refuse(
        error, "bad-value",
        "%.80s is outside 4 KiB to %s; give a size such as 2G, or a model such as llama3-8b", text,
        format_size(MAX_CHECKPOINT_BYTES).text);
}

static bool read_checkpoint(const struct element *at, struct workload *workload,
                            struct component *none)
{
    (void)none;
    struct checkpointing *checkpoint = &workload->checkpoint;
    if (!xml_child(at->node->parent, "training"))
        return reject(at, "", NEEDS_TRAINING_ELEMENT);
    if (workload->has[LOAD_CHECKPOINT])
        return reject(at, "", "a workload has at most one <checkpoint>");
    *checkpoint = usual_checkpoint;
    AUTO_FREE char *size = xml_attribute(at->node, "size");
    uint64_t transfer_bytes = checkpoint->transfer_bytes;
    if (!read_name(at, "name", checkpoint->name))
        return false;
    if (!parse_checkpoint_size(size, &checkpoint->size_bytes, at->error))
        return element_locate(at, "size");
    if (!read_size(at, "transfer", BLOCK_BYTES, MAX_TRANSFER_BYTES, &transfer_bytes))
        return false;
    checkpoint->transfer_bytes = (uint32_t)transfer_bytes;
    return read_time(at, "every", MIN_CHECKPOINT_EVERY_NS, MAX_PHASE_SECONDS * NS_PER_S,
                     &checkpoint->every_ns) &&
           read_count(at, "keep", 1, MAX_KEPT, &checkpoint->keep);
}

static bool apply_options(struct workload *workload, const struct load_options *options,
                          struct error *error)
{
    if (!options->checkpoint && !options->checkpoint_every_ns)
        return true;
    if (!workload->has[LOAD_TRAINING])
        return refuse(error, "no-effect", NEEDS_TRAINING_WORKLOAD,
                      options->checkpoint ? "--checkpoint (CHECKPOINT)"
                                          : "--checkpoint-every (CHECKPOINT_EVERY)",
                      workload->name);
    if (!workload->has[LOAD_CHECKPOINT]) {
        if (!options->checkpoint)
            return refuse(
                error, "missing-option",
                "--checkpoint-every needs --checkpoint SIZE, since %s has no <checkpoint>",
                workload->name);
        workload->checkpoint = usual_checkpoint;
        workload->has[LOAD_CHECKPOINT] = true;
    }
    if (options->checkpoint_every_ns)
        workload->checkpoint.every_ns = options->checkpoint_every_ns;
    if (options->checkpoint &&
        !parse_checkpoint_size(options->checkpoint, &workload->checkpoint.size_bytes, error))
        return fail_at(error, "--checkpoint");
    return true;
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
                                        .every_ns = checkpoint->every_ns};
}

static void add_to_result(const struct workload *workload, json_object *stored)
{
    json_object *checkpoint = js_set(stored, "checkpoint", js_new_object());
    js_set_count(checkpoint, "size_bytes", workload->checkpoint.size_bytes);
    js_set_number(checkpoint, "every_s", seconds_of(workload->checkpoint.every_ns));
    js_set_count(checkpoint, "transfer_bytes", workload->checkpoint.transfer_bytes);
    js_set_count(checkpoint, "keep", workload->checkpoint.keep);
}

const struct kind_spec checkpoint_spec = {.element = "checkpoint",
                                          .read = read_checkpoint,
                                          .apply_options = apply_options,
                                          .add_demands = add_demands,
                                          .add_to_result = add_to_result};
