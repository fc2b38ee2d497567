#include "workloads/workload.h"

const char *const sync_policy_names[] = {"never", "close", "each", NULL};
const char *const sharing_names[] = {"stream", "component", "all", NULL};

bool component_uses(const struct component *component, enum op_kind kind)
{
    EACH_OP(op, component)
        if (op->kind == kind)
            return true;
    return false;
}

bool component_calls(const struct component *component, enum io_call call)
{
    EACH_OP(op, component)
        if (op_kinds[op->kind].call == call && !op_kinds[op->kind].is_scratch)
            return true;
    return false;
}

bool component_has_scratch(const struct component *component)
{
    EACH_OP(op, component)
        if (op_kinds[op->kind].is_scratch)
            return true;
    return false;
}

uint32_t component_sets(const struct component *component)
{
    return component->files.sharing == SHARED_BY_STREAM ? component->instances : 1;
}

uint32_t component_largest_transfer(const struct component *component)
{
    uint32_t largest = 0;
    EACH_OP(op, component)
        if (op_walks_files(op->kind) && !component->reads_whole_files)
            largest = MAX(largest, op->size_bytes);
    return largest;
}

uint32_t component_largest_op(const struct component *component, enum op_kind kind)
{
    uint32_t largest = 0;
    EACH_OP(op, component)
        if (op->kind == kind)
            largest = MAX(largest, op->size_bytes);
    return largest;
}

double component_ops_per_s(const struct component *component)
{
    return (double)(component->ops_per_ks * component->instances) / 1000;
}

const struct component *workload_component_of(const struct workload *workload,
                                              enum load_kind_id kind)
{
    EACH_COMPONENT(component, workload)
        if (component->kind == kind)
            return component;
    return NULL;
}

bool workload_has_corpus(const struct workload *workload)
{
    EACH_COMPONENT(component, workload)
        if (component->files.is_corpus)
            return true;
    return false;
}

bool workload_uses(const struct workload *workload, enum op_kind kind)
{
    EACH_COMPONENT(component, workload)
        if (component_uses(component, kind))
            return true;
    return false;
}

uint32_t workload_streams(const struct workload *workload)
{
    uint32_t streams = 0;
    EACH_COMPONENT(component, workload)
        streams += component->instances;
    return streams;
}

uint32_t workload_open_files(const struct workload *workload)
{
    uint32_t files = 0;
    EACH_COMPONENT(component, workload)
        for (enum op_kind kind = 0; op_transfers(kind); kind++)
            if (component_uses(component, kind))
                files += component->instances;
    return files;
}

double workload_ops_per_s(const struct workload *workload)
{
    double ops_per_s = 0;
    EACH_COMPONENT(component, workload)
        ops_per_s += component_ops_per_s(component);
    return ops_per_s;
}

double file_set_mean_bytes(const struct file_set *files)
{
    return (double)(files->min_bytes + files->max_bytes) / 2;
}

uint32_t workload_largest_transfer(const struct workload *workload)
{
    uint32_t largest = 0;
    EACH_COMPONENT(component, workload)
        EACH_OP(op, component)
            largest = MAX(largest, op->size_bytes);
    return largest;
}

static uint32_t alignment_of(const struct workload *workload, bool with_scratch)
{
    uint32_t bits = BLOCK_BYTES;
    EACH_COMPONENT(component, workload)
        EACH_OP(op, component)
            if (with_scratch || !op_kinds[op->kind].is_scratch)
                bits |= op->size_bytes;
    return bits & -bits;
}

uint32_t workload_alignment(const struct workload *workload)
{
    return alignment_of(workload, true);
}

uint32_t workload_set_alignment(const struct workload *workload)
{
    return alignment_of(workload, false);
}

void workload_free(struct workload *workload)
{
    free(workload->source);
    workload->source = NULL;
    strings_free(&workload->remarks);
}
