#include "workloads/workload.h"

const char *const sync_policy_names[] = {"never", "close", "each", NULL};

bool component_uses(const struct component *component, enum op_kind kind)
{
    return ANY(EACH_OP(op, component), op->kind == kind);
}

bool component_calls(const struct component *component, enum io_call call)
{
    return ANY(EACH_OP(op, component), op_kinds[op->kind].call == call);
}

uint32_t component_largest_transfer(const struct component *component)
{
    return FOLD(uint32_t, 0, EACH_OP(op, component), MAX(so_far, op->size_bytes));
}

double component_ops_per_s(const struct component *component)
{
    return (double)(component->ops_per_ks * component->instances) / 1000;
}

uint32_t workload_streams(const struct workload *workload)
{
    return SUM(uint32_t, EACH_COMPONENT(component, workload), component->instances);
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
    return ANY(EACH_COMPONENT(component, workload), component_calls(component, IO_WRITE));
}

double workload_ops_per_s(const struct workload *workload)
{
    return SUM(double, EACH_COMPONENT(component, workload), component_ops_per_s(component));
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
    return FOLD(uint32_t, 0, EACH_COMPONENT(component, workload),
                MAX(so_far, component_largest_transfer(component)));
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
