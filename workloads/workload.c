#include "workloads/workload.h"

const char *const sync_policy_names[] = {"never", "close", "each", NULL};
const char *const sharing_names[] = {"stream", "component", "all", NULL};

bool component_uses(const struct component *component, enum op_kind kind)
{
    return ANY(EACH_OP(op, component), op->kind == kind);
}

bool component_calls(const struct component *component, enum io_call call)
{
    return ANY(EACH_OP(op, component),
               op_kinds[op->kind].call == call && !op_kinds[op->kind].is_scratch);
}

bool component_has_scratch(const struct component *component)
{
    return ANY(EACH_OP(op, component), op_kinds[op->kind].is_scratch);
}

uint32_t component_sets(const struct component *component)
{
    return component->files.sharing == SHARED_BY_STREAM ? component->instances : 1;
}

uint32_t component_largest_transfer(const struct component *component)
{
    return FOLD(uint32_t, 0, EACH_OP(op, component),
                op_walks_files(op->kind) && !component->trains ? MAX(so_far, op->size_bytes)
                                                               : so_far);
}

double component_ops_per_s(const struct component *component)
{
    return (double)(component->ops_per_ks * component->instances) / 1000;
}

const struct component *workload_readers(const struct workload *workload)
{
    EACH_COMPONENT(component, workload)
        if (component->trains)
            return component;
    return NULL;
}

bool workload_uses(const struct workload *workload, enum op_kind kind)
{
    return ANY(EACH_COMPONENT(component, workload), component_uses(component, kind));
}

bool workload_is_paced(const struct workload *workload)
{
    return workload_paced_streams(workload) > 0;
}

uint32_t workload_paced_streams(const struct workload *workload)
{
    return SUM(uint32_t, EACH_COMPONENT(component, workload),
               component->trains ? 0 : component->instances);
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
    return workload->checkpoint.size_bytes ||
           ANY(EACH_COMPONENT(component, workload),
               component_calls(component, IO_WRITE) || component_has_scratch(component));
}

double workload_ops_per_s(const struct workload *workload)
{
    return SUM(double, EACH_COMPONENT(component, workload), component_ops_per_s(component));
}

double file_set_mean_bytes(const struct file_set *files)
{
    return (double)(files->min_bytes + files->max_bytes) / 2;
}

double workload_demand_bytes_per_s(const struct workload *workload)
{
    const struct training *training = &workload->training;
    const struct component *readers = workload_readers(workload);
    return readers ? training->batch * file_set_mean_bytes(&readers->files) /
                         training->samples_per_file / seconds_of(training->step.compute_ns)
                   : 0;
}

double workload_bytes_per_s(const struct workload *workload, bool written)
{
    double rate = written ? 0 : workload_demand_bytes_per_s(workload);
    EACH_COMPONENT(component, workload) {
        EACH_OP(op, component)
            if (op_writes(op->kind) == written)
                rate += component_ops_per_s(component) *
                        (op->kind == OP_READ_FILE ? file_set_mean_bytes(&component->files)
                                                  : op->size_bytes) *
                        op->cards / component->deck_size;
    }
    return rate;
}

uint32_t workload_largest_transfer(const struct workload *workload)
{
    return FOLD(uint32_t, 0, EACH_COMPONENT(component, workload) EACH_OP(op, component),
                MAX(so_far, op->size_bytes));
}

static uint32_t alignment_of(const struct workload *workload, bool with_scratch)
{
    const uint32_t bits =
        FOLD(uint32_t, BLOCK_BYTES, EACH_COMPONENT(component, workload) EACH_OP(op, component),
             with_scratch || !op_kinds[op->kind].is_scratch ? so_far | op->size_bytes : so_far);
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

bool workload_stays_buffered(const struct workload *workload)
{
    return workload->training.batch || workload_uses(workload, OP_MMAP_READ) ||
           workload_alignment(workload) < SECTOR_BYTES;
}

void workload_free(struct workload *workload)
{
    free(workload->source);
    workload->source = NULL;
}
