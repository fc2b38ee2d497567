#include "engine/store/manifest.h"

#include "config/base/json.h"
#include "workloads/stored.h"

#define MANIFEST_FORMAT 1

static DEFINE_FIELDS(set_component, FIELDS(set_component, name, instances, count, per_directory));

static DEFINE_FIELDS(manifest, FIELDS(manifest, workload, bytes_per_job),
                     LIST(manifest, components, set_component));

enum manifest_state manifest_parse(const struct bytes *content, const char *path,
                                   struct manifest *manifest, struct error *error)
{
    AUTO_JSON json_object *stored = js_parse(content, path, error);
    const uint64_t format = js_count(stored, "format");
    if (format > MANIFEST_FORMAT) {
        refuse(error, "newer-format",
               "%s has format %" PRIu64 ", which is newer than this aiload reads", path, format);
        return MANIFEST_CLOSED;
    }
    if (format == 0 || js_length(js_get(stored, "parameters.components")) == 0) {
        if (stored)
            refuse(error, "unusable-set", "%s is not an aiload manifest", path);
        return MANIFEST_DAMAGED;
    }
    manifest->parameters = js_copy(js_get(stored, "parameters"));
    fields_load(&manifest_fields, manifest->parameters, manifest);
    return MANIFEST_GOOD;
}

bool manifest_describes(const struct manifest *manifest, const struct workload *workload)
{
    AUTO_JSON json_object *wanted = layout_parameters(workload);
    return json_object_equal(manifest->parameters, wanted);
}

void manifest_free(struct manifest *manifest)
{
    fields_free(&manifest_fields, manifest);
    json_object_put(manifest->parameters);
    manifest->parameters = NULL;
}

char *manifest_text(const struct workload *workload)
{
    AUTO_JSON json_object *manifest = js_new_object();
    js_set_count(manifest, "format", MANIFEST_FORMAT);
    js_set(manifest, "parameters", layout_parameters(workload));
    return js_format(manifest);
}
