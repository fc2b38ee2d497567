#include "workloads/stored.h"

#include <fnmatch.h>
#include <xxhash.h>

#include "config/base/json.h"
#include "workloads/layout.h"
#include "workloads/load_kind.h"

static json_object *file_set_to_json(const struct file_set *files)
{
    json_object *object = js_new_object();
    js_set_count(object, "count", files->count);
    js_set_count(object, "per_directory", files->per_directory);
    js_set_count(object, "min_bytes", files->min_bytes);
    js_set_count(object, "max_bytes", files->max_bytes);
    js_set_count(object, "step_bytes",
                 files->max_bytes - files->min_bytes >= files->step_bytes ? files->step_bytes : 0);
    js_set_count(object, "compress_percent", files->compress_percent);
    /* Only where it is used, since a set's name follows from these keys. */
    if (files->deviation_bytes)
        js_set_count(object, "deviation_bytes", files->deviation_bytes);
    return object;
}

static json_object *component_to_json(const struct component *component)
{
    json_object *object = js_new_object();
    js_set_text(object, "name", component->name);
    js_set_count(object, "instances", component->instances);
    js_set_number(object, "ops_per_s", (double)component->ops_per_ks / 1000);
    js_set(object, "files", file_set_to_json(&component->files));
    if (component->files.sharing)
        js_set_text(object, "shared_by", sharing_names[component->files.sharing]);
    if (component->drops_cache)
        js_set_text(object, "cache", "drop");
    json_object *ops = js_set(object, "ops", js_new_array());
    EACH_OP(spec, component) {
        json_object *op = js_append(ops, js_new_object());
        js_set_text(op, "kind", op_kinds[spec->kind].name);
        js_set_number(op, "percent", 100.0 * spec->cards / component->deck_size);
        if (op_transfers(spec->kind))
            js_set_count(op, "size_bytes", spec->size_bytes);
        if (op_writes(spec->kind))
            js_set_text(op, "sync", sync_policy_names[spec->sync]);
    }
    return object;
}

json_object *workload_to_json(const struct workload *workload)
{
    const struct demands demands = workload_demands(workload);
    json_object *object = js_new_object();
    js_set_text(object, "name", workload->name);
    js_set_text(object, "metric", workload->metric);
    js_set_flag(object, "built_in", workload->built_in);
    js_set_number(object, "ops_per_s_per_job", workload_ops_per_s(workload));
    js_set_number(object, "read_bytes_per_s_per_job", demands.read_bytes_per_s);
    js_set_number(object, "write_bytes_per_s_per_job", demands.write_bytes_per_s);
    js_set_count(object, "streams_per_job", workload_streams(workload));
    js_set_count(object, "dataset_bytes_per_job", layout_job_bytes(workload));
    js_set_count(object, "full_dataset_bytes_per_job", workload->full_bytes);
    js_set_number(object, "mean_file_bytes", (double)workload->components[0].files.max_bytes);
    json_object *limits = js_set(object, "limits", js_new_object());
    js_set_number(limits, "overall-rate", workload->limits.overall_rate);
    js_set_number(limits, "stream-rate", workload->limits.stream_rate);
    js_set_number(limits, "balance", workload->limits.balance);
    json_object *components = js_set(object, "components", js_new_array());
    EACH_COMPONENT(component, workload)
        js_append(components, component_to_json(component));
    for (enum load_kind_id kind = 0; kind < LOAD_KIND_COUNT; kind++)
        if (workload->has[kind] && kind_specs[kind]->add_to_result)
            kind_specs[kind]->add_to_result(workload, object);
    js_set_text(object, "source", workload->source);
    return object;
}

static bool writes_part_blocks(const struct workload *workload, const struct component *component)
{
    return component_calls(component, IO_WRITE) && workload_set_alignment(workload) < BLOCK_BYTES;
}

json_object *layout_parameters(const struct workload *workload)
{
    json_object *parameters = js_new_object();
    js_set_text(parameters, "workload", workload->name);
    js_set_count(parameters, "bytes_per_job", layout_job_bytes(workload));
    json_object *components = js_set(parameters, "components", js_new_array());
    EACH_COMPONENT(component, workload) {
        json_object *object = js_append(components, file_set_to_json(&component->files));
        js_set_text(object, "name", component->name);
        js_set_count(object, "instances", component_sets(component));
        /* Such writes leave blocks that cannot be verified, so their set is a different one. */
        js_set_flag(object, "writes_part_blocks", writes_part_blocks(workload, component));
    }
    return parameters;
}

static struct label name_ending(json_object *parameters)
{
    const char *text = json_object_to_json_string_ext(parameters, JSON_C_TO_STRING_PLAIN);
    return label_of("MiB-%08x", XXH32(text, strlen(text), 0));
}

struct label layout_set_name(const struct workload *workload)
{
    AUTO_JSON json_object *parameters = layout_parameters(workload);
    return label_of("%s%s-%" PRIu64 "%s", workload->has_temporary_set ? TEMPORARY_SET_PREFIX : "",
                    workload->name, divide_up(layout_job_bytes(workload), MIB),
                    name_ending(parameters).text);
}

bool layout_set_is_chosen(const char *name, const char *choice)
{
    if (text_equal(choice, ALL_TEMPORARY_SETS))
        return text_starts_with(name, TEMPORARY_SET_PREFIX);
    return !choice || text_equal(name, choice);
}

bool layout_is_set_name(const char *name)
{
    return fnmatch("?*-*[0-9]MiB-[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]",
                   name, 0) == 0;
}

bool layout_name_fits(const char *name, json_object *parameters)
{
    return text_ends_with(name, name_ending(parameters).text);
}
