#include "workloads/workload.h"

#include "workloads/layout.h"

const char *const op_kind_names[] = {"read", "write",  "random-read", "random-write",
                                     "stat", "access", NULL};
const char *const sync_policy_names[] = {"never", "close", "each", NULL};

bool component_uses(const struct component *component, enum op_kind kind)
{
    for (uint32_t i = 0; i < component->op_count; i++)
        if (component->ops[i].kind == kind)
            return true;
    return false;
}

bool component_writes(const struct component *component)
{
    return component_uses(component, OP_WRITE) || component_uses(component, OP_RANDOM_WRITE);
}

bool component_reads(const struct component *component)
{
    return component_uses(component, OP_READ) || component_uses(component, OP_RANDOM_READ);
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
        if (component_writes(&workload->components[c]))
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

static json_object *component_to_json(const struct component *component)
{
    json_object *object = js_new_object();
    js_set_text(object, "name", component->name);
    js_set_count(object, "instances", component->instances);
    js_set_number(object, "ops_per_s", (double)component->ops_per_ks / 1000);
    js_set(object, "files", file_set_to_json(&component->files));
    json_object *ops = js_set(object, "ops", js_new_array());
    for (const struct op_spec *spec = component->ops; spec < component->ops + component->op_count;
         spec++) {
        json_object *op = js_append(ops, js_new_object());
        js_set_text(op, "kind", op_kind_names[spec->kind]);
        js_set_number(op, "percent", 100.0 * spec->cards / component->deck_size);
        if (op_transfers(spec->kind))
            js_set_count(op, "size_bytes", spec->size_bytes);
        if (op_writes(spec->kind))
            js_set_text(op, "sync", sync_policy_names[spec->sync]);
    }
    return object;
}

/* As the sfssum files define it: weighted by op rate. */
static double mean_file_bytes(const struct workload *workload)
{
    double weighted = 0;
    for (uint32_t c = 0; c < workload->component_count; c++) {
        const struct component *component = &workload->components[c];
        weighted += component_ops_per_s(component) * (double)file_set_bytes(&component->files) /
                    component->files.count;
    }
    return weighted / workload_ops_per_s(workload);
}

json_object *workload_to_json(const struct workload *workload)
{
    json_object *object = js_new_object();
    js_set_text(object, "name", workload->name);
    js_set_text(object, "metric", workload->metric);
    js_set_flag(object, "built_in", workload->built_in);
    js_set_number(object, "ops_per_s_per_job", workload_ops_per_s(workload));
    js_set_number(object, "read_bytes_per_s_per_job", workload_bytes_per_s(workload, false));
    js_set_number(object, "write_bytes_per_s_per_job", workload_bytes_per_s(workload, true));
    js_set_count(object, "streams_per_job", workload_streams(workload));
    js_set_count(object, "dataset_bytes_per_job", layout_job_bytes(workload));
    js_set_count(object, "full_dataset_bytes_per_job", workload->full_bytes);
    js_set_number(object, "mean_file_bytes", mean_file_bytes(workload));
    json_object *limits = js_set(object, "limits", js_new_object());
    js_set_number(limits, "overall-rate", workload->limits.overall_rate);
    js_set_number(limits, "stream-rate", workload->limits.stream_rate);
    js_set_number(limits, "balance", workload->limits.balance);
    json_object *components = js_set(object, "components", js_new_array());
    for (uint32_t c = 0; c < workload->component_count; c++)
        js_append(components, component_to_json(&workload->components[c]));
    js_set_text(object, "source", workload->source);
    return object;
}

void workload_free(struct workload *workload)
{
    free(workload->source);
    workload->source = NULL;
}
