#include "workloads/workload.h"

const char *const sync_policy_names[] = {"never", "close", "each", NULL};

bool component_uses(const struct component *component, enum op_kind kind)
{
    for (uint32_t i = 0; i < component->op_count; i++)
        if (component->ops[i].kind == kind)
            return true;
    return false;
}

bool component_calls(const struct component *component, enum io_call call)
{
    for (uint32_t i = 0; i < component->op_count; i++)
        if (op_kinds[component->ops[i].kind].call == call)
            return true;
    return false;
}

uint32_t component_largest_transfer(const struct component *component)
{
    uint32_t largest = 0;
    for (uint32_t i = 0; i < component->op_count; i++)
        largest = MAX(largest, component->ops[i].size_bytes);
    return largest;
}

double component_ops_per_s(const struct component *component)
{
    return (double)(component->ops_per_ks * component->instances) / 1000;
}

uint32_t workload_streams(const struct workload *workload)
{
    uint32_t streams = 0;
    for (uint32_t c = 0; c < workload->component_count; c++)
        streams += workload->components[c].instances;
    return streams;
}

uint32_t workload_open_files(const struct workload *workload)
{
    uint32_t files = 0;
    for (uint32_t c = 0; c < workload->component_count; c++)
        for (enum op_kind kind = 0; op_transfers(kind); kind++)
            if (component_uses(&workload->components[c], kind))
                files += workload->components[c].instances;
    return files;
}

bool workload_writes(const struct workload *workload)
{
    for (uint32_t c = 0; c < workload->component_count; c++)
        if (component_calls(&workload->components[c], IO_WRITE))
            return true;
    return false;
}

double workload_ops_per_s(const struct workload *workload)
{
    double rate = 0;
    for (uint32_t c = 0; c < workload->component_count; c++)
        rate += component_ops_per_s(&workload->components[c]);
    return rate;
}

double workload_bytes_per_s(const struct workload *workload, bool written)
{
    double rate = 0;
    for (uint32_t c = 0; c < workload->component_count; c++) {
        const struct component *component = &workload->components[c];
        for (const struct op_spec *op = component->ops; op < component->ops + component->op_count;
             op++)
            if (op_writes(op->kind) == written)
                rate += component_ops_per_s(component) * op->size_bytes * op->cards /
                        component->deck_size;
    }
    return rate;
}

uint32_t workload_largest_transfer(const struct workload *workload)
{
    uint32_t largest = 0;
    for (uint32_t c = 0; c < workload->component_count; c++)
        largest = MAX(largest, component_largest_transfer(&workload->components[c]));
    return largest;
}

uint32_t workload_alignment(const struct workload *workload)
{
    uint32_t bits = BLOCK_BYTES;
    for (uint32_t c = 0; c < workload->component_count; c++)
        for (uint32_t i = 0; i < workload->components[c].op_count; i++)
            bits |= workload->components[c].ops[i].size_bytes;
    return bits & -bits;
}

void workload_free(struct workload *workload)
{
    free(workload->source);
    workload->source = NULL;
}
