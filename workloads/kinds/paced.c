/* <component>: streams that issue a mix of ops at a rate. */
#include "config/base/json.h"
#include "workloads/layout.h"
#include "workloads/load_kind.h"

#define MAX_INSTANCES 10000
#define HUNDREDTHS_IN_WHOLE 10000

static bool read_op(const struct element *at, struct op_spec *op)
{
    double percent = 0;
    uint64_t size = 0;
    if (!read_choice(at, "kind", CHOICES(op_kinds), &op->kind) ||
        !read_decimal(at, "percent", 0, 100, &percent) ||
        !read_size(at, "size", op_kinds[op->kind].is_scratch ? 1 : SECTOR_BYTES, MAX_TRANSFER_BYTES,
                   &size) ||
        !read_choice(at, "sync", CHOICES(sync_policy_names), &op->sync))
        return false;
    op->size_bytes = (uint32_t)size;
    op->cards = (uint16_t)lround(percent * 100);
    if (op->kind == OP_READ_FILE && !size)
        op->size_bytes = DEFAULT_TRANSFER_BYTES;
    else if (op_transfers(op->kind) != (size != 0) && op->kind != OP_CREATE)
        return reject(at, "", size ? "%s moves no data, so it takes no size" : "%s needs a size",
                      op_kinds[op->kind].name);
    if (op->sync != SYNC_NEVER && !op_writes(op->kind))
        return reject(at, "sync", "only writes can be synced, and this op is a %s; remove sync",
                      op_kinds[op->kind].name);
    return true;
}

static uint32_t common_divisor(uint32_t a, uint32_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* The smallest deck that holds the mix keeps even a short run close to it. */
static bool build_deck(const struct element *at, struct component *component)
{
    uint32_t sum = 0;
    uint32_t divisor = HUNDREDTHS_IN_WHOLE;
    EACH_OP(op, component) {
        sum += op->cards;
        divisor = common_divisor(divisor, op->cards);
    }
    if (sum != HUNDREDTHS_IN_WHOLE)
        return reject(at, "", "the percents of %s add up to %g, not 100", component->name,
                      sum / 100.0);
    EACH_OP(each_op, component)
        each_op->cards = (uint16_t)(each_op->cards / divisor);
    component->deck_size = sum / divisor;
    return true;
}

static bool read_mix(const struct element *at, struct component *component)
{
    XML_EACH(child, at->node) {
        const struct element op_at = element_at(at, child);
        struct op_spec op = {0};
        if (!xml_is(child, "op"))
            continue;
        if (!read_op(&op_at, &op))
            return false;
        if (component->op_count == MAX_OPS_IN_MIX)
            return reject(&op_at, "", "a component has at most %d ops", MAX_OPS_IN_MIX);
        if (op.cards)
            component->ops[component->op_count++] = op;
    }
    return build_deck(at, component);
}

static bool read_file_sizes(const struct element *at, struct file_set *files,
                            uint32_t largest_transfer)
{
    const bool ranged = element_has(at, "min-size") || element_has(at, "max-size");
    if (element_has(at, "size") == ranged ||
        element_has(at, "min-size") != element_has(at, "max-size"))
        return reject(at, "", "give either size, or both min-size and max-size");
    if (!read_size(at, ranged ? "min-size" : "size", 1, MAX_FILE_BYTES, &files->min_bytes) ||
        !read_size(at, ranged ? "max-size" : "size", 1, MAX_FILE_BYTES, &files->max_bytes))
        return false;
    if (files->min_bytes > files->max_bytes)
        return reject(at, "", "min-size is above max-size; swap or correct them");
    if (files->min_bytes < largest_transfer)
        return reject(at, "",
                      "a file of %s cannot hold the component's transfer of %s; make the files "
                      "larger, or the op's size smaller",
                      format_size((double)files->min_bytes).text,
                      format_size(largest_transfer).text);
    /* Steps of one transfer leave no unread tail; they are halved until they end on max-size. */
    const uint64_t span = files->max_bytes - files->min_bytes;
    files->step_bytes = largest_transfer ? largest_transfer : BLOCK_BYTES;
    if (span % SECTOR_BYTES)
        files->step_bytes = 1;
    while (span % files->step_bytes)
        files->step_bytes = MAX(files->step_bytes / 2 / SECTOR_BYTES, 1) * SECTOR_BYTES;
    return true;
}

static bool read_files(const struct element *at, struct component *component)
{
    struct file_set *files = &component->files;
    if (element_has(at, "deviation") || element_has(at, "samples-per-file"))
        return reject(at, "",
                      "deviation and samples-per-file belong to <training>; a component takes "
                      "size, or min-size and max-size");
    if (!read_file_count(at, files) ||
        !read_choice(at, "shared-by", CHOICES(sharing_names), &files->sharing) ||
        !read_file_sizes(at, files, component_largest_transfer(component)))
        return false;
    EACH_OP(op, component)
        if (op->kind == OP_APPEND && op->size_bytes > files->max_bytes)
            return reject(at, "",
                          "an append of %s does not fit in a log, which is as large as the largest "
                          "file; make the files larger, or the op's size smaller",
                          format_size(op->size_bytes).text);
    return true;
}

static bool read_component(const struct element *at, struct workload *workload,
                           struct component *component)
{
    (void)workload;
    const struct element files_at = element_at(at, xml_child(at->node, "files"));
    double rate = 0;
    if (!read_count(at, "instances", 1, MAX_INSTANCES, &component->instances) ||
        !read_decimal(at, "ops-per-second", 0.001, 1e6, &rate))
        return false;
    component->ops_per_ks = (uint64_t)llround(rate * 1000);
    return read_mix(at, component) && read_files(&files_at, component);
}

static bool read_limits(const struct element *at, struct workload *workload)
{
    return read_decimal(at, "overall-rate", 0, 100, &workload->limits.overall_rate) &&
           read_decimal(at, "stream-rate", 0, 100, &workload->limits.stream_rate) &&
           read_decimal(at, "balance", 0, 100, &workload->limits.balance);
}

static void add_demands(const struct workload *workload, struct demands *demands)
{
    EACH_COMPONENT(component, workload) {
        if (component->kind != LOAD_PACED)
            continue;
        demands->pooled_streams += component->instances;
        demands->writes |= component_calls(component, IO_WRITE) || component_has_scratch(component);
        if (component->ops_per_ks)
            demands->min_slice_ns =
                MAX(demands->min_slice_ns, divide_up(1000, component->ops_per_ks) * NS_PER_S);
        EACH_OP(op, component) {
            const double bytes =
                op->kind == OP_READ_FILE ? file_set_mean_bytes(&component->files) : op->size_bytes;
            const double rate =
                component_ops_per_s(component) * bytes * op->cards / component->deck_size;
            if (op_writes(op->kind))
                demands->write_bytes_per_s += rate;
            else
                demands->read_bytes_per_s += rate;
        }
    }
    demands->prefers_buffered |=
        workload_uses(workload, OP_MMAP_READ) || workload_alignment(workload) < SECTOR_BYTES;
}

/* The sfssum files weight the mean size of a file by op rate. */
static void add_to_result(const struct workload *workload, json_object *stored)
{
    double weighted = 0;
    EACH_COMPONENT(component, workload)
        weighted += component_ops_per_s(component) * (double)file_set_bytes(&component->files) /
                    component->files.count;
    js_set_number(stored, "mean_file_bytes", weighted / workload_ops_per_s(workload));
}

const struct kind_spec paced_spec = {.element = "component",
                                     .is_component = true,
                                     .read = read_component,
                                     .read_limits = read_limits,
                                     .add_demands = add_demands,
                                     .add_to_result = add_to_result};
