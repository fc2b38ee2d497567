#include "workloads/workload.h"

const char *const sync_policy_names[] = {"never", "close", "each", NULL};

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
        if (op_kinds[op->kind].call == call)
            return true;
    return false;
}

uint32_t component_largest_transfer(const struct component *component)
{
    uint32_t largest = 0;
    EACH_OP(op, component)
        largest = MAX(largest, op->size_bytes);
    return largest;
}

double component_ops_per_s(const struct component *component)
{
    return (double)(component->ops_per_ks * component->instances) / 1000;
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

bool workload_writes(const struct workload *workload)
{
    EACH_COMPONENT(component, workload)
        if (component_calls(component, IO_WRITE))
            return true;
    return false;
}

double workload_ops_per_s(const struct workload *workload)
{
    double rate = 0;
    EACH_COMPONENT(component, workload)
        rate += component_ops_per_s(component);
    return rate;
}

double workload_bytes_per_s(const struct workload *workload, bool written)
{
    double rate = 0;
    EACH_COMPONENT(component, workload) {

        EACH_OP(op, component)
            if (op_writes(op->kind) == written)
                rate += component_ops_per_s(component) * op->size_bytes * op->cards /
                        component->deck_size;
    }
    return rate;
}

uint32_t workload_largest_transfer(const struct workload *workload)
{
    uint32_t largest = 0;
    EACH_COMPONENT(component, workload)
        largest = MAX(largest, component_largest_transfer(component));
    return largest;
}

uint32_t workload_alignment(const struct workload *workload)
{
    uint32_t bits = BLOCK_BYTES;
    EACH_COMPONENT(component, workload)
        EACH_OP(op, component)
            bits |= op->size_bytes;
    return bits & -bits;
}

void workload_free(struct workload *workload)
{
    free(workload->source);
    workload->source = NULL;
}
